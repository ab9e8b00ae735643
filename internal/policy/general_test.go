package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text"
)

// driftOf returns an incident about a field, given as in redshift/Cluster:publiclyAccessible.
func driftOf(key string, before, after drift.JSON) drift.Incident {
	group, rest, _ := strings.Cut(key, "/")
	kind, path, _ := strings.Cut(rest, ":")
	in := drifted(group+":"+path, before, after)
	in.Resource.APIVersion, in.Resource.Kind = group+".aws.upbound.io/v1beta1", kind
	in.External.Account = "111122223333"
	return in
}

type rating struct {
	key           string
	before, after drift.JSON
	// want is the severity, the rule and some of the controls.
	want string
}

func (c rating) check(t *testing.T, p *Policy) {
	t.Helper()
	got, want := p.Assess(driftOf(c.key, c.before, c.after)), strings.Fields(c.want)
	missing := slices.ContainsFunc(want[2:], func(control string) bool {
		return !slices.Contains(got.Controls, control)
	})
	if string(got.Severity) != want[0] || got.Rule != want[1] || missing || strings.Contains(got.Risk, "failed") {
		t.Errorf("%s from %s to %s: got %+v, want %s", c.key, c.before, c.after, got, c.want)
	}
}

func TestGeneralRules(t *testing.T) {
	const ownTopic, otherTopic = `"arn:aws:sns:eu-west-1:111122223333:a"`, `"arn:aws:sns:eu-west-1:444455556666:a"`
	p := parse(t, "")
	for _, c := range []rating{
		{
			"redshift/Cluster:publiclyAccessible", "false", "true",
			"critical made-public securityhub:Redshift.1 nist:SC-7",
		},
		{"redshift/Cluster:publiclyAccessible", "true", "false", "info exposure-off"},
		{"redshift/Cluster:publiclyAccessible", "false", unknown, "medium unrated"},
		{"kafka/Cluster:info.publicAccess.type", `"DISABLED"`, `"SERVICE_PROVIDED_EIPS"`, "critical made-public"},
		{"rds/Snapshot:sharedAccounts", "", `"all"`, "critical shared-publicly securityhub:RDS.1"},
		{"rds/Snapshot:sharedAccounts[all]", "", "true", "critical shared-publicly"},
		{"rds/Snapshot:sharedAccounts", "", `"444455556666"`, "high shared-more-widely"},
		{"rds/Snapshot:sharedAccounts", `"all"`, "", "info sharing-ended"},
		{
			"rds/Snapshot:(DBSnapshotAttribute)", unknown, `{"attributeName":"restore","valuesToAdd":"all"}`,
			"critical shared-publicly",
		},
		{
			"ec2/EBSSnapshot:(SnapshotAttribute)", unknown, `{"createVolumePermission.add.items.group":"all"}`,
			"critical shared-publicly securityhub:EC2.1",
		},
		{
			"efs/FileSystem:(FileSystemPolicy)", unknown, `{"policy":` + document(publicRead) + `}`,
			"critical document-public",
		},
		{"opensearch/Domain:accessPolicies", document(ownRead), document(publicRead), "critical document-public"},
		{"opensearch/Domain:accessPolicies", document(ownRead), document(partnerRead), "medium document-widened"},
		{"opensearch/Domain:accessPolicies", document(ownRead), "", "info document-narrowed"},
		{"ec2/VPCEndpoint:policy", document(ownRead), document(publicRead), "medium policy-widened"},
		{"organizations/Policy:content", document(denyAll), "", "high organization-policy-changed"},

		{"apigateway/Method:authorization", `"CUSTOM"`, `"NONE"`, "critical authorization-removed"},
		{"apigatewayv2/Route:authorizerId", `"a1"`, "", "high authentication-off securityhub:APIGateway.8"},
		{"apigateway/Authorizer:(exists)", "true", "", "high protection-deleted"},
		{"kafka/Cluster:clientAuthentication.unauthenticated", "", "true", "critical anonymous-access"},
		{"cognitoidp/UserPool:mfaConfiguration", `"ON"`, `"OPTIONAL"`, "high mfa-weakened"},
		{"cognitoidp/UserPool:mfaConfiguration", `"OFF"`, `"ON"`, "info protection-on"},
		{"iam/AccountPasswordPolicy:minimumPasswordLength", "14", "6", "medium password-policy-weakened"},
		{"iam/AccountPasswordPolicy:maxPasswordAge", "90", "365", "medium password-policy-weakened"},
		{"iam/AccountPasswordPolicy:maxPasswordAge", "90", "30", "info password-policy-tightened"},
		{"eks/AccessEntry:kubernetesGroups", `"viewers"`, `"system:masters"`, "high administration-granted"},

		{"guardduty/Detector:enable", "true", "false", "high detection-off securityhub:GuardDuty.1"},
		{"guardduty/Detector:datasources.s3Logs.enable", "true", "", "high detection-off"},
		{"guardduty/Detector:enable", "false", "true", "info detection-on"},
		{"guardduty/Detector:(exists)", "true", "", "high detection-deleted nist:SI-4"},
		{"guardduty/Filter:(exists)", "true", "", "high resource-deleted"},
		{"configservice/ConfigurationRecorder:(ConfigurationRecorder)[]", "true", "", "high detection-off"},
		{"cloudwatch/MetricAlarm:actionsEnabled", "true", "false", "high alarm-silenced"},
		{"cloudwatch/MetricAlarm:alarmDescription", `"a"`, `"b"`, "low text-changed"},

		{"waf/WebACL:defaultAction.type", `"BLOCK"`, `"ALLOW"`, "high firewall-changed"},
		{"waf/WebACL:defaultAction.type", `"ALLOW"`, `"BLOCK"`, "info firewall-blocks-by-default"},
		{"wafv2/WebACL:(WebACL)", unknown, unknown, "high firewall-changed"},
		{"cloudfront/Distribution:webAclId", `"a"`, "", "high firewall-removed"},
		{"ec2/ManagedPrefixList:entry.cidr", `"10.1.0.0/16"`, `["0.0.0.0/0","10.1.0.0/16"]`, "high range-open"},
		{"ec2/ManagedPrefixList:entry.cidr", `"10.1.0.0/16"`, `"10.2.0.0/16"`, "medium network-path-changed"},
		{"apigateway/RestAPI:disableExecuteApiEndpoint", "true", "false", "high internet-reachable"},
		{"apigateway/RestAPI:endpointConfiguration.types", `"PRIVATE"`, `"REGIONAL"`, "high endpoint-public"},

		{"ec2/EBSEncryptionByDefault:enabled", "true", "false", "high encryption-off securityhub:EC2.7"},
		{"ec2/EBSEncryptionByDefault:enabled", "false", "true", "info protection-on"},
		{"codebuild/Project:artifacts.encryptionDisabled", "", "true", "high encryption-off"},
		{"ec2/LaunchTemplate:blockDeviceMappings.ebs.encrypted", "[true,true]", "[false,true]", "high encryption-off"},
		{"rds/ParameterGroup:parameter[rds.force_ssl]", "1", "0", "high transport-encryption-off"},
		{"elbv2/LBListener:protocol", `"HTTPS"`, `"HTTP"`, "high plain-protocol-allowed"},
		{"elbv2/LB:accessLogs.enabled", "true", "false", "medium log-off securityhub:ELB.5"},
		{"elbv2/LB:accessLogs.bucket", "", `"elsewhere"`, "medium log-changed"},
		{"elasticache/Cluster:snapshotRetentionLimit", "7", "0", "high backup-off"},
		{"kinesis/Stream:retentionPeriod", "168", "24", "medium retention-shortened"},
		{"kinesis/Stream:retentionPeriod", "24", "168", "info retention-lengthened"},
		{"cloudwatchevents/Target:arn", ownTopic, otherTopic, "high leads-to-other-account"},
		{"cloudwatchevents/Target:arn", otherTopic, ownTopic, "medium destination-changed"},

		{"ecs/Service:desiredCount", "2", "3", "low capacity-changed"},
		{"ecs/Service:desiredCount", "2", "0", "medium scaled-to-zero"},
		{"elbv2/LB:idleTimeout", "60", unknown, "low timing-changed"},
		{"scheduler/Schedule:state", `"ENABLED"`, `"DISABLED"`, "medium stopped"},
		{"guardduty/Detector:tags[encryption]", `"on"`, `"off"`, "low tag-changed"},
		{"route53/Zone:record[login.example.com A]", "", `{"records":"192.0.2.1","ttl":300}`, "medium dns-changed"},
		{"ecs/Service:frobnicate", "1", "2", "medium unrated"},
		{"ecs/Service:(Service)", unknown, `{"desiredCount":2,"frobnicate":1}`, "medium unrated"},
		{"storage/Account:publicNetworkAccessEnabled", "false", "true", "high internet-reachable"},

		{"storage/Account:httpsTrafficOnlyEnabled", "true", "false", "high transport-encryption-off"},
		{"storage/Account:networkRules.defaultAction", `"Deny"`, `"Allow"`, "high denial-lifted"},
		{"storage/Account:networkRules.defaultAction", `"Allow"`, `"Deny"`, "info denial-added"},
		{"storage/Container:containerAccessType", `"private"`, `"blob"`, "critical shared-publicly"},
		{"storage/BucketIAMMember:member", `"user:a@example.com"`, `"allUsers"`, "critical principal-everyone"},
		{"storage/Bucket:publicAccessPrevention", `"enforced"`, `"inherited"`, "high public-block-lifted"},
		{"network/SecurityRule:sourceAddressPrefix", `"10.0.0.0/8"`, `"*"`, "high range-open"},
		{"compute/Firewall:sourceRanges", `"10.0.0.0/8"`, `"0.0.0.0/0"`, "high range-open"},
		{"network/WebApplicationFirewallPolicy:policySettings.enabled", "true", "false", "high firewall-off"},
		{"security/SecurityCenterSubscriptionPricing:tier", `"Standard"`, `"Free"`, "high detection-off"},
		{"containerservice/KubernetesCluster:privateClusterEnabled", "true", "false", "high endpoint-unrestricted"},
		{"compute/LinuxVirtualMachine:disablePasswordAuthentication", "true", "false", "high weak-sign-in-on"},
		{"compute/LinuxVirtualMachine:disablePasswordAuthentication", "false", "true", "info weak-sign-in-off"},
		{"cloudrun/V2Service:invokerIamDisabled", "false", "true", "critical authorization-removed"},
		{"ec2/SnapshotBlockPublicAccess:state", `"block-all-sharing"`, `"unblocked"`, "high public-block-lifted"},
		{"ec2/InstanceMetadataDefaults:httpTokens", `"required"`, `"no-preference"`, "high metadata-token-optional"},
		{"appsync/GraphQLAPI:authenticationType", `"AWS_IAM"`, `"API_KEY"`, "high authentication-bypassed"},
		{"cognitoidp/UserPool:mfaConfiguration", `"OFF"`, `"OPTIONAL"`, "medium sign-in-changed"},
		{"elbv2/LBTargetGroup:healthCheck.protocol", `"HTTPS"`, `"HTTP"`, "low health-check-changed"},
		{"docdb/Cluster:enabledCloudwatchLogsExports", `"audit"`, "", "high audit-log-dropped"},
		{"eks/Cluster:logTypes[audit]", "true", "", "high audit-log-stopped"},
		{"eks/Cluster:logTypes[scheduler]", "true", "", "medium logging-off"},
	} {
		c.check(t, p)
	}
}

