package aws

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func observed(kind, name string, spec, status drift.JSON) drift.Observation {
	return drift.Observation{Resource: resource(kind), ExternalName: name, ForProvider: spec, AtProvider: status}
}

func TestEffect(t *testing.T) {
	const streamARN = "arn:aws:kinesis:eu-west-1:111122223333:stream/clicks"
	var (
		stream = observed(
			"Stream.kinesis.aws.upbound.io", "clicks",
			`{"region":"eu-west-1","retentionPeriod":24,"tags":{"team":"web"}}`, `{"arn":"`+streamARN+`"}`,
		)
		subnet = observed(
			"Subnet.ec2.aws.upbound.io", "subnet-0123456789abcdef0",
			`{"vpcId":"vpc-0123456789abcdef0","mapPublicIpOnLaunch":false}`, `{"id":"subnet-0123456789abcdef0"}`,
		)
		vpc   = observed("VPC.ec2.aws.upbound.io", "vpc-0123456789abcdef0", `{}`, "")
		nodes = observed(
			"NodeGroup.eks.aws.upbound.io", "workers", `{"clusterName":"prod","scalingConfig":[{"maxSize":5}]}`,
			`{"id":"prod:workers"}`,
		)
		classic = observed(
			"NodeGroup.eks.aws.crossplane.io", "workers", `{"clusterName":"prod","scalingConfig":{"maxSize":5}}`, "",
		)
		bucket = observed(
			"Bucket.s3.aws.upbound.io", "invoices", `{"tags":{"a":"1","b":"2"}}`, `{"arn":"arn:aws:s3:::invoices"}`,
		)
		cors = observed(
			"BucketCorsConfiguration.s3.aws.upbound.io", "invoices", `{"bucket":"invoices"}`, `{"id":"invoices"}`,
		)
		block = observed(
			"BucketPublicAccessBlock.s3.aws.upbound.io", "invoices", `{"bucket":"invoices","blockPublicAcls":true}`, "",
		)
		role   = observed("Role.iam.aws.upbound.io", "app", `{}`, `{"arn":"arn:aws:iam::111122223333:role/team/app"}`)
		user   = observed("User.iam.aws.upbound.io", "ci", `{}`, `{"arn":"arn:aws:iam::111122223333:user/ci"}`)
		policy = observed("Policy.iam.aws.upbound.io", "read", `{}`, "")
		key    = observed("Key.kms.aws.upbound.io", "k", `{}`, "")
		lambda = observed("Function.lambda.aws.upbound.io", "resize", `{}`, "")
		db     = observed("Instance.rds.aws.upbound.io", "db-ABC", `{"identifier":"ledger"}`, "")
		none   = map[catalog.Key]catalog.Value{}
	)
	c := load(t)
	for name, tc := range map[string]struct {
		of                drift.Observation
		parts             []drift.Observation
		call              string
		request, response drift.JSON
		edit              func(*drift.Call)
		want              map[catalog.Key]catalog.Value // nil if the call is not about the resource
	}{
		"a parameter sets the field of its name": {
			of: subnet, call: "ec2:ModifySubnetAttribute",
			request: `{"subnetId":"subnet-0123456789abcdef0","mapPublicIpOnLaunch":{"value":true}}`,
			want:    map[catalog.Key]catalog.Value{"mapPublicIpOnLaunch": "true"},
		},
		"a nested parameter finds a block that is a list": {
			of: nodes, call: "eks:UpdateNodegroupConfig",
			request: `{"clusterName":"prod","nodegroupName":"workers","scalingConfig":{"maxSize":9},` +
				`"clientRequestToken":"x"}`,
			want: map[catalog.Key]catalog.Value{"scalingConfig.maxSize": "9"},
		},
		"a node group of the same name in another cluster": {
			of: nodes, call: "eks:UpdateNodegroupConfig",
			request: `{"clusterName":"test","nodegroupName":"workers","scalingConfig":{"maxSize":9}}`,
		},
		"the same, where the status has no ID": {
			of: classic, call: "eks:DeleteNodegroup", request: `{"clusterName":"test","nodegroupName":"workers"}`,
		},
		"the same, with the cluster logged as name": {
			of: nodes, call: "eks:DeleteNodegroup", request: `{"name":"test","nodegroupName":"workers"}`,
		},
		"its own cluster logged as name": {
			of: nodes, call: "eks:DeleteNodegroup", request: `{"name":"prod","nodegroupName":"workers"}`,
			want: map[catalog.Key]catalog.Value{catalog.Exists: catalog.Absent},
		},
		"parameters that match no field stand as one change": {
			of: stream, call: "kinesis:IncreaseStreamDepth", // a call that is newer than the entries
			request: `{"streamName":"clicks","depthInHours":48}`,
			want:    map[catalog.Key]catalog.Value{"(StreamDepth)": `{"depthInHours":48}`},
		},
		"a verb that adds": {
			of: stream, call: "kinesis:EnableStreamTracing",
			request: `{"streamName":"clicks","shardLevelMetrics":["ALL"]}`,
			want: map[catalog.Key]catalog.Value{
				`(StreamTracing)[{"shardLevelMetrics":"ALL"}]`: catalog.Present,
			},
		},
		"its opposite writes the same key": {
			of: stream, call: "kinesis:DisableStreamTracing",
			request: `{"streamARN":"` + streamARN + `","shardLevelMetrics":["ALL"]}`,
			want:    map[catalog.Key]catalog.Value{`(StreamTracing)[{"shardLevelMetrics":"ALL"}]`: catalog.Absent},
		},
		"tags as a map": {
			of: stream, call: "kinesis:AddTagsToStream", request: `{"streamName":"clicks","tags":{"content":"0"}}`,
			want: map[catalog.Key]catalog.Value{"tags[content]": `"0"`},
		},
		"tags as a list, but for AWS's own": {
			of: vpc, call: "ec2:CreateTags",
			request: `{"resourcesSet":{"items":[{"resourceId":"vpc-0123456789abcdef0"}]},` +
				`"tagSet":{"items":[{"key":"a","value":""},{"key":"aws:x","value":"y"}]}}`,
			want: map[catalog.Key]catalog.Value{"tags[a]": `""`},
		},
		"tags removed by key": {
			of: role, call: "iam:UntagRole", request: `{"roleName":"App","tagKeys":["team"]}`,
			want: map[catalog.Key]catalog.Value{"tags[team]": catalog.Absent},
		},
		"tags in an unknown parameter are still a change": {
			of: stream, call: "kinesis:TagResource", request: `{"resourceARN":"` + streamARN + `","labels":"x"}`,
			want: map[catalog.Key]catalog.Value{"(Tags)": catalog.Unknown},
		},
		"a whole collection removes what it leaves out": {
			of: bucket, call: "s3:PutBucketTagging",
			request: `{"bucketName":"invoices","Tagging":{"TagSet":{"Tag":{"Key":"a","Value":1}}}}`,
			want:    map[catalog.Key]catalog.Value{"tags[a]": `"1"`, "tags[b]": catalog.Absent},
		},
		"a deletion": {
			of: stream, call: "kinesis:DeleteStream", request: `{"streamName":"clicks"}`,
			want: map[catalog.Key]catalog.Value{catalog.Exists: catalog.Absent},
		},
		"a creation, with its tags": {
			of: stream, call: "kinesis:CreateStream", request: `{"streamName":"clicks","tags":{"team":"web"}}`,
			want: map[catalog.Key]catalog.Value{catalog.Exists: catalog.Present, "tags[team]": `"web"`},
		},
		"deleting a setting is no deletion": {
			of: bucket, call: "s3:DeleteBucketCors", request: `{"bucketName":"invoices","cors":""}`,
			want: map[catalog.Key]catalog.Value{"bucketCorsConfiguration": catalog.Absent},
		},
		"deleting a function's version is no deletion": {
			of: lambda, call: "lambda:DeleteFunction", request: `{"functionName":"resize","qualifier":"3"}`,
		},
		"a part goes with its parent": {
			of: block, call: "s3:DeleteBucket", request: `{"bucketName":"invoices"}`,
			want: map[catalog.Key]catalog.Value{
				"blockPublicAcls": catalog.Absent, "blockPublicPolicy": catalog.Absent,
				"ignorePublicAcls": catalog.Absent, "restrictPublicBuckets": catalog.Absent,
			},
		},
		"a mention": {
			of: subnet, call: "ec2:ModifyVpcEndpoint",
			request: `{"vpcEndpointId":"vpce-0123456789abcdef0","addSubnetId":"subnet-0123456789abcdef0"}`,
		},
		"attaching a policy does not change the policy": {
			of: policy, call: "iam:AttachRolePolicy",
			request: `{"roleName":"app","policyArn":"arn:aws:iam::111122223333:policy/read"}`,
		},
		"a new subnet only refers to its VPC": {
			of: vpc, call: "ec2:CreateSubnet", request: `{"vpcId":"vpc-0123456789abcdef0"}`,
			response: `{"subnet":{"subnetId":"subnet-1","vpcId":"vpc-0123456789abcdef0"}}`,
		},
		"a snapshot only refers to its instance": {
			of: db, call: "rds:CreateDBSnapshot",
			request: `{"dBInstanceIdentifier":"ledger","dBSnapshotIdentifier":"ledger"}`,
		},
		"a part without an entry takes the calls named after it": {
			of: cors, call: "s3:DeleteBucketCors", request: `{"bucketName":"invoices"}`,
			want: map[catalog.Key]catalog.Value{catalog.Exists: catalog.Absent},
		},
		"its parent then leaves them": {
			of: bucket, parts: []drift.Observation{cors}, call: "s3:DeleteBucketCors",
			request: `{"bucketName":"invoices"}`,
			want:    none,
		},
		"it takes no others": {of: cors, call: "s3:DeleteBucketWebsite", request: `{"bucketName":"invoices"}`},
		"the same name in another type, with an entry": {
			of: role, call: "iam:DeleteUser", request: `{"userName":"app"}`,
		},
		"the same name in another type, without an entry": {
			of: role, call: "iam:TagUser", request: `{"userName":"app","tags":[{"key":"a","value":"b"}]}`,
		},
		"the same name in another type's ARN": {
			of: db, call: "rds:AddTagsToResource",
			request: `{"resourceName":"arn:aws:rds:eu-west-1:111122223333:cluster:ledger","tags":[{"key":"a",` +
				`"value":"b"}]}`,
		},
		"the same name in another service": {
			of: stream, call: "firehose:DeleteStream", request: `{"streamName":"clicks"}`,
		},
		"another account": {
			of: stream, call: "kinesis:DeleteStream", request: `{"streamName":"clicks"}`,
			edit: func(c *drift.Call) { c.Account = "444455556666" },
		},
		"another region": {
			of: stream, call: "kinesis:DeleteStream", request: `{"streamName":"clicks"}`,
			edit: func(c *drift.Call) { c.Region = "us-east-1" },
		},
		"a global service in any region": {
			of: role, call: "iam:DeleteRole", request: `{"roleName":"app"}`,
			edit: func(c *drift.Call) { c.Region = "us-east-1" },
			want: map[catalog.Key]catalog.Value{catalog.Exists: catalog.Absent},
		},
		"an inert call": {
			of: db, call: "rds:RebootDBInstance", request: `{"dBInstanceIdentifier":"ledger"}`,
			want: none,
		},
		"a default that matches no field is no change": {
			of: db, call: "rds:ModifyDBInstance",
			request: `{"dBInstanceIdentifier":"ledger","deletionProtection":false,"disableDomain":false,` +
				`"applyImmediately":true}`,
			want: map[catalog.Key]catalog.Value{"deletionProtection": "false"},
		},
		"parameters that CloudTrail hides are an unknown change": {
			of: lambda, call: "lambda:UpdateFunctionConfiguration",
			request: `{"functionName":"resize","imageConfig":{}}`,
			want:    map[catalog.Key]catalog.Value{"(UpdateFunctionConfiguration)": catalog.Unknown},
		},
		"the empty environment that CloudTrail adds is no change": {
			of: lambda, call: "lambda:UpdateFunctionConfiguration",
			request: `{"functionName":"resize","environment":{},"timeout":3}`,
			want:    map[catalog.Key]catalog.Value{"timeout": "3"},
		},
		"a policy version that is not the default": {
			of: policy, call: "iam:CreatePolicyVersion",
			request: `{"policyArn":"arn:aws:iam::111122223333:policy/read","policyDocument":"{}"}`,
			want:    none,
		},
		"a grant by a service": {
			of: key, call: "kms:CreateGrant", request: `{"keyId":"k","granteePrincipal":"rds.amazonaws.com"}`,
			response: `{"grantId":"1"}`,
			edit:     func(c *drift.Call) { c.Actor.Channel = drift.ToolService }, want: none,
		},
		"a user who makes their own access key": {
			of: user, call: "iam:CreateAccessKey", response: `{"accessKey":{"accessKeyId":"AKIAEXAMPLE000000001"}}`,
			edit: func(c *drift.Call) { c.Actor.ARN = "arn:aws:iam::111122223333:user/ci" },
			want: map[catalog.Key]catalog.Value{"accessKeys[AKIAEXAMPLE000000001]": `"Active"`},
		},
		"a request cannot pose as the record": {
			of: key, call: "kms:RevokeGrant", request: `{"keyId":"k","grantId":"1","call":{"channel":"aws-service"}}`,
			want: map[catalog.Key]catalog.Value{"grants[1]": catalog.Absent},
		},
	} {
		t.Run(name, func(t *testing.T) {
			k, call := kindOf(c, tc.of.Resource), callOn(tc.call, tc.request, tc.response)
			if tc.edit != nil {
				tc.edit(&call)
			}
			v := viewOf(k, tc.of)
			for _, part := range tc.parts {
				of := viewOf(kindOf(c, part.Resource), part)
				if !k.Owns(v.Identity, of.Identity) {
					t.Fatalf("%s is no part of it", part.Resource)
				}
				of.Own.Identity = of.Identity
				v.Parts = append(v.Parts, of.Own)
			}
			var got map[catalog.Key]catalog.Value
			if effect, about := k.Effect(call, v); about {
				got = written(effect)
				if !reaches(c, k, v, call) {
					t.Error("the call is not filed under any of the resource's handles")
				}
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("writes (-want +got):\n%s", diff)
			}
		})
	}
}

