package correlate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func oncall() drift.Actor { return person("oncall") }

func TestAnEditedRuleStaysOpenWhenTheOriginalIsMadeAgain(t *testing.T) {
	const group, id = "sg-0123456789abcdef0", "sgr-0123456789abcdef0"
	tl := newTimeline(t)
	sg := tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroup", "db"), object{"region": region},
		object{"id": group, "ownerId": account})
	rule := tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroupRule", "ssh"),
		object{
			"region": region, "securityGroupId": group, "type": "ingress", "protocol": "tcp", "fromPort": 22,
			"toPort": 22, "cidrBlocks": []string{"10.0.0.0/8"},
		},
		object{"securityGroupRuleId": id})
	ingress := func(cidrs ...string) []object {
		return []object{{"protocol": "tcp", "fromPort": 22, "toPort": 22, "cidrBlocks": cidrs}}
	}
	tl.at("10m")
	sg.shows("ingress", ingress("10.0.0.0/8"))

	tl.at("15m").call(oncall(), "ec2", "ModifySecurityGroupRules", object{"ModifySecurityGroupRulesRequest": object{
		"GroupId": group,
		"SecurityGroupRule": object{
			"tag": 1, "SecurityGroupRuleId": id,
			"SecurityGroupRule": object{"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "CidrIpv4": "0.0.0.0/0"},
		},
	}}, nil)
	rule.CreateAttempt, rule.Ready.Status = tl.at("20m").now, "False"
	rule.publish()
	tl.at("20m1s").call(controlPlane(), "ec2", "AuthorizeSecurityGroupIngress",
		object{"groupId": group, "ipPermissions": object{"items": []object{
			{
				"ipProtocol": "tcp", "fromPort": 22, "toPort": 22,
				"ipRanges": object{"items": []object{{"cidrIp": "10.0.0.0/8"}}},
			},
		}}}, nil)
	rule.Ready.Status = "True"
	tl.at("20m3s")
	rule.shows("securityGroupRuleId", "sgr-0fedcba9876543210")
	sg.shows("ingress", ingress("0.0.0.0/0", "10.0.0.0/8"))
	tl.at("2h").want(
		"SecurityGroupRule ingress[tcp 22 0.0.0.0/0] unenforced from 15m0s..15m1s to open by oncall",
		"SecurityGroupRule ingress[tcp 22 10.0.0.0/8] reverted from 15m0s..15m1s to 20m1s..20m2s by oncall",
	)

	tl.at("3h").call(oncall(), "ec2", "RevokeSecurityGroupIngress",
		object{"groupId": group, "securityGroupRuleIds": object{"items": []object{{"securityGroupRuleId": id}}}}, nil)
	tl.at("3h5m")
	sg.shows("ingress", ingress("10.0.0.0/8"))
	tl.want(
		"SecurityGroupRule ingress[tcp 22 0.0.0.0/0] undone from 15m0s..15m1s to 3h0m0s..3h0m1s by oncall",
		"SecurityGroupRule ingress[tcp 22 10.0.0.0/8] reverted from 15m0s..15m1s to 20m1s..20m2s by oncall",
	)
}

func TestAWriteWithNoEntryIsAnIncidentFromCloudTrailAlone(t *testing.T) {
	tl := newTimeline(t)
	stream := tl.ready(managed("kinesis.aws.upbound.io/v1beta2", "Stream", "clicks"),
		object{"region": region, "name": "clicks", "retentionPeriod": 48},
		object{"arn": "arn:aws:kinesis:" + region + ":" + account + ":stream/clicks"})
	tl.at("5m").call(oncall(), "kinesis", "MergeShards", object{"streamName": "clicks", "shardToMerge": "shardId-1"},
		nil)
	tl.at("25m").want("Stream (Shards) pending from 5m0s..5m1s to open by oncall")
	tl.at("25m1s").want("Stream (Shards) unenforced from 5m0s..5m1s to open by oncall")

	// Another takes its field and its end from the drift that Kubernetes shows.
	tl.at("55m").call(oncall(), "kinesis", "DecreaseStreamRetentionPeriod",
		object{"streamName": "clicks", "retentionPeriodHours": 24}, nil)
	tl.at("1h")
	stream.updated("e", 1)
	stream.shows("retentionPeriod", 24)
	tl.at("1h0m30s")
	stream.shows("retentionPeriod", 48)
	tl.want("Stream (Shards) unenforced from 5m0s..5m1s to open by oncall",
		"Stream retentionPeriod reverted from 55m0s..55m1s to 59m40s..1h0m30s by oncall")
}