func TestAUsersRulesAndTheGeneralOnes(t *testing.T) {
	p := parse(t, `
rules:
  - {name: sandbox, when: 'resource.kind == "Cluster"', severity: info}
  - {name: public-broker, settings: [mq:publiclyAccessible], severity: low}
  - {name: database-public, settings: [rds:publiclyAccessible], severity: low}
general:
  - {name: frobnicated, words: [^frob * level$], when: move == "up", severity: high}
  - {name: waits, kinds: [ecs service], words: [timeout], except: [idle], severity: info}
  - {name: capacity-changed, words: [size], severity: medium}
`)
	for _, c := range []rating{
		{"redshift/Cluster:numberOfNodes", "2", "3", "info sandbox"},
		{"redshift/Cluster:publiclyAccessible", "false", "true", "critical made-public"},
		{"mq/Broker:publiclyAccessible", "false", "true", "low public-broker"},
		{"rds/Instance:publiclyAccessible", "false", "true", "low database-public"},
		{"ecs/Service:frob_config.XYZLevels", "1", "2", "high frobnicated"},
		{"ecs/Service:frobLevel", "2", "1", "medium unrated"},
		{"ecs/Service:frobLevelThing", "1", "2", "medium unrated"},
		{"ecs/Service:myFrobLevel", "1", "2", "medium unrated"},
		{"ecs/Service:requestTimeout", "1", "2", "info waits"},
		{"ecs/Service:idleTimeout", "1", "2", "low timing-changed"},
		{"ec2/EBSVolume:size", "1", "2", "medium capacity-changed"},
	} {
		c.check(t, p)
	}
	for _, words := range []string{"[enabled]", "[]", `"a, b"`, "[a$ b]", "[a *]"} {
		_, err := Parse(text.File{Name: "p", Text: "general:\n  - {name: a, severity: low, words: " + words + "}"})
		if err == nil || !strings.Contains(err.Error(), "line 2: words") {
			t.Errorf("words %s gave %v", words, err)
		}
	}
}

// A value can have any type, and a rule that failed would raise a false alarm.
func TestGeneralRulesNeverFail(t *testing.T) {
	values := []drift.JSON{"", unknown, "true", "7", `"arn:"`, `["a",1,{"b":[]}]`, `{"Statement":[1,{"Effect":2}]}`}
	for _, r := range parse(t, "").general {
		for _, before := range values {
			for _, after := range values {
				_, err := condition{when: r.when}.holds(subjectsOf(driftOf("iam/Thing:a[b]", before, after))[0])
				if err != nil {
					t.Errorf("rule %s, from %s to %s: %v", r.name, before, after, err)
				}
			}
		}
	}
}
