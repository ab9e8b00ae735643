package catalog

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestIdentity(t *testing.T) {
	const secret = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbCdEf"
	own := []string{account}
	c := load(t)
	for name, tc := range map[string]struct {
		of   drift.Observation
		want Identity
	}{
		"its own identifiers and no others": {
			observed("Instance.rds.aws.upbound.io", "db-ABC", `{"identifier":"ledger","kmsKeyId":"arn:aws:kms:us-east-1:444455556666:key/k"}`, `{"arn":"arn:aws:rds:eu-west-1:111122223333:db:ledger"}`),
			Identity{Names: []string{"arn:aws:rds:eu-west-1:111122223333:db:ledger", "db-ABC", "ledger"}, Accounts: own, Region: region},
		},
		"a declared ARN is another resource's": {
			observed("Target.cloudwatchevents.aws.upbound.io", "", `{"targetId":"t","arn":"arn:aws:sqs:us-east-1:444455556666:q"}`, `{"arn":"arn:aws:sqs:us-east-1:444455556666:q"}`),
			Identity{Names: []string{"t"}},
		},
		"a part without an entry": {
			observed("BucketMetric.s3.aws.upbound.io", "invoices:all", `{"bucket":"invoices","name":"all"}`, `{"name":"all"}`),
			Identity{Names: []string{"all", "invoices:all"}, Parents: []string{"invoices"}, ParentNoun: "bucket"},
		},
		"a part that shows its parent's ARN": {
			observed("SecretVersion.secretsmanager.aws.upbound.io", "", `{"secretId":"db"}`, `{"arn":"`+secret+`"}`),
			Identity{Parents: []string{"db"}, ParentNoun: "secret"},
		},
		"what has an ARN is no part": {
			observed("ClusterInstance.docdb.aws.upbound.io", "docs", `{"clusterIdentifier":"docs"}`, `{"arn":"arn:aws:rds:eu-west-1:111122223333:db:docs"}`),
			Identity{Names: []string{"arn:aws:rds:eu-west-1:111122223333:db:docs", "docs"}, Accounts: own, Region: region},
		},
		"what has not been observed may have an ARN": {
			observed("MetricAlarm.cloudwatch.aws.upbound.io", "high", `{"metricName":"CPU"}`, ""),
			Identity{Names: []string{"high"}},
		},
		"half a word names no parent": {
			observed("ScheduledAction.redshift.aws.upbound.io", "pause", `{"schedule":"cron(0 0)"}`, `{"id":"pause"}`),
			Identity{Names: []string{"pause"}},
		},
		"another service's resource is no parent": {
			observed("ResourceAssociation.ram.aws.upbound.io", "a", `{"resourceArn":"arn:aws:ec2:us-east-1:444455556666:subnet/s"}`, `{"id":"a"}`),
			Identity{Names: []string{"a"}},
		},
		"a membership has two parents": {
			observed("GroupUserMembership.iam.aws.crossplane.io", "admins/ci", `{"groupName":"admins","userName":"ci"}`, ""),
			Identity{Parents: []string{"admins", "ci"}, ParentNoun: "group user"},
		},
		"another cloud": {observed("Bucket.storage.gcp.upbound.io", "invoices", `{"name":"invoices"}`, ""), Identity{}},
	} {
		if diff := cmp.Diff(tc.want, c.Kind(tc.of.Resource).Identity(tc.of), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOwns(t *testing.T) {
	c := load(t)
	membership := observed("UserGroupMembership.iam.aws.upbound.io", "", `{"user":"app","groups":["admins"]}`, "")
	part := c.Kind(membership.Resource).Identity(membership)
	for whole, want := range map[[2]string]bool{{"User", "app"}: true, {"Group", "admins"}: true, {"Role", "app"}: false, {"User", "other"}: false} {
		o := observed(whole[0]+".iam.aws.upbound.io", whole[1], `{}`, "")
		if k := c.Kind(o.Resource); k.Owns(k.Identity(o), part) != want {
			t.Errorf("%s owns the membership: got %t", whole, !want)
		}
	}
}

func TestExternal(t *testing.T) {
	const arn = "arn:aws-cn:iam::111122223333:role/app"
	got := load(t).External(observed("Role.iam.aws.m.upbound.io", "app", `{}`, `{"arn":"`+arn+`"}`))
	if diff := cmp.Diff(drift.External{Name: "app", ARN: arn, Service: "iam", Account: account, Region: "cn-north-1"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestState(t *testing.T) {
	c := load(t)
	for name, tc := range map[string]struct {
		of                 drift.Observation
		declared, observed map[Key]Value
	}{
		"references are no settings, and selectors may be": {
			of:       observed("Pool.compute.example.org", "", `{"roleRef":{"name":"r"},"roleSelector":{"matchLabels":{"a":"b"}},"nodeSelector":{"zone":"a"}}`, ""),
			declared: map[Key]Value{"nodeSelector.zone": `"a"`},
		},
		"a block reads the same as an object and as a list": {
			of:       observed("Pool.compute.example.org", "", `{"size":{"max":"3"}}`, `{"size":[{"max":3.0}]}`),
			declared: map[Key]Value{"size.max": "3"}, observed: map[Key]Value{"size.max": "3"},
		},
		"named blocks cannot trade values unseen": {
			of:       observed("Pool.compute.example.org", "", `{"p":[{"name":"a","v":1},{"name":"b","v":2}]}`, `{"p":[{"name":"b","v":1},{"name":"a","v":2}]}`),
			declared: map[Key]Value{"p.name": `["a","b"]`, "p.v": "[1,2]"}, observed: map[Key]Value{"p.name": `["a","b"]`, "p.v": "[2,1]"},
		},
		"a blank status shows nothing": {
			of: observed("Bucket.s3.aws.upbound.io", "", `{}`, `{"arn":"","id":""}`),
		},
		"a rule that was edited in place is lost": {
			of: observed("SecurityGroupIngressRule.ec2.aws.upbound.io", "sgr-1",
				`{"securityGroupId":"sg-1","ipProtocol":"-1","cidrIpv4":"10.0.0.0/8"}`, `{"ipProtocol":"-1","cidrIpv4":"0.0.0.0/0"}`),
			declared: map[Key]Value{"ingress[all 10.0.0.0/8]": Present},
			observed: map[Key]Value{"ingress[all 10.0.0.0/8]": Absent, "ingress[all 0.0.0.0/0]": Present},
		},
	} {
		state := c.Kind(tc.of.Resource).State(tc.of)
		if diff := cmp.Diff([]map[Key]Value{tc.declared, tc.observed}, []map[Key]Value{state.Declared.Values, state.Observed.Values}, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestInitProviderLeavesSettingsToOthers(t *testing.T) {
	c := load(t)
	for _, tc := range []struct {
		kind          string
		spec, initial drift.JSON
		left          map[Key]bool
	}{
		{"NodeGroup.eks", `{"scalingConfig":[{"maxSize":5}]}`, `{"scalingConfig":[{"desiredSize":2,"maxSize":3}]}`,
			map[Key]bool{"scalingConfig.desiredSize": true, "scalingConfig.maxSize": false, "scalingConfig.minSize": false}},
		{"Table.dynamodb", `{}`, `{"readCapacity":5,"tags":{"a":"b"}}`, map[Key]bool{"readCapacity": true, "tags[a]": true, "tags[other]": false}},
		{"BucketPublicAccessBlock.s3", `{"bucket":"b"}`, `{"blockPublicAcls":true}`, map[Key]bool{"blockPublicAcls": true, "blockPublicPolicy": false}},
		{"Role.iam", `{}`, `{"managedPolicyArns":["a"]}`, map[Key]bool{"attachedPolicies[a]": true, "attachedPolicies[b]": true}},
	} {
		o := observed(tc.kind+".aws.upbound.io", "", tc.spec, "")
		o.InitProvider = tc.initial
		state := c.Kind(o.Resource).State(o)
		for key, want := range tc.left {
			if state.Left(key) != want {
				t.Errorf("%s leaves %s to others: got %t", tc.kind, key, !want)
			}
		}
	}
}

func TestSettings(t *testing.T) {
	c := load(t)
	queue, key := c.Kind(resource("Queue.sqs.aws.crossplane.io")), c.Kind(resource("Key.kms.aws.upbound.io"))
	if got := queue.Path("visibilityTimeoutSeconds"); got != "visibilityTimeout" {
		t.Errorf("the path is %s, want the provider's own name for it", got)
	}
	if !queue.Lists("policy") || !queue.Lists("tags[a]") || queue.Lists("sqsManagedSseEnabled") || queue.Lists("approximateNumberOfMessages") {
		t.Error("only what moves by a person's hand should be listed")
	}
	if !key.Lasting("scheduledDeletion") || key.Lasting("policy") {
		t.Error("only a key's scheduled deletion should outlast its replacement")
	}
}