func TestAResourceWithItsOwnPollIsPendingForThatLong(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	queue.PollSeconds = 86400
	queue.publish()
	tl.at("4h").setTimeout(oncall(), "5")
	tl.at("23h59m").want("Queue visibilityTimeoutSeconds pending from 4h0m0s..4h0m1s to open by oncall")
	tl.at("24h")
	queue.updated("e", 1)
	queue.shows("visibilityTimeoutSeconds", 5)
	tl.at("24h0m1s").setTimeout(controlPlane(), "60")
	tl.at("24h0m3s")
	queue.shows("visibilityTimeoutSeconds", 60)
	tl.want("Queue visibilityTimeoutSeconds reverted from 4h0m0s..4h0m1s to 24h0m1s..24h0m2s by oncall")
}

func TestEventCountsNeitherLoseNorDoubleARevert(t *testing.T) {
	tl := newTimeline(t)
	role := tl.role()
	reverts := func(want int) {
		t.Helper()
		if got := tl.report().Incidents; len(got) != want {
			t.Fatalf("at %s: want %d incidents, got\n%s", tl.now.Sub(origin()), want, strings.Join(briefs(got), "\n"))
		}
	}
	tl.at("1h")
	role.updated("first", 1)
	reverts(1)
	tl.at("1h1m")
	role.updated("first", 1) // listed again
	reverts(1)
	tl.at("5h")
	role.updated("first", 4) // two Events were dropped
	reverts(4)
	tl.at("30h")
	role.updated("first", 5) // expired, and back with its count
	reverts(5)
	tl.at("32h")
	role.updated("after-restart", 1)
	reverts(6)

	// CloudTrail dates a revert whose Event was dropped, which is then not counted again.
	trust := func(actor drift.Actor, document string) {
		tl.call(actor, "iam", "UpdateAssumeRolePolicy", object{"roleName": "app", "policyDocument": document}, nil)
	}
	tl.at("33h")
	trust(oncall(), `{"Statement":[{"Effect":"Allow","Principal":"*"}]}`)
	tl.at("33h5m")
	trust(controlPlane(), `{"Statement":[]}`)
	tl.at("40h")
	role.updated("after-restart", 3)
	reverts(8)
}

func TestALoopOfDaysIsOneFindingAndHidesNoChange(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	s := &service{rules: tl.rules, id: queue.Resource.ID()}
	s.take(tl.evidence)
	// The provider updates twice a second. Its Events are held to one in five
	// minutes, and only the calls of the two seconds after each are played.
	var early int
	for round := 1; round <= 2*24*12; round++ {
		tl.evidence, tl.now = nil, origin().Add(time.Hour+time.Duration(round)*5*time.Minute)
		queue.updated("e", 600*round)
		for i := range 4 {
			tl.now = tl.now.Add(500 * time.Millisecond)
			if round == 300 && i == 1 {
				tl.setTimeout(oncall(), "5")
			}
			tl.setTimeout(controlPlane(), "60")
		}
		s.take(append(tl.evidence, watchedFor(origin(), tl.now)))
		if round == 24 {
			early = s.largest
		}
	}
	want := []string{"Queue visibilityTimeoutSeconds reverted from 26h0m1s..26h0m2s to 26h0m1s..26h0m3s by oncall"}
	if diff := cmp.Diff(want, briefs(s.standing())); diff != "" {
		t.Errorf("incidents (-want +got):\n%s", diff)
	}
	if loop := s.last.Loop; loop == nil || loop.Updates < 600*570 {
		t.Errorf("loop = %+v, want one of some 345,000 updates", loop)
	}
	if s.revisions > 4 || s.largest > 2*early || s.resumed < 560 {
		t.Errorf("%d revisions and %d resumptions; work grew from %d to %d", s.revisions, s.resumed, early, s.largest)
	}
}

