package correlate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const streamARN = "arn:aws:kinesis:" + region + ":" + account + ":stream/clicks"

// sharedStream has been given a resource policy, which its provider does not look at.
func (tl *timeline) sharedStream() *live {
	stream := tl.ready(managed("kinesis.aws.upbound.io/v1beta2", "Stream", "clicks"),
		object{"region": region, "name": "clicks", "retentionPeriod": 48, "tags": object{"team": "shop"}},
		object{"arn": streamARN})
	tl.at("15m").call(oncall(), "kinesis", "PutResourcePolicy",
		object{"resourceARN": streamARN, "policy": `{"Statement":[{"Principal":"*"}]}`}, nil)
	return stream
}

func TestAnUpdateWithAnotherCauseLeavesACallOfUnknownEffectStanding(t *testing.T) {
	const standing = "Stream (ResourcePolicy) unenforced from 15m0s..15m1s to open by oncall"
	retain := func(hours int) object { return object{"streamName": "clicks", "retentionPeriodHours": hours} }
	tag := func(team string) object { return object{"streamName": "clicks", "tags": object{"team": team}} }

	t.Run("a spec change", func(t *testing.T) {
		tl := newTimeline(t)
		stream := tl.sharedStream()
		tl.at("17m")
		stream.edit("argocd-controller", "retentionPeriod", 72)
		stream.updated("e", 1)
		tl.at("17m1s").call(controlPlane(), "kinesis", "IncreaseStreamRetentionPeriod", retain(72), nil)
		tl.at("17m3s")
		stream.shows("retentionPeriod", 72)
		tl.at("2h").want(standing)
	})
	t.Run("the same call for other settings", func(t *testing.T) {
		tl := newTimeline(t)
		group := tl.ready(managed("autoscaling.aws.upbound.io/v1beta1", "AutoscalingGroup", "web"),
			object{"region": region, "name": "web", "protectFromScaleIn": false}, nil)
		update := func(param string, value any) object { return object{"autoScalingGroupName": "web", param: value} }
		tl.at("15m").call(oncall(), "autoscaling", "UpdateAutoScalingGroup", update("maxInstanceLifetime", 86400), nil)
		tl.at("17m")
		group.edit("argocd-controller", "protectFromScaleIn", true)
		group.updated("e", 1)
		tl.at("17m1s").call(controlPlane(), "autoscaling", "UpdateAutoScalingGroup",
			update("newInstancesProtectedFromScaleIn", true), nil)
		tl.at("2h").want("AutoscalingGroup maxInstanceLifetime unenforced from 15m0s..15m1s to open by oncall")
	})
	t.Run("drift of a declared setting", func(t *testing.T) {
		tl := newTimeline(t)
		stream := tl.sharedStream()
		tl.at("17m").call(person("dba"), "kinesis", "AddTagsToStream", tag("data"), nil)
		tl.at("20m")
		stream.updated("e", 1)
		tl.at("20m1s").call(controlPlane(), "kinesis", "AddTagsToStream", tag("shop"), nil)
		tl.at("2h").want(standing, "Stream tags[team] reverted from 17m0s..17m1s to 20m1s..20m2s by dba")
	})
	t.Run("another call", func(t *testing.T) {
		tl := newTimeline(t)
		stream := tl.sharedStream()
		tl.at("17m").call(person("dba"), "kinesis", "DecreaseStreamRetentionPeriod", retain(24), nil)
		tl.at("20m")
		stream.updated("e", 1)
		stream.shows("retentionPeriod", 24)
		tl.at("20m1s").call(controlPlane(), "kinesis", "IncreaseStreamRetentionPeriod", retain(48), nil)
		tl.at("20m3s")
		stream.shows("retentionPeriod", 48)
		tl.at("2h").want(standing, "Stream retentionPeriod reverted from 17m0s..17m1s to 20m1s..20m2s by dba")
	})
}

