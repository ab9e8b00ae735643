package correlate_test

import (
	"slices"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// impostor is a person who sends the provider's user agent.
func impostor() drift.Actor {
	actor := person("crossplane")
	actor.Channel = drift.ToolCrossplane
	return actor
}

func TestWhoTheControlPlaneIs(t *testing.T) {
	withPath := controlPlane()
	withPath.Role = "arn:aws:iam::" + account + ":role/platform/crossplane"
	for name, c := range map[string]struct {
		given     []string
		inCluster string
		actor     drift.Actor
		isChange  bool
	}{
		"its role":                         {given: []string{"arn:aws:iam::*:role/cross*"}, actor: controlPlane()},
		"its user agent on another role":   {given: []string{providerRole}, actor: impostor(), isChange: true},
		"a session that is named after it": {given: []string{"*crossplane*"}, actor: impostor(), isChange: true},
		"a session that a pattern asks for": {
			given: []string{"arn:aws:sts::*:assumed-role/admin/crossplane"}, actor: impostor(),
		},
		"its user agent, with nothing given": {actor: impostor(), isChange: true},
		"a role whose name only begins alike": {
			given: []string{"arn:aws:iam::*:role/cross"}, actor: controlPlane(), isChange: true,
		},
		"a role with a path, by its name":   {given: []string{"arn:aws:iam::*:role/cross*"}, actor: withPath},
		"a path that the record leaves out": {given: []string{withPath.Role}, actor: controlPlane()},
		"a role outside the given path": {
			given: []string{"arn:aws:iam::*:role/platform/*"}, actor: oncall(), isChange: true,
		},
		"the role in its ProviderConfig": {inCluster: providerRole, actor: withPath},
		"a wildcard in the cluster":      {inCluster: "arn:aws:iam::*:role/*", actor: oncall(), isChange: true},
		"the cluster's role, against a flag": {
			given: []string{providerRole}, inCluster: oncall().Role, actor: oncall(), isChange: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			tl.rules.ProviderPrincipals = c.given
			tl.configNames(c.inCluster)
			tl.queue()
			tl.at("5m").setTimeout(c.actor, "5")
			if got := tl.report().Incidents; len(got) == 1 != c.isChange {
				t.Errorf("incidents = %v, want a change: %v", briefs(got), c.isChange)
			}
		})
	}
}

func TestNamingOneselfTheProviderHidesNoEarlierChange(t *testing.T) {
	tl := withoutFlags(t)
	tl.configNames(providerRole)
	tl.queue()
	tl.at("5m").setTimeout(oncall(), "5")
	tl.at("10m").configNames(oncall().Role)
	tl.want("Queue visibilityTimeoutSeconds pending from 5m0s..5m1s to open by oncall")
}

func TestThePrincipalIsLearnedFromTheControlPlanesOwnWork(t *testing.T) {
	update := func(callers ...drift.Actor) func(*timeline) {
		return func(tl *timeline) {
			billing, set := tl.otherQueue("billing")
			tl.at("1h")
			billing.edit("argocd-controller", "visibilityTimeoutSeconds", 90)
			billing.updated("billing.1", 1)
			for _, caller := range callers {
				set(caller, "90")
			}
		}
	}
	renamed := controlPlane()
	renamed.Channel = drift.ToolTerraform
	for name, c := range map[string]struct {
		given    []string
		work     func(*timeline)
		reverter drift.Actor
		want     drift.Outcome
	}{
		"from an update of another resource": {
			work: update(controlPlane()), reverter: controlPlane(), want: drift.Reverted,
		},
		"from a creation": {work: func(tl *timeline) {
			_, set := tl.otherQueue("billing")
			tl.evidence[1].Observation.CreateAttempt = tl.now
			set(controlPlane(), "60")
		}, reverter: controlPlane(), want: drift.Reverted},
		"though the given pattern is wrong": {
			given: []string{"arn:aws:iam::*:role/typo"}, work: update(controlPlane()), reverter: controlPlane(),
			want: drift.Reverted,
		},
		"from another ProviderConfig's resource": {work: func(tl *timeline) {
			update(controlPlane())(tl)
			for _, e := range tl.evidence[1:3] {
				e.Observation.ProviderConfig = "other"
			}
		}, reverter: controlPlane(), want: drift.Reverted},
		"under another user agent":    {work: update(renamed), reverter: renamed, want: drift.Reverted},
		"not from a user agent alone": {work: update(), reverter: controlPlane(), want: drift.Undone},
		"not from one of two callers": {
			work: update(impostor(), controlPlane()), reverter: impostor(), want: drift.Undone,
		},
		"not beside the given one": {
			given: []string{providerRole}, work: update(impostor(), controlPlane()), reverter: impostor(),
			want: drift.Undone,
		},
		"not for its role's other use": {work: update(controlPlane()), reverter: renamed, want: drift.Undone},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			tl.rules.ProviderPrincipals = c.given
			tl.queue()
			c.work(tl)
			// No Event goes with this revert, so only the other resource can tell whose it is.
			tl.at("5m").setTimeout(oncall(), "5")
			tl.at("10m").setTimeout(c.reverter, "60")
			if got := tl.at("2h").report().Incidents; len(got) != 1 || got[0].Outcome != c.want {
				t.Errorf("incidents = %v, want one that is %s", briefs(got), c.want)
			}
		})
	}
}