func TestThreeUpdatesInARowAreALoopAndTwoAreDrift(t *testing.T) {
	tl := newTimeline(t)
	role := tl.role()
	for i, at := range []string{"1h", "1h10m", "3h", "3h10m", "3h20m"} {
		tl.at(at)
		role.updated("e", i+1)
	}
	tl.want("Role (unknown) reverted from 48m40s..1h0m0s to 59m0s..1h0m0s by awaited",
		"Role (unknown) reverted from 59m0s..1h10m0s to 1h9m0s..1h10m0s by awaited")
	if loops := tl.report().Loops; len(loops) != 1 || loops[0].Updates != 3 {
		t.Errorf("loops = %+v, want one of 3 updates", loops)
	}
}

func TestCloudTrailClosesATagThatStaysInAtProvider(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("5m").call(oncall(), "sqs", "TagQueue", object{"queueUrl": queueURL, "tags": object{"debug": "yes"}}, nil)
	tl.at("10m")
	queue.updated("e", 1)
	queue.shows("tags", object{"team": "shop", "debug": "yes"})
	tl.at("10m1s").call(controlPlane(), "sqs", "UntagQueue", object{"queueUrl": queueURL, "tagKeys": []string{"debug"}},
		nil)
	tl.at("9h").want("Queue tags[debug] reverted from 5m0s..5m1s to 10m1s..10m2s by oncall")
}

func TestAFieldOnlyInInitProviderIsLeftToOthers(t *testing.T) {
	tl := newTimeline(t)
	group := tl.ready(managed("autoscaling.aws.upbound.io/v1beta3", "AutoscalingGroup", "web"),
		object{"region": region, "maxSize": 10}, object{"desiredCapacity": 2, "id": "web"})
	group.InitProvider = object{"desiredCapacity": 2}.json()
	group.publish()
	tl.at("5m").call(person("scaler"), "autoscaling", "SetDesiredCapacity",
		object{"autoScalingGroupName": "web", "desiredCapacity": 5, "honorCooldown": true}, nil)
	tl.at("10m")
	group.shows("desiredCapacity", 5)
	tl.want()
	tl.at("15m").call(oncall(), "autoscaling", "UpdateAutoScalingGroup",
		object{"autoScalingGroupName": "web", "desiredCapacity": 6, "maxSize": 50}, nil)
	tl.want("AutoscalingGroup maxSize pending from 15m0s..15m1s to open by oncall")
}

func TestTheCollectorIsDownAcrossAChangeAndItsRevert(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("1h").down("5h")
	queue.Listed = true
	queue.publish()
	tl.at("2h10m2s")
	tl.add(drift.Event{
		Resource: queue.Resource, Name: "e", Reason: drift.ReasonUpdated, Count: 1, Listed: true,
	}.Evidence(tl.now, drift.ChannelWatch))
	tl.at("6h").want("Queue (unknown) reverted from 48m40s..2h10m2s to 2h9m42s..5h0m0s by awaited")

	tl.at("2h").setTimeout(oncall(), "5")
	tl.at("2h10m1s").setTimeout(controlPlane(), "60")
	tl.at("6h").want("Queue visibilityTimeoutSeconds reverted from 2h0m0s..2h0m1s to 2h10m1s..2h10m2s by oncall")
}

func TestAnEventThatIsListedAgainChangesNothing(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("30m")
	queue.updated("e", 1)
	const line = "Queue (unknown) pending from 18m40s..30m0s to open by awaited"
	tl.at("31m").want(line)

	// The provider's clock is behind.
	tl.at("29m57s")
	tl.add(drift.Event{
		Resource: queue.Resource, Name: "e", Reason: drift.ReasonUpdated, Count: 1, Listed: true,
	}.Evidence(tl.now, drift.ChannelWatch))
	tl.at("31m").want(line)
}

