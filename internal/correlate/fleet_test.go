package correlate_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func program(name string) drift.Actor {
	actor := person(name)
	actor.Channel = drift.ToolAPI
	return actor
}

func (tl *timeline) scalingGroup(spec object) *live {
	spec["region"], spec["name"], spec["maxSize"] = region, "web", 9
	return tl.ready(managed("autoscaling.aws.upbound.io/v1beta1", "AutoscalingGroup", "web"), spec,
		object{"desiredCapacity": 2})
}

func (tl *timeline) scale(actor drift.Actor, capacity int) {
	tl.call(actor, "autoscaling", "SetDesiredCapacity",
		object{"autoScalingGroupName": "web", "desiredCapacity": capacity}, nil)
}

func TestAutomationIsDriftOnlyWhereTheSettingIsDeclared(t *testing.T) {
	t.Run("undeclared", func(t *testing.T) {
		tl := newTimeline(t)
		group := tl.scalingGroup(object{})
		tl.at("15m").scale(program("autoscaler"), 3)
		tl.at("20m")
		group.shows("desiredCapacity", 3)
		tl.at("1h").want()

		tl.scale(oncall(), 9)
		tl.at("1h5m").want("AutoscalingGroup desiredCapacity unenforced from 1h0m0s..1h0m1s to open by oncall")
		tl.scale(program("autoscaler"), 4)
		tl.at("2h").want("AutoscalingGroup desiredCapacity undone from 1h0m0s..1h0m1s to 1h5m0s..1h5m1s by oncall")
	})
	t.Run("declared", func(t *testing.T) {
		tl := newTimeline(t)
		tl.scalingGroup(object{"desiredCapacity": 2})
		tl.at("15m").scale(program("autoscaler"), 3)
		tl.at("16m").want("AutoscalingGroup desiredCapacity pending from 15m0s..15m1s to open by autoscaler")
	})
}

func TestWhatAFormSendsBesideIsDriftOnlyIfTheStatusShowsIt(t *testing.T) {
	const reverted = "Instance backupRetentionPeriod reverted from 15m0s..15m1s to 20m1s..20m2s by oncall"
	play := func(t *testing.T, atThePoll func(*live)) *timeline {
		tl := newTimeline(t)
		db := tl.database()
		modify := func(actor drift.Actor, request object) {
			request["dBInstanceIdentifier"] = "ledger"
			tl.call(actor, "rds", "ModifyDBInstance", request, nil)
		}
		tl.at("15m")
		modify(oncall(), object{"backupRetentionPeriod": 1, "maxAllocatedStorage": 1000})
		tl.at("20m")
		atThePoll(db)
		db.updated("e", 1)
		db.shows("backupRetentionPeriod", 1)
		tl.at("20m1s")
		modify(controlPlane(), object{"backupRetentionPeriod": 7})
		tl.at("20m3s")
		db.shows("backupRetentionPeriod", 7)
		return tl.at("2h")
	}
	t.Run("not shown", func(t *testing.T) { play(t, func(*live) {}).want(reverted) })
	t.Run("shown", func(t *testing.T) {
		play(t, func(db *live) { db.status["maxAllocatedStorage"] = 1000 }).want(
			reverted, "Instance maxAllocatedStorage unenforced from 15m0s..15m1s to open by oncall")
	})
}

func TestACallWithoutAnEntryIsAbsorbedUnderItsFieldsName(t *testing.T) {
	tl := newTimeline(t)
	stream := tl.ready(managed("kinesis.aws.upbound.io/v1beta2", "Stream", "clicks"),
		object{"region": region, "name": "clicks"}, object{"arn": streamARN})
	tl.at("15m").call(oncall(), "kinesis", "UpdateStreamDepth", object{"streamName": "clicks", "hours": 3}, nil)
	tl.at("20m")
	stream.edit("provider", "depth", 3)
	stream.shows("depth", 3)
	tl.at("2h").want("Stream depth absorbed from 15m0s..15m1s to open by oncall")
}

func TestARevertLastsUntilTheStatusShowsItApplied(t *testing.T) {
	for name, answer := range map[string]object{
		"with no word of it": nil,
		"in progress":        {"update": object{"status": "InProgress"}},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			group := tl.scalingGroup(object{})
			update := func(actor drift.Actor, size int) {
				tl.call(actor, "autoscaling", "UpdateAutoScalingGroup",
					object{"autoScalingGroupName": "web", "maxSize": size}, answer)
			}
			tl.at("15m")
			update(oncall(), 50)
			tl.at("20m")
			group.updated("e", 1)
			group.shows("maxSize", 50)
			tl.at("20m1s")
			update(controlPlane(), 9)
			tl.at("1h").want("AutoscalingGroup maxSize pending from 15m0s..15m1s to open by oncall")
			tl.at("1h10m")
			group.shows("maxSize", 9)
			end := tl.at("3h").report().Incidents[0].Window.End
			if end == nil || end.Latest.Sub(origin()).String() != "1h10m0s" {
				t.Errorf("the window ends at %v, want it to last until the status", end)
			}
		})
	}
}

