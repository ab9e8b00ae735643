package target_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A sample's targets are the values that start with T. Those with M are mentions.
type sample struct{ reason, call, request, response string }

func samples() []sample {
	return []sample{
		{
			"a new thing is not what it is made in", "ec2:CreateSubnet", `{"vpcId":"M"}`,
			`{"subnet":{"subnetId":"T","vpcId":"M"}}`,
		},
		{"even if the response is missing", "ec2:CreateVpcEndpoint", `{"vpcId":"M"}`, ``},
		{
			"nor what it is made from", "rds:CreateDBClusterSnapshot",
			`{"dBClusterIdentifier":"M","dBClusterSnapshotIdentifier":"T"}`, `{"vpcId":"M2"}`,
		},
		{
			"a copy is not its source", "rds:CopyDBSnapshot",
			`{"sourceDBSnapshotIdentifier":"M","targetDBSnapshotIdentifier":"T"}`, ``,
		},
		{
			"a replica is not its source", "rds:CreateDBInstanceReadReplica",
			`{"sourceDBInstanceIdentifier":"M","dBInstanceIdentifier":"T"}`, ``,
		},
		{
			"a restore makes what comes before From", "rds:RestoreDBInstanceFromDBSnapshot",
			`{"dBSnapshotIdentifier":"M","dBInstanceIdentifier":"T"}`, ``,
		},
		{
			"a bare name is the subject's", "sns:CreateTopic", `{"name":"T","tags":[{"key":"M","value":"M2"}]}`,
			`{"topicArn":"T2"}`,
		},
		{
			"also in a block named after it", "glue:CreateTable",
			`{"databaseName":"M","tableInput":{"name":"T","columns":[{"name":"M2"}]}}`, ``,
		},
		{"a lone new identifier in the response", "ec2:AllocateAddress", `{}`, `{"requestId":"M","allocationId":"T"}`},
		{"a noun that ends in Name", "apigateway:CreateDomainName", `{"domainName":"T","certificateArn":"M"}`, ``},
		{
			"EC2's old lists", "ec2:RunInstances", `{"instancesSet":{"items":[{"imageId":"M"}]}}`,
			`{"instancesSet":{"items":[{"instanceId":"T","groupSet":{"items":[{"groupId":"M2"}]}}]}}`,
		},
		{
			"EC2's new wrappers", "ec2:DeleteVpcEndpoints",
			`{"DeleteVpcEndpointsRequest":{"VpcEndpointId":{"tag":1,"content":"T"}}}`, ``,
		},
		{
			"words may be left out of a member's name", "ec2:ModifyTransitGatewayVpcAttachment",
			`{"transitGatewayAttachmentId":"T","addSubnetIds":["M"]}`, ``,
		},

		{
			"a setting's value is a mention", "rds:ModifyDBInstance",
			`{"dBInstanceIdentifier":"T","dBParameterGroupName":"M","vpcSecurityGroupIds":["M2"]}`,
			`{"dBInstanceArn":"T2","kmsKeyId":"M3"}`,
		},
		{"a rename has both names", "iam:UpdateUser", `{"userName":"T","newUserName":"T2"}`, ``},
		{
			"the scope of a name is a mention", "eks:UpdateNodegroupConfig", `{"clusterName":"M","nodegroupName":"T"}`,
			``,
		},
		{"a member without a suffix", "ecs:UpdateService", `{"cluster":"M","service":"T","taskDefinition":"M2"}`, ``},
		{"a member with hyphens", "amazonmq:UpdateBroker", `{"broker-id":"T"}`, ``},
		{"a policy is part of its holder", "iam:AttachRolePolicy", `{"policyArn":"M","roleName":"T"}`, ``},
		{"unless it has none", "iam:DeletePolicy", `{"policyArn":"T"}`, ``},
		{
			"a version is part of its policy", "iam:CreatePolicyVersion", `{"policyArn":"T"}`,
			`{"policyVersion":{"versionId":"M"}}`,
		},
		{"a route is part of its table", "ec2:CreateRoute", `{"instanceId":"M","routeTableId":"T"}`, ``},
		{
			"a configuration is part of its function", "lambda:PutFunctionCodeSigningConfig",
			`{"codeSigningConfigArn":"M","functionName":"T"}`, ``,
		},
		{
			"a list is its owner's setting", "elasticloadbalancing:AddListenerCertificates",
			`{"certificates":[{"certificateArn":"M"}],"listenerArn":"T"}`, ``,
		},
		{
			"subjects in a list", "elasticloadbalancing:SetRulePriorities",
			`{"rulePriorities":[{"ruleArn":"T"},{"ruleArn":"T2"}]}`, ``,
		},
		{
			"a source group is a mention", "ec2:AuthorizeSecurityGroupIngress",
			`{"groupId":"T","ipPermissions":{"items":[{"groups":{"items":[{"groupId":"M"}]}}]}}`,
			`{"securityGroupRuleSet":{"items":[{"securityGroupRuleId":"T2","referencedGroupInfo":{"groupId":"M"}}]}}`,
		},
		{
			"an edited rule and its group", "ec2:ModifySecurityGroupRules",
			`{"ModifySecurityGroupRulesRequest":{"GroupId":"T","SecurityGroupRule":{"SecurityGroupRuleId":"T2"}}}`, ``,
		},
		{
			"what follows a preposition is changed", "iam:AddRoleToInstanceProfile",
			`{"roleName":"M","instanceProfileName":"T"}`, ``,
		},
		{"both ends of a link", "ec2:AttachVolume", `{"volumeId":"T","instanceId":"T2","device":"M"}`, ``},
		{
			"but not a list of things to attach", "autoscaling:AttachLoadBalancers",
			`{"loadBalancerNames":["M"],"autoScalingGroupName":"T"}`, ``,
		},
		{
			"tags on several resources", "ec2:CreateTags",
			`{"resourcesSet":{"items":[{"resourceId":"T"},{"resourceId":"T2"}]},"tagSet":{"items":[{"key":"M",` +
				`"value":"M2"}]}}`,
			``,
		},
		{"a resource inside a tag", "autoscaling:CreateOrUpdateTags", `{"tags":[{"resourceId":"T","key":"M"}]}`, ``},

		{"the only identifier", "logs:PutRetentionPolicy", `{"logGroupName":"T"}`, ``},
		{"a key is a mention outside KMS", "logs:AssociateKmsKey", `{"kmsKeyId":"M","logGroupName":"T"}`, ``},
		{
			"what holds settings comes first", "events:PutTargets",
			`{"eventBusName":"M","rule":"T","targets":[{"id":"M2","arn":"M3"}]}`, ``,
		},
		{"bare IDs of pieces", "events:RemoveTargets", `{"ids":["M"],"rule":"T"}`, ``},
		{
			"a statement is no resource", "lambda:AddPermission",
			`{"statementId":"M","sourceArn":"M2","functionName":"T"}`, ``,
		},
		{"no guess among equals", "example:SetColour", `{"cupId":"M","saucerId":"M2"}`, ``},
		{
			"the response alone may name it", "ecs:RegisterTaskDefinition", `{"executionRoleArn":"M"}`,
			`{"taskDefinition":{"taskDefinitionArn":"T"}}`,
		},

		{
			"content leaves its container alone", "ecr:PutImage", `{"repositoryName":"M"}`,
			`{"image":{"repositoryName":"M"}}`,
		},
		{"so does work", "codebuild:StartBuild", `{"projectName":"M"}`, `{"build":{"id":"T"}}`},
		{"and an export", "dynamodb:ExportTableToPointInTime", `{"tableArn":"M"}`, ``},
		{"a secret is no identifier", "iam:DeleteUser", `{"userName":"[redacted]"}`, ``},
		{"no name", "s3:", `{}`, ``},
	}
}