func TestCallsOnAReplacedResourceOnlyEndWhatItWasLeftWith(t *testing.T) {
	const old, fresh = "11111111-2222-3333-4444-555555555555", "66666666-7777-8888-9999-000000000000"
	tl := newTimeline(t)
	key := tl.ready(managed("kms.aws.upbound.io/v1beta1", "Key", "data"), object{"region": region, "isEnabled": true},
		object{"keyId": old})
	key.ExternalName = old
	key.publish()
	tl.at("5m").call(oncall(), "kms", "ScheduleKeyDeletion", object{"keyId": old}, nil)
	key.CreateAttempt, key.Ready.Status = tl.at("10m").now, "False"
	key.publish()
	tl.at("10m1s").call(controlPlane(), "kms", "CreateKey", object{}, object{"keyMetadata": object{"keyId": fresh}})
	tl.at("10m3s")
	key.ExternalName, key.Ready.Status = fresh, "True"
	key.shows("keyId", fresh)

	tl.at("1h").call(person("dba"), "kms", "DisableKey", object{"keyId": fresh}, nil)
	tl.at("1h1m").call(oncall(), "kms", "CancelKeyDeletion", object{"keyId": old}, nil)
	tl.at("1h2m").call(oncall(), "kms", "EnableKey", object{"keyId": old}, nil)
	tl.at("1h3m").call(oncall(), "kms", "PutKeyPolicy",
		object{"keyId": old, "policy": `{"Statement":[{"Principal":"*"}]}`}, nil)
	tl.want(
		"Key (exists) reverted from 5m0s..5m1s to 10m1s..10m2s by oncall",
		"Key scheduledDeletion undone from 5m0s..5m1s to 1h1m0s..1h1m1s by oncall",
		"Key isEnabled pending from 1h0m0s..1h0m1s to open by dba",
	)
}

func TestAChangeThatAWSAppliesPollsLaterIsOneIncident(t *testing.T) {
	tl := newTimeline(t)
	db := tl.database()
	modify := func(days int) (request, response object) {
		return object{
			"dBInstanceIdentifier": "ledger", "backupRetentionPeriod": days,
		}, object{"pendingModifiedValues": object{"backupRetentionPeriod": days}}
	}
	request, response := modify(0)
	tl.at("5m").call(oncall(), "rds", "ModifyDBInstance", request, response)
	tl.at("40m")
	db.updated("e", 1)
	db.shows("backupRetentionPeriod", 0)
	request, response = modify(7)
	tl.at("40m1s").call(controlPlane(), "rds", "ModifyDBInstance", request, response)
	tl.at("50m")
	db.shows("backupRetentionPeriod", 7)
	tl.at("2h").want("Instance backupRetentionPeriod reverted from 5m0s..40m0s to 40m1s..50m0s by oncall")
}

func TestLateInitializationInAGapKeepsTheChangeAndItsActor(t *testing.T) {
	tl := newTimeline(t)
	db := tl.database()
	public := func(is bool) object { return object{"dBInstanceIdentifier": "ledger", "publiclyAccessible": is} }
	tl.at("5m").call(oncall(), "rds", "ModifyDBInstance", public(true), nil)
	tl.at("10m").call(controlPlane(), "rds", "ModifyDBInstance", public(false), nil)
	tl.at("10m5s").call(controlPlane(), "rds", "ModifyDBInstance", public(true), nil)
	tl.at("8m").down("25m")
	db.Listed, db.status["publiclyAccessible"] = true, true
	db.edit("provider", "publiclyAccessible", true)
	tl.at("1h").want("Instance publiclyAccessible absorbed from 5m0s..5m1s to open by oncall")
}

func TestAStaleStatusAfterAGapIsTheUpdateInIt(t *testing.T) {
	tl := newTimeline(t)
	vpc := tl.ready(managed("ec2.aws.crossplane.io/v1beta1", "VPC", "main"),
		object{"region": region, "enableDnsSupport": true}, nil)
	tl.at("5m").down("15m")
	tl.at("10m")
	vpc.updated("e", 1)
	tl.at("15m")
	vpc.Listed = true
	vpc.shows("enableDnsSupport", false)
	tl.at("20m")
	vpc.shows("enableDnsSupport", true)
	tl.at("1h").want("VPC enableDnsSupport reverted from 0s..15m0s to 9m0s..20m0s by awaited")
}

