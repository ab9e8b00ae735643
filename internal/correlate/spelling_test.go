package correlate_test

import "testing"

func TestAnotherSpellingIsNoDriftAndHidesNone(t *testing.T) {
	const (
		network = "https://www.googleapis.com/compute/v1/projects/shop/global/networks/main"
		key     = "arn:aws:kms:eu-west-1:111122223333:key/"
	)
	for name, c := range map[string]struct{ field, declared, shown, respelled, drifted string }{
		"a display name": {"location", "East US", "eastus", "EastUS", "westeurope"},
		"a version":      {"engineVersion", "15", "15.4", "15.5", "16.1"},
		"a duration":     {"retention", "1h", "3600s", "PT1H", "60s"},
		"a self link": {
			"network", "main", network, "projects/shop/global/networks/main", "projects/other/global/networks/main",
		},
		"an alias": {"key", "alias/shop", key + "k1", key + "k1", key + "k2"},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			thing := tl.ready(managed("compute.gcp.upbound.io/v1beta1", "Thing", "a"),
				object{c.field: c.declared}, object{c.field: c.shown})
			tl.at("20m")
			thing.shows(c.field, c.respelled)
			tl.at("1h").want()

			thing.shows(c.field, c.drifted)
			thing.updated("a.1", 1)
			tl.at("1h2s")
			thing.shows(c.field, c.shown)
			tl.at("2h").want("Thing " + c.field + " reverted from 48m40s..1h0m0s to 59m40s..1h0m2s by no_trail")
		})
	}
}

func TestDriftAtFirstSightIsNotTakenForASpelling(t *testing.T) {
	tl := newTimeline(t)
	tl.ready(managed("compute.gcp.upbound.io/v1beta1", "Thing", "a"),
		object{"threshold": 1, "tags": object{"stage": "prod"}},
		object{"threshold": 1.5, "tags": object{"stage": "Prod"}})
	tl.at("1h").want("Thing tags[stage],threshold unenforced from 0s..0s to open by no_trail")
}

func TestAMemberThatIsAddedAndRemovedInOneSecondEndsWithTheNextPoll(t *testing.T) {
	for want, shown := range map[string][]object{
		"undone from 15m0s..15m1s to 15m0s..15m1s": {},
		"unenforced from 15m0s..15m1s to open": {
			{"protocol": "tcp", "fromPort": 22, "toPort": 22, "cidrBlocks": []string{"0.0.0.0/0"}},
		},
	} {
		t.Run(want, func(t *testing.T) {
			const id = "sg-0a1b2c3d4e5f60718"
			tl := newTimeline(t)
			group := tl.ready(managed("ec2.aws.upbound.io/v1beta1", "SecurityGroup", "db"), object{"region": region},
				object{"id": id, "ingress": []object{}})
			for _, name := range []string{"AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress"} {
				tl.at("15m").call(oncall(), "ec2", name, object{
					"groupId": id, "ipProtocol": "tcp", "fromPort": 22, "toPort": 22, "cidrIp": "0.0.0.0/0",
				}, nil)
			}
			tl.at("20m")
			group.shows("ingress", shown)
			tl.at("1h").want("SecurityGroup ingress[tcp 22 0.0.0.0/0] " + want + " by oncall")
		})
	}
}

func TestTheStatusGivesTheValueThatTheCloudMaskedInACall(t *testing.T) {
	tl := newTimeline(t)
	parameter := tl.ready(managed("ssm.aws.upbound.io/v1beta1", "Parameter", "mode"),
		object{"region": region, "insecureValue": "live", "type": "String"}, object{"id": "/shop/mode"})
	tl.at("1h").call(oncall(), "ssm", "PutParameter",
		object{"name": "/shop/mode", "value": "HIDDEN_DUE_TO_SECURITY_REASONS", "overwrite": true}, nil)
	tl.at("1h2s")
	parameter.shows("insecureValue", "debug")

	incidents := tl.at("1h1m").want("Parameter insecureValue pending from 1h0m0s..1h0m1s to open by oncall")
	if got := incidents[0].Fields[0].Observed; got != `"debug"` {
		t.Errorf("observed %s, want what the status shows", got)
	}
}