func (s sample) asCall() drift.Call {
	service, name, _ := strings.Cut(s.call, ":")
	return drift.Call{
		Source: service + ".amazonaws.com", Name: name, Request: drift.JSON(s.request),
		Response: drift.JSON(s.response),
	}
}

func TestOf(t *testing.T) {
	for _, s := range samples() {
		t.Run(s.reason, func(t *testing.T) {
			var got, want []string
			for _, value := range []string{"T", "T2"} {
				if strings.Contains(s.request+s.response, `"`+value+`"`) {
					want = append(want, value)
				}
			}
			for _, found := range target.Of(s.asCall()) {
				got = append(got, found.Value)
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", s.call, got, want)
			}
		})
	}
}

func TestTargetsNameTheirMember(t *testing.T) {
	for name, c := range map[string]struct {
		call drift.Call
		want target.Target
	}{
		"an encoded ARN": {
			drift.Call{Name: "DeleteCluster", Request: `{"clusterArn":"arn%3Aaws%3Akafka%3A%3A%3Acluster%2Fa"}`},
			target.Target{Member: "clusterArn", Value: "arn:aws:kafka:::cluster/a"},
		},
		"a value in packaging": {
			drift.Call{Name: "DeleteFlowLogs", Request: `{"DeleteFlowLogsRequest":{"FlowLogId":{"content":"fl-1"}}}`},
			target.Target{Member: "FlowLogId", Value: "fl-1"},
		},
		"omitted parameters": {
			drift.Call{Name: "PutBucketPolicy", Resources: []string{"arn:aws:s3:::logs"}},
			target.Target{Member: "resources", Value: "arn:aws:s3:::logs"},
		},
	} {
		if diff := cmp.Diff([]target.Target{c.want}, target.Of(c.call)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, s := range samples() {
		f.Add(s.call, s.request, s.response)
	}
	f.Fuzz(func(t *testing.T, call, request, response string) {
		seen := map[string]bool{"": true, drift.Redacted: true}
		for _, found := range target.Of(sample{"", call, request, response}.asCall()) {
			if seen[found.Value] {
				t.Errorf("%q is repeated or no identifier", found.Value)
			}
			seen[found.Value] = true
		}
	})
}