func TestUnwatchedTimeDoesNotUseUpThePatience(t *testing.T) {
	tl := newTimeline(t)
	tl.queue()
	tl.at("55m").setTimeout(oncall(), "5")
	tl.at("1h").down("5h")
	tl.at("5h15m").want("Queue visibilityTimeoutSeconds pending from 55m0s..55m1s to open by oncall")
	if due := tl.report().Resources[0].Due; !due.Equal(tl.now.Add(time.Second)) {
		t.Errorf("due at %s, want a second from %s", due, tl.now)
	}
	tl.at("5h15m1s").want("Queue visibilityTimeoutSeconds unenforced from 55m0s..55m1s to open by oncall")
}

func TestOtherCloudsDriftInKubernetesAlone(t *testing.T) {
	tl := newTimeline(t)
	azure := tl.ready(managed("storage.azure.upbound.io/v1beta2", "Account", "logs"),
		object{"networkRules": []object{{"defaultAction": "Deny"}}}, object{"quota": 1})
	gcp := tl.ready(managed("storage.gcp.m.upbound.io/v1beta1", "Bucket", "logs"),
		object{"labels": object{"env": "prod"}}, nil)
	tl.at("30m")
	azure.shows("quota", 2)
	azure.shows("networkRules", object{"defaultAction": "Allow"})
	tl.at("31m")
	gcp.shows("labels", object{"env": "prod", "keep": "no"})
	gcp.updated("e", 1)
	tl.at("31m2s")
	gcp.shows("labels", object{"env": "prod"})
	tl.want("Account networkRules.defaultAction pending from 18m40s..30m0s to open by no_trail",
		"Bucket labels[keep] reverted from 19m40s..31m0s to 30m40s..31m2s by no_trail")
}

func TestTwoClustersManageOneResource(t *testing.T) {
	tl := newTimeline(t)
	staging := drift.Actor{
		Name: "staging", Role: "arn:aws:iam::" + account + ":role/crossplane-staging", Channel: drift.ToolCrossplane,
	}
	tl.rules.Planes = map[string]correlate.Plane{"staging": {ProviderPrincipals: []string{"*:role/crossplane-staging"}}}
	other := tl.queue()
	other.Resource.ControlPlane = "staging"
	other.spec["visibilityTimeoutSeconds"], other.status["visibilityTimeoutSeconds"] = 5, 5
	other.publish()
	tl.at("5m").setTimeout(staging, "5")
	tl.at("10m").setTimeout(controlPlane(), "60")
	incidents := tl.want("Queue visibilityTimeoutSeconds reverted from 5m0s..5m1s to 10m0s..10m1s by staging",
		"Queue visibilityTimeoutSeconds pending from 10m0s..10m1s to open by 1")
	if a, b := incidents[0].Resource.ControlPlane, incidents[1].Resource.ControlPlane; a != plane || b != "staging" {
		t.Errorf("control planes = %s and %s, want each the victim of the other", a, b)
	}
}

func TestAResourceMadeAgainUnderItsNameIsAnother(t *testing.T) {
	tl := newTimeline(t)
	old := tl.queue()
	tl.at("5m").setTimeout(oncall(), "5")
	old.Deleting = tl.at("6m").now
	old.publish()
	tl.at("6m1s").call(controlPlane(), "sqs", "DeleteQueue", object{"queueUrl": queueURL}, nil)
	old.Gone = true
	tl.at("6m3s")
	old.publish()
	tl.at("30m").setTimeout(oncall(), "7") // on a queue that nobody manages

	tl.at("1h")
	anew := tl.queue()
	tl.evidence, anew.Resource.UID = tl.evidence[:len(tl.evidence)-1], "second"
	anew.publish()
	tl.at("1h5m").setTimeout(oncall(), "9")
	incidents := tl.want("Queue visibilityTimeoutSeconds removed from 5m0s..5m1s to 6m1s..6m2s by oncall",
		"Queue visibilityTimeoutSeconds pending from 1h5m0s..1h5m1s to open by oncall")
	if uid := incidents[1].Resource.UID; uid != "second" {
		t.Errorf("the second incident is of %s", uid)
	}
}

func TestAnOrphanStaysExposed(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("5m").setTimeout(oncall(), "5")
	queue.Orphan, queue.Gone, queue.Deleting = true, true, tl.at("6m").now
	queue.publish()
	tl.want("Queue visibilityTimeoutSeconds unenforced from 5m0s..5m1s to open by oncall")
}