func TestARecordThatIsManagedLaterIsAdopted(t *testing.T) {
	tl := newTimeline(t)
	tl.ready(managed("route53.aws.upbound.io/v1beta1", "Zone", "public"), object{"name": "example.com"},
		object{"id": "Z1", "arn": "arn:aws:route53:::hostedzone/Z1"})
	tl.at("5m").call(program("dns"), "route53", "ChangeResourceRecordSets", object{
		"hostedZoneId": "Z1", "changeBatch": object{"changes": []object{{
			"action": "CREATE", "resourceRecordSet": object{"name": "www.example.com.", "type": "A", "tTL": 60},
		}}},
	}, nil)
	tl.at("1h").want("Zone record[www.example.com A] unenforced from 5m0s..5m1s to open by dns")
	tl.ready(managed("route53.aws.upbound.io/v1beta1", "Record", "www"),
		object{"zoneId": "Z1", "name": "www.example.com", "type": "A", "ttl": 60}, nil)
	tl.at("2h").want("Zone record[www.example.com A] adopted from 5m0s..5m1s to 59m59s..1h0m0s by dns")
}

func TestAnEditedRuleIsNotItsGroupsDriftToo(t *testing.T) {
	const id = "sg-0a1b2c3d4e5f60718"
	tl := newTimeline(t)
	https := func(from string) []object {
		return []object{{"protocol": "tcp", "fromPort": 443, "toPort": 443, "cidrBlocks": []string{from}}}
	}
	group := tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroup", "web"), object{"region": region},
		object{"id": id, "ingress": https("10.0.0.0/8")})
	rule := tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroupIngressRule", "https"), object{
		"region": region, "securityGroupId": id, "ipProtocol": "tcp", "fromPort": 443, "toPort": 443,
		"cidrIpv4": "10.0.0.0/8",
	}, nil)
	rule.ExternalName = "sgr-0a1b2c3d4e5f60718"
	tl.at("58m")
	group.shows("ingress", https("0.0.0.0/0"))
	tl.at("1h")
	rule.updated("e", 1)
	rule.shows("cidrIpv4", "0.0.0.0/0")
	tl.at("1h2s")
	rule.shows("cidrIpv4", "10.0.0.0/8")
	tl.at("1h8m")
	group.shows("ingress", https("10.0.0.0/8"))
	tl.at("2h").want(
		"SecurityGroupIngressRule ingress[tcp 443 10.0.0.0/8] reverted from 48m40s..1h0m0s to 59m40s..1h0m2s " +
			"by awaited")
}

func TestOnlyTheRuleThatLetsALoadBalancerInIsRoutine(t *testing.T) {
	const id = "sg-0a1b2c3d4e5f60718"
	tl := newTimeline(t)
	tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroup", "nodes"), object{"region": region},
		object{"id": id})
	allow := func(source string, from object) {
		from["description"] = "elbv2.k8s.aws/targetGroupBinding=shared"
		tl.call(program("balancer"), "ec2", "AuthorizeSecurityGroupIngress", object{
			"groupId":       id,
			"ipPermissions": []object{{"ipProtocol": "tcp", "fromPort": 80, "toPort": 80, source: []object{from}}},
		}, nil)
	}
	tl.at("5m")
	allow("groups", object{"groupId": "sg-0a1b2c3d4e5f60719"})
	tl.at("6m")
	allow("ipRanges", object{"cidrIp": "0.0.0.0/0"})
	tl.at("1h").want("SecurityGroup ingress[tcp 80 0.0.0.0/0] unenforced from 6m0s..6m1s to open by balancer")
}

func TestARevertInProgressLastsAlthoughTheStatusMissedTheDrift(t *testing.T) {
	tl := newTimeline(t)
	group := tl.scalingGroup(object{})
	update := func(actor drift.Actor, size int) {
		tl.call(actor, "autoscaling", "UpdateAutoScalingGroup", object{"autoScalingGroupName": "web", "maxSize": size},
			object{"update": object{"status": "InProgress"}})
	}
	tl.at("15m")
	group.edit("argocd-controller", "maxSize", 20)
	group.updated("e", 1)
	tl.at("15m5s")
	update(oncall(), 50)
	tl.at("15m7s")
	update(controlPlane(), 20)
	tl.at("18m")
	group.shows("maxSize", 20)
	tl.at("2h").want("AutoscalingGroup maxSize reverted from 15m5s..15m6s to 15m7s..18m0s by oncall")
}