func TestAChangeAtTheMomentOfAnUpdateIsNotTheProviders(t *testing.T) {
	tl := withoutFlags(t)
	queue := tl.queue()
	tl.at("1h").setTimeout(impostor(), "5")
	tl.at("1h1s")
	queue.updated("orders.1", 1)
	tl.at("1h2s").want("Queue visibilityTimeoutSeconds pending from 1h0m0s..1h0m1s to open by crossplane")
}

func TestAnAccountIsTakenFromTheProviderConfigsOtherResources(t *testing.T) {
	for name, c := range map[string]struct {
		config, account string
		isChange        bool
	}{
		"a call in that account":               {"default", account, true},
		"a call in another":                    {"default", "444455556666", false},
		"a resource of another ProviderConfig": {"other", "444455556666", true},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			tl.queue()
			tl.ready(managed("s3.aws.upbound.io/v1beta1", "Bucket", "logs"),
				object{"region": region, "tags": object{"team": "shop"}}, object{"id": "logs"})
			tl.evidence[1].Observation.ProviderConfig = c.config
			tl.at("5m").call(oncall(), "s3", "DeleteBucketTagging", object{"bucketName": "logs"}, nil)
			tl.evidence[2].Call.Account = c.account
			if got := tl.report().Incidents; len(got) == 1 != c.isChange {
				t.Errorf("incidents = %v, want a change: %v", briefs(got), c.isChange)
			}
		})
	}
}

func TestWhoeverCallsDuringAnUpdateIsNotThereforeTheProvider(t *testing.T) {
	script := person("script")
	script.Channel = drift.ToolAPI
	for name, c := range map[string]struct {
		actor      drift.Actor
		attributes object
		confirmed  bool
	}{
		"a script sets what nothing declares":       {script, object{"DelaySeconds": "9"}, false},
		"so does one with the provider's agent":     {impostor(), object{"DelaySeconds": "9"}, false},
		"the given principal is seen to do the job": {impostor(), object{"VisibilityTimeout": "60"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			orders := tl.queue()
			_, setBilling := tl.otherQueue("billing")
			tl.at("1h").call(c.actor, "sqs", "SetQueueAttributes",
				object{"queueUrl": queueURL, "attributes": c.attributes}, nil)
			orders.updated("orders.1", 1)
			if c.confirmed {
				tl.at("2h").setTimeout(controlPlane(), "60")
				orders.updated("orders.1", 2)
			}
			tl.at("3h")
			setBilling(c.actor, "5")
			got := tl.at("3h1m").report().Incidents
			if !slices.ContainsFunc(got, func(in drift.Incident) bool { return in.Resource.Name == "billing" }) {
				t.Errorf("the later change is not among %v", briefs(got))
			}
		})
	}
}

func TestAnAccountIsNotTakenFromAResourceOfAnother(t *testing.T) {
	const other = "444455556666"
	for name, add := range map[string]func(*timeline){
		"a subscription to its topic": func(tl *timeline) {
			const topic = "arn:aws:sns:" + region + ":" + other + ":news"
			tl.ready(managed("sns.aws.upbound.io/v1beta1", "TopicSubscription", "news"),
				object{"region": region, "topicArn": topic}, object{"arn": topic + ":1111"})
		},
		"a queue that was moved here": func(tl *timeline) {
			queue := tl.ready(managed("sqs.aws.upbound.io/v1beta1", "Queue", "moved"),
				object{"region": region}, object{"arn": "arn:aws:sqs:" + region + ":" + other + ":moved"})
			tl.evidence[0].Observation.ProviderConfig = "other"
			tl.at("1m")
			queue.publish()
		},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			add(tl)
			tl.ready(managed("s3.aws.upbound.io/v1beta1", "Bucket", "logs"),
				object{"region": region, "tags": object{"team": "shop"}}, object{"id": "logs"})
			tl.at("5m").call(oncall(), "s3", "DeleteBucketTagging", object{"bucketName": "logs"}, nil)
			tl.want("Bucket tags[team] pending from 5m0s..5m1s to open by oncall")
		})
	}
}