func TestAnEditAroundGitIsFlagged(t *testing.T) {
	for manager, flagged := range map[string]bool{
		"kubectl-edit": true, "argocd-controller": false, "apiextensions.crossplane.io/composed/1f": false,
	} {
		t.Run(manager, func(t *testing.T) {
			tl := newTimeline(t)
			queue := tl.queue()
			tl.at("5m").setTimeout(oncall(), "5")
			tl.at("6m")
			queue.edit(manager, "visibilityTimeoutSeconds", 5)
			edits := tl.want("Queue visibilityTimeoutSeconds adopted from 5m0s..5m1s to 5m59s..6m0s by oncall")[0].Edits
			if len(edits) != 1 || edits[0].Manager != manager || edits[0].Flagged != flagged {
				t.Errorf("edits = %+v, want one by %s with flagged=%v", edits, manager, flagged)
			}
		})
	}
}

func TestAPauseIsRecordedAndWidensTheStart(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("1h")
	queue.Paused, queue.Writers = true, []drift.Writer{
		{Manager: "kubectl-annotate", Time: tl.now, Fields: []string{drift.FieldPaused}},
	}
	queue.publish()
	tl.at("5h")
	queue.Paused, queue.Writers = false, nil
	queue.publish()
	queue.shows("visibilityTimeoutSeconds", 5)
	tl.want("Queue visibilityTimeoutSeconds pending from 48m40s..5h0m0s to open by awaited")

	tl.at("2h").setTimeout(oncall(), "5")
	edits := tl.at("4h").want("Queue visibilityTimeoutSeconds paused from 2h0m0s..2h0m1s to open by oncall")[0].Edits
	if len(edits) != 1 || edits[0].Field != drift.FieldPaused || edits[0].Manager != "kubectl-annotate" ||
		!edits[0].Flagged {
		t.Errorf("edits = %+v, want the flagged pause", edits)
	}
}

func TestLateInitializationKeepsAChangeUntilGitSaysOtherwise(t *testing.T) {
	tl := newTimeline(t)
	db := tl.database()
	public := func(actor drift.Actor, value bool) {
		tl.call(actor, "rds", "ModifyDBInstance",
			object{"dBInstanceIdentifier": "ledger", "publiclyAccessible": value, "applyImmediately": true}, nil)
	}
	tl.at("15m")
	public(oncall(), true)
	tl.want("Instance publiclyAccessible unenforced from 15m0s..15m1s to open by oncall")
	tl.at("20m")
	db.edit("provider", "publiclyAccessible", true)
	db.updated("e", 1)
	public(controlPlane(), false)
	tl.at("20m2s")
	db.updated("e", 2)
	public(controlPlane(), true)
	db.shows("publiclyAccessible", true)
	tl.at("2h").want("Instance publiclyAccessible absorbed from 15m0s..15m1s to open by oncall")

	db.edit("argocd-controller", "publiclyAccessible", false)
	tl.at("2h0m1s")
	public(controlPlane(), false)
	tl.want("Instance publiclyAccessible reverted from 15m0s..15m1s to 2h0m1s..2h0m2s by oncall")
}

func TestARevertThatAWSPutsOffEndsWhenItIsSeen(t *testing.T) {
	tl := newTimeline(t)
	db := tl.database()
	tl.at("5m").call(oncall(), "rds", "ModifyDBInstance",
		object{"dBInstanceIdentifier": "LEDGER", "backupRetentionPeriod": 0}, nil)
	tl.at("10m")
	db.updated("e", 1)
	db.shows("backupRetentionPeriod", 0)
	tl.call(controlPlane(), "rds", "ModifyDBInstance", object{
		"dBInstanceIdentifier": "ledger", "backupRetentionPeriod": 7,
	}, object{"pendingModifiedValues": object{"backupRetentionPeriod": 7}})
	tl.at("50h").want("Instance backupRetentionPeriod pending from 5m0s..5m1s to open by oncall")
	db.shows("backupRetentionPeriod", 7)
	tl.want("Instance backupRetentionPeriod reverted from 5m0s..5m1s to 49h48m40s..50h0m0s by oncall")
}

