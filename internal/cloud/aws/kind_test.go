package aws

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestIdentity(t *testing.T) {
	const secret = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbCdEf"
	own := []string{account}
	c := load(t)
	for name, tc := range map[string]struct {
		of   drift.Observation
		want catalog.Identity
	}{
		"its own identifiers and no others": {
			observed(
				"Instance.rds.aws.upbound.io", "db-ABC",
				`{"identifier":"ledger","kmsKeyId":"arn:aws:kms:us-east-1:444455556666:key/k"}`,
				`{"arn":"arn:aws:rds:eu-west-1:111122223333:db:ledger"}`,
			),
			catalog.Identity{
				Names: []string{"arn:aws:rds:eu-west-1:111122223333:db:ledger", "db-ABC", "ledger"}, Accounts: own,
				Region: region,
			},
		},
		"a declared ARN is another resource's": {
			observed(
				"Target.cloudwatchevents.aws.upbound.io", "",
				`{"targetId":"t","arn":"arn:aws:sqs:us-east-1:444455556666:q"}`,
				`{"arn":"arn:aws:sqs:us-east-1:444455556666:q"}`,
			),
			catalog.Identity{Names: []string{"t"}},
		},
		"a part without an entry": {
			observed(
				"BucketMetric.s3.aws.upbound.io", "invoices:all", `{"bucket":"invoices","name":"all"}`,
				`{"name":"all"}`,
			),
			catalog.Identity{
				Names: []string{"all", "invoices:all"}, Parents: []string{"invoices"}, ParentNoun: "bucket",
			},
		},
		"a part that shows its parent's ARN": {
			observed("SecretVersion.secretsmanager.aws.upbound.io", "", `{"secretId":"db"}`, `{"arn":"`+secret+`"}`),
			catalog.Identity{Parents: []string{"db"}, ParentNoun: "secret"},
		},
		"what has an ARN is no part": {
			observed(
				"ClusterInstance.docdb.aws.upbound.io", "docs", `{"clusterIdentifier":"docs"}`,
				`{"arn":"arn:aws:rds:eu-west-1:111122223333:db:docs"}`,
			),
			catalog.Identity{
				Names: []string{"arn:aws:rds:eu-west-1:111122223333:db:docs", "docs"}, Accounts: own, Region: region,
			},
		},
		"what has not been observed may have an ARN": {
			observed("MetricAlarm.cloudwatch.aws.upbound.io", "high", `{"metricName":"CPU"}`, ""),
			catalog.Identity{Names: []string{"high"}},
		},
		"half a word names no parent": {
			observed("ScheduledAction.redshift.aws.upbound.io", "pause", `{"schedule":"cron(0 0)"}`, `{"id":"pause"}`),
			catalog.Identity{Names: []string{"pause"}},
		},
		"another service's resource is no parent": {
			observed(
				"ResourceAssociation.ram.aws.upbound.io", "a",
				`{"resourceArn":"arn:aws:ec2:us-east-1:444455556666:subnet/s"}`, `{"id":"a"}`,
			),
			catalog.Identity{Names: []string{"a"}},
		},
		"a membership has two parents": {
			observed(
				"GroupUserMembership.iam.aws.crossplane.io", "admins/ci", `{"groupName":"admins","userName":"ci"}`, "",
			),
			catalog.Identity{Parents: []string{"admins", "ci"}, ParentNoun: "group user"},
		},
		"another cloud": {
			observed("Bucket.storage.gcp.upbound.io", "invoices", `{"name":"invoices"}`, ""), catalog.Identity{},
		},
	} {
		_, k := cloud.Set{c}.ForResource(tc.of.Resource)
		got := k.Identity(tc.of)
		got.Fields = nil // TestGeneratedEntries puts them to use
		if diff := cmp.Diff(tc.want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOwns(t *testing.T) {
	c := load(t)
	membership := observed("UserGroupMembership.iam.aws.upbound.io", "", `{"user":"app","groups":["admins"]}`, "")
	part := kindOf(c, membership.Resource).Identity(membership)
	for whole, want := range map[[2]string]bool{
		{"User", "app"}: true, {"Group", "admins"}: true, {"Role", "app"}: false, {"User", "other"}: false,
	} {
		o := observed(whole[0]+".iam.aws.upbound.io", whole[1], `{}`, "")
		if k := kindOf(c, o.Resource); k.Owns(k.Identity(o), part) != want {
			t.Errorf("%s owns the membership: got %t", whole, !want)
		}
	}
}

func TestExternal(t *testing.T) {
	const arn = "arn:aws-cn:iam::111122223333:role/app"
	got := cloud.Set{load(t)}.External(observed("Role.iam.aws.m.upbound.io", "app", `{}`, `{"arn":"`+arn+`"}`))
	want := drift.External{Name: "app", ARN: arn, Service: "iam", Account: account, Region: "cn-north-1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestState(t *testing.T) {
	c := load(t)
	for name, tc := range map[string]struct {
		of                 drift.Observation
		declared, observed map[catalog.Key]catalog.Value
	}{
		"references are no settings, and selectors may be": {
			of: observed(
				"Pool.compute.example.org", "",
				`{"roleRef":{"name":"r"},"roleSelector":{"matchLabels":{"a":"b"}},"nodeSelector":{"zone":"a"}}`, "",
			),
			declared: map[catalog.Key]catalog.Value{"nodeSelector.zone": `"a"`},
		},
		"a block reads the same as an object and as a list": {
			of:       observed("Pool.compute.example.org", "", `{"size":{"max":"3"}}`, `{"size":[{"max":3.0}]}`),
			declared: map[catalog.Key]catalog.Value{"size.max": "3"},
			observed: map[catalog.Key]catalog.Value{"size.max": "3"},
		},
		"named blocks cannot trade values unseen": {
			of: observed(
				"Pool.compute.example.org", "", `{"p":[{"name":"a","v":1},{"name":"b","v":2}]}`,
				`{"p":[{"name":"b","v":1},{"name":"a","v":2}]}`,
			),
			declared: map[catalog.Key]catalog.Value{"p.name": `["a","b"]`, "p.v": "[1,2]"},
			observed: map[catalog.Key]catalog.Value{"p.name": `["a","b"]`, "p.v": "[2,1]"},
		},
		"a blank status shows nothing": {
			of: observed("Bucket.s3.aws.upbound.io", "", `{}`, `{"arn":"","id":""}`),
		},
		"a rule that was edited in place is lost": {
			of: observed("SecurityGroupIngressRule.ec2.aws.upbound.io", "sgr-1",
				`{"securityGroupId":"sg-1","ipProtocol":"-1","cidrIpv4":"10.0.0.0/8"}`,
				`{"ipProtocol":"-1","cidrIpv4":"0.0.0.0/0"}`),
			declared: map[catalog.Key]catalog.Value{"ingress[all 10.0.0.0/8]": catalog.Present},
			observed: map[catalog.Key]catalog.Value{
				"ingress[all 10.0.0.0/8]": catalog.Absent, "ingress[all 0.0.0.0/0]": catalog.Present,
			},
		},
	} {
		state := settingsOf(c, tc.of.Resource).State(tc.of)
		want := []map[catalog.Key]catalog.Value{tc.declared, tc.observed}
		got := []map[catalog.Key]catalog.Value{state.Declared.Values, state.Observed.Values}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestInitProviderLeavesSettingsToOthers(t *testing.T) {
	c := load(t)
	for _, tc := range []struct {
		kind          string
		spec, initial drift.JSON
		left          map[catalog.Key]bool
	}{
		{
			"NodeGroup.eks", `{"scalingConfig":[{"maxSize":5}]}`, `{"scalingConfig":[{"desiredSize":2,"maxSize":3}]}`,
			map[catalog.Key]bool{
				"scalingConfig.desiredSize": true, "scalingConfig.maxSize": false, "scalingConfig.minSize": false,
			},
		},
		{
			"Table.dynamodb", `{}`, `{"readCapacity":5,"tags":{"a":"b"}}`,
			map[catalog.Key]bool{"readCapacity": true, "tags[a]": true, "tags[other]": false},
		},
		{
			"BucketPublicAccessBlock.s3", `{"bucket":"b"}`, `{"blockPublicAcls":true}`,
			map[catalog.Key]bool{"blockPublicAcls": true, "blockPublicPolicy": false},
		},
		{
			"Role.iam", `{}`, `{"managedPolicyArns":["a"]}`,
			map[catalog.Key]bool{"attachedPolicies[a]": true, "attachedPolicies[b]": true},
		},
	} {
		o := observed(tc.kind+".aws.upbound.io", "", tc.spec, "")
		o.InitProvider = tc.initial
		state := kindOf(c, o.Resource).State(o)
		for key, want := range tc.left {
			if state.Left(key) != want {
				t.Errorf("%s leaves %s to others: got %t", tc.kind, key, !want)
			}
		}
	}
}

func TestSettings(t *testing.T) {
	c := load(t)
	queue := kindOf(c, resource("Queue.sqs.aws.crossplane.io"))
	key := kindOf(c, resource("Key.kms.aws.upbound.io"))
	if got := queue.Path("visibilityTimeoutSeconds"); got != "visibilityTimeout" {
		t.Errorf("the path is %s, want the provider's own name for it", got)
	}
	listsAutomatic := queue.Lists("sqsManagedSseEnabled") || queue.Lists("approximateNumberOfMessages")
	if !queue.Lists("policy") || !queue.Lists("tags[a]") || listsAutomatic {
		t.Error("only what moves by a person's hand should be listed")
	}
	if !key.Lasting("scheduledDeletion") || key.Lasting("policy") {
		t.Error("only a key's scheduled deletion should outlast its replacement")
	}
}