func TestRemovingWhatWasAddedUndoesItThoughNoStatusShowsIt(t *testing.T) {
	const accessKey = "AKIAIOSFODNN7EXAMPLE"
	request := object{
		"userName": "ci", "policyName": "all", "policyDocument": `{"Statement":[{"Action":"*"}]}`,
		"accessKeyId": accessKey,
	}
	for _, tc := range []struct{ add, remove, path string }{
		{"PutUserPolicy", "DeleteUserPolicy", "inlinePolicies[all]"},
		{"CreateAccessKey", "DeleteAccessKey", "accessKeys[" + accessKey + "]"},
		{"CreateLoginProfile", "DeleteLoginProfile", "consoleAccess[password]"},
	} {
		t.Run(tc.add, func(t *testing.T) {
			tl := newTimeline(t)
			tl.ready(managed("iam.aws.upbound.io/v1beta1", "User", "ci"), object{"path": "/"},
				object{"arn": "arn:aws:iam::" + account + ":user/ci"})
			tl.at("5m").call(oncall(), "iam", tc.add, request, object{"accessKey": object{"accessKeyId": accessKey}})
			tl.at("1h").call(oncall(), "iam", tc.remove, request, nil)
			tl.want("User " + tc.path + " undone from 5m0s..5m1s to 1h0m0s..1h0m1s by oncall")
		})
	}
}

func TestANameDeepInARequestIsNotTheResourcesOwn(t *testing.T) {
	const zone = "Z0123456789ABCDEFGHIJ"
	tl := newTimeline(t)
	tl.ready(managed("route53.aws.upbound.io/v1beta1", "Zone", "public"), object{"name": "example.com"},
		object{"zoneId": zone})
	tl.at("5m").call(oncall(), "route53", "ChangeResourceRecordSets",
		object{"hostedZoneId": zone, "changeBatch": object{"changes": []object{
			{"action": "UPSERT", "resourceRecordSet": object{"name": "www.example.com.", "type": "A"}},
		}}}, nil)
	tl.at("1h").want("Zone record[www.example.com A] unenforced from 5m0s..5m1s to open by oncall")
}

func TestAValueThatWasOverwrittenIsStillShown(t *testing.T) {
	tl := newTimeline(t)
	tl.queue()
	for _, seconds := range []string{"5", "6", "5", "7"} {
		tl.now = tl.now.Add(time.Minute)
		tl.setTimeout(oncall(), seconds)
	}
	field := tl.want("Queue visibilityTimeoutSeconds pending from 1m0s..1m1s to open by oncall")[0].Fields[0]
	if field.Observed != "7" || !slices.Equal(field.Interim, []drift.JSON{"5", "6"}) {
		t.Errorf("field = %+v, want 7 after 5 and 6", field)
	}
}

func TestAChangeInTheSecondOfAnUnwatchedCreationIsOneIncident(t *testing.T) {
	tl := newTimeline(t)
	tl.setTimeout(controlPlane(), "60")
	tl.setTimeout(oncall(), "5")
	tl.since = tl.at("3m").now
	queue := tl.queue()
	tl.evidence, queue.Created, queue.Listed = tl.evidence[:2], origin(), true
	queue.publish()
	tl.want("Queue visibilityTimeoutSeconds pending from 0s..1s to open by oncall")

	tl.at("10m")
	queue.updated("e", 1)
	queue.shows("visibilityTimeoutSeconds", 5)
	tl.at("10m1s").setTimeout(controlPlane(), "60")
	tl.want("Queue visibilityTimeoutSeconds reverted from 0s..1s to 10m1s..10m2s by oncall")
}