func TestEditedRules(t *testing.T) {
	o := observed("SecurityGroup.ec2.aws.crossplane.io", "sg-1", `{}`, `{"egressRules":[
		{"id":"sgr-1","ipProtocol":"tcp","fromPort":1,"toPort":1,"cidrIpv4":"10.0.0.0/8"},
		{"id":"sgr-2","ipProtocol":"tcp","fromPort":2,"toPort":2,"cidrIpv4":"10.0.0.0/8"}]}`)
	k := kindOf(load(t), o.Resource)
	to := func(id, port drift.JSON) drift.JSON {
		return `{"SecurityGroupRuleId":"` + id + `","SecurityGroupRule":{"IpProtocol":"tcp","CidrIpv4":"10.0.0.0/8",` +
			`"FromPort":` + port + `,"ToPort":` + port + `}}`
	}
	const one, two, three = "egress[tcp 1 10.0.0.0/8]", "egress[tcp 2 10.0.0.0/8]", "egress[tcp 3 10.0.0.0/8]"
	for name, tc := range map[string]struct {
		rules drift.JSON
		want  []catalog.Write
	}{
		"an edit replaces the old rule": {
			to("sgr-1", "3"), []catalog.Write{{Key: one}, {Key: three, Value: catalog.Present, Replaces: one}},
		},
		"a description changes no rule": {to("sgr-1", "1"), []catalog.Write{{Key: one, Value: catalog.Present}}},
		"two rules trade places": {
			to("sgr-1", "2") + "," + to("sgr-2", "1"),
			[]catalog.Write{
				{Key: one, Value: catalog.Present, Replaces: two}, {Key: two, Value: catalog.Present, Replaces: one},
			},
		},
	} {
		effect, _ := k.Effect(
			callOn(
				"ec2:ModifySecurityGroupRules",
				`{"ModifySecurityGroupRulesRequest":{"GroupId":"sg-1","SecurityGroupRule":[`+tc.rules+`]}}`, "",
			),
			viewOf(k, o),
		)
		if diff := cmp.Diff(tc.want, effect.Writes); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestPendingWrites(t *testing.T) {
	o := observed(
		"DBInstance.rds.aws.crossplane.io", "ledger", `{"allocatedStorage":20}`, `{"pendingModifiedValues":{"port":1}}`,
	)
	k := kindOf(load(t), o.Resource)
	v := viewOf(k, o)
	effect, _ := k.Effect(callOn("rds:ModifyDBInstance",
		`{"dBInstanceIdentifier":"ledger","allocatedStorage":30,"dBInstanceClass":"big","deletionProtection":true,`+
			`"enableIAMDatabaseAuthentication":true}`,
		`{"pendingModifiedValues":{"allocatedStorage":30,"dBInstanceClass":"big",`+
			`"iAMDatabaseAuthenticationEnabled":true}}`), v)
	want := []catalog.Write{
		{Key: "allocatedStorage", Value: "30", Pending: true},
		{Key: "deletionProtection", Value: "true"},
		{Key: "iamDatabaseAuthenticationEnabled", Value: "true", Pending: true},
		{Key: "instanceClass", Value: `"big"`, Pending: true},
	}
	if diff := cmp.Diff(want, effect.Writes); diff != "" {
		t.Errorf("writes (-want +got):\n%s", diff)
	}
	o.AtProvider = `{"dbInstanceStatus":"available","pendingModifiedValues":{"pendingCloudwatchLogsExports":{}}}`
	if !v.State.Pending || k.State(o).Pending {
		t.Errorf("pending is %t with a change and %t without", v.State.Pending, k.State(o).Pending)
	}
}

func TestReplacedAccessKeyRestoresTheLostOne(t *testing.T) {
	lost := observed("AccessKey.iam.aws.upbound.io", "AKIAEXAMPLE000000001", `{"user":"ci"}`, "")
	next := observed("AccessKey.iam.aws.upbound.io", "AKIAEXAMPLE000000002", `{"user":"ci"}`, "")
	k := kindOf(load(t), lost.Resource)
	v := viewOf(k, lost)
	v.Identity = v.Identity.With(k.Identity(next))
	for id, want := range map[drift.JSON]catalog.Key{
		"AKIAEXAMPLE000000002": "accessKeys[AKIAEXAMPLE000000001]",
		"AKIAEXAMPLE000000003": "accessKeys[AKIAEXAMPLE000000003]",
	} {
		effect, _ := k.Effect(
			callOn("iam:CreateAccessKey", `{"userName":"ci"}`, `{"accessKey":{"accessKeyId":"`+id+`"}}`), v,
		)
		if !slices.Equal(effect.Writes, []catalog.Write{{Key: want, Value: `"Active"`}}) {
			t.Errorf("making %s wrote %v, want %s", id, effect.Writes, want)
		}
	}
}

func TestAQueryParameterDoesNotHideTheBodyOfItsName(t *testing.T) {
	const body = `"Tagging":{"TagSet":{"Tag":[{"Key":"data","Value":"secret"},{"Key":"team","Value":"billing"}]}}`
	o := drift.Observation{
		Resource: resource("Bucket.s3.aws.upbound.io"), ExternalName: "invoices",
		ForProvider: `{"tags":{"team":"billing"}}`,
	}
	k := kindOf(load(t), o.Resource)
	for _, members := range []drift.JSON{`"tagging":"",` + body, body + `,"tagging":""`} {
		effect, _ := k.Effect(callOn("s3:PutBucketTagging", `{"bucketName":"invoices",`+members+`}`, ""), viewOf(k, o))
		want := map[catalog.Key]catalog.Value{"tags[data]": `"secret"`, "tags[team]": `"billing"`}
		if diff := cmp.Diff(want, written(effect)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", members, diff)
		}
	}
}