func TestDriftAtFirstSightReachesBackUnlessCloudTrailDatesIt(t *testing.T) {
	tl := newTimeline(t)
	tl.since = tl.at("9h").now
	queue := tl.queue()
	tl.evidence, queue.Created, queue.Generation, queue.Listed = nil, origin(), 2, true
	queue.Writers = []drift.Writer{
		{Manager: "argocd-controller", Time: origin().Add(2 * time.Hour), Fields: []string{"forProvider.tags.team"}},
	}
	queue.shows("visibilityTimeoutSeconds", 5)
	tl.want("Queue visibilityTimeoutSeconds pending from 0s..9h0m0s to open by awaited")

	tl.at("8h55m").setTimeout(oncall(), "5")
	tl.at("9h").want("Queue visibilityTimeoutSeconds pending from 8h55m0s..8h55m1s to open by oncall")
}

func TestNoCallIsNotTheSameAsNotRead(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("1h")
	queue.shows("visibilityTimeoutSeconds", 5)
	read := func(from string) {
		scope := drift.Scope{Source: drift.SourceCloudTrail, Account: account, Region: region}
		since := tl.at(from).now
		tl.add(drift.Coverage{Scope: scope, Span: drift.Span{From: since, Until: tl.at("1h5m").now}}.Evidence(
			drift.ChannelLookup))
	}
	read("55m")
	tl.want("Queue visibilityTimeoutSeconds pending from 48m40s..1h0m0s to open by awaited")
	read("0s")
	tl.want("Queue visibilityTimeoutSeconds pending from 48m40s..1h0m0s to open by no_call")
}

func TestASecretThatIsSetIsAlwaysAChange(t *testing.T) {
	tl := newTimeline(t)
	tl.database()
	tl.at("5m").call(oncall(), "rds", "ModifyDBInstance",
		object{"dBInstanceIdentifier": "ledger", "masterUserPassword": drift.Redacted}, nil)
	if got := tl.report().Incidents; len(got) != 1 || !got[0].Fields[0].DesiredUnknown ||
		!strings.Contains(string(got[0].Fields[0].Observed), drift.Redacted) {
		t.Errorf("incidents = %+v, want one with a redacted value", got)
	}
}

func TestLateEvidenceMergesSplitsAndWithdraws(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	s := &service{rules: tl.rules, id: queue.Resource.ID()}
	step := func() []drift.Incident {
		s.take(append(tl.evidence, watchedFor(origin(), tl.now)))
		tl.evidence = nil
		return s.standing()
	}
	tl.at("2m").setTimeout(oncall(), "5")
	tl.at("3m").call(person("dev"), "sqs", "TagQueue", object{"queueUrl": queueURL, "tags": object{"team": "x"}}, nil)
	apart := step()
	tl.at("10m").setTimeout(controlPlane(), "60")
	tl.call(controlPlane(), "sqs", "TagQueue", object{"queueUrl": queueURL, "tags": object{"team": "shop"}}, nil)
	merged := step()
	if len(apart) != 2 || len(merged) != 1 || merged[0].Actor.Name != "oncall" || len(merged[0].FormerIDs) != 1 ||
		s.stored[merged[0].FormerIDs[0]].SupersededBy != merged[0].ID {
		t.Fatalf("two changes and one revert gave\n%v\nand then\n%+v", briefs(apart), merged)
	}

	tl.at("4m").call(person("dev"), "sqs", "TagQueue", object{"queueUrl": queueURL, "tags": object{"team": "shop"}},
		nil)
	if split := step(); len(split) != 2 || slices.ContainsFunc(split,
		func(i drift.Incident) bool { return len(i.FormerIDs) > 0 }) || !s.stored[merged[0].FormerIDs[0]].Stands() {
		t.Fatalf("a late undo gave %+v, want both IDs back", split)
	}

	tl.at("1h").setTimeout(oncall(), "90")
	step()
	tl.at("59m")
	queue.edit("argocd-controller", "visibilityTimeoutSeconds", 90)
	if standing := step(); len(standing) != 2 || len(s.stored) != 3 {
		t.Errorf("a write of what the spec said by then left %v of %d, want it withdrawn and kept",
			briefs(standing), len(s.stored))
	}
}
