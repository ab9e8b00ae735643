package correlate_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
)

// secondQueue is a namespaced object for the timeline's queue, which first shows some timeout.
func (tl *timeline) secondQueue(declared, shown int) *live {
	resource := managed("sqs.aws.m.upbound.io/v1beta1", "Queue", "second")
	return tl.ready(resource, object{"region": region, timeoutField: declared},
		object{timeoutField: shown, "url": queueURL, "arn": "arn:aws:sqs:" + region + ":" + account + ":orders"})
}

func (l *live) observesOnly() {
	l.Policies = []string{"Observe"}
	l.publish()
}

func (l *live) orphan() {
	l.Orphan, l.Deleting, l.Gone = true, l.tl.now, true
	l.publish()
}

// reverts plays a pass of the provider that finds one timeout and sets another.
func (l *live) reverts(found, set int, at, done string) {
	l.tl.at(at)
	l.shows(timeoutField, found)
	l.updated(l.Resource.Name+at, 1)
	l.tl.at(done)
	l.shows(timeoutField, set)
}

func TestTwoObjectsForOneResource(t *testing.T) {
	for name, c := range map[string]struct {
		play func(tl *timeline, first *live)
		// want holds each incident's object and outcome.
		want []string
	}{
		"one applies its spec, and the other sees that": {func(tl *timeline, first *live) {
			first.observesOnly()
			second := tl.at("1m").secondQueue(60, 60)
			tl.at("30m")
			second.edit("argocd-controller", timeoutField, 120)
			second.reverts(60, 120, "30m", "30m2s")
			tl.at("35m")
			first.shows(timeoutField, 120)
		}, nil},
		"each enforces another value": {func(tl *timeline, first *live) {
			second := tl.at("1m").secondQueue(120, 60)
			second.reverts(60, 120, "1m", "1m2s")
			first.reverts(120, 60, "20m", "20m2s")
			second.reverts(60, 120, "25m", "25m2s")
		}, nil},
		"a call goes to the one that enforces": {func(tl *timeline, first *live) {
			first.observesOnly()
			second := tl.at("1m").secondQueue(60, 60)
			tl.at("30m").setTimeout(oncall(), "5")
			tl.at("32m")
			first.shows(timeoutField, 5)
			second.reverts(5, 60, "35m", "35m2s")
			tl.at("35m1s").setTimeout(controlPlane(), "60")
			tl.at("42m")
			first.shows(timeoutField, 60)
		}, []string{"second reverted"}},
		"a call goes to one of two that enforce": {func(tl *timeline, first *live) {
			tl.at("1m").secondQueue(60, 60)
			tl.at("30m").setTimeout(oncall(), "5")
			first.reverts(5, 60, "35m", "35m2s")
			tl.at("35m1s").setTimeout(controlPlane(), "60")
		}, []string{"second reverted"}},
		"without a call, drift goes to the first that shows it, each time": {func(tl *timeline, first *live) {
			first.observesOnly()
			second := tl.at("1m").secondQueue(60, 60)
			tl.at("32m")
			first.shows(timeoutField, 5)
			second.reverts(5, 60, "35m", "35m2s")
			second.reverts(5, 60, "41m", "41m2s")
			tl.at("42m")
			first.shows(timeoutField, 60)
		}, []string{"orders reverted", "second reverted"}},
		"one that went unseen takes no call": {func(tl *timeline, _ *live) {
			second := tl.at("1m").secondQueue(60, 60)
			tl.at("10m").down("20m")
			tl.add(drift.Observation{Resource: second.Resource, Gone: true, Listed: true}.Evidence(tl.now,
				drift.ChannelWatch))
			tl.at("30m").setTimeout(oncall(), "5")
		}, []string{"orders unenforced"}},
		"one for a queue of the same name elsewhere takes none": {func(tl *timeline, _ *live) {
			tl.at("1m").ready(managed("sqs.aws.m.upbound.io/v1beta1", "Queue", "second"), object{timeoutField: 5},
				object{"arn": "arn:aws:sqs:" + region + ":444455556666:orders"})
			tl.at("30m").setTimeout(oncall(), "5")
		}, []string{"orders unenforced"}},

		"a successor reverts an orphan's drift": {func(tl *timeline, first *live) {
			orphanDrifted(tl, first)
			tl.at("1h").secondQueue(60, 5).reverts(5, 60, "1h", "1h2s")
		}, []string{"orders reverted"}},
		"a successor declares it": {func(tl *timeline, first *live) {
			orphanDrifted(tl, first)
			tl.at("1h").secondQueue(5, 5)
		}, []string{"orders adopted"}},
		"a successor has yet to revert it": {func(tl *timeline, first *live) {
			orphanDrifted(tl, first)
			tl.at("2h55m").secondQueue(60, 5)
		}, []string{"orders pending"}},
		"a successor's status from a backup ends nothing": {func(tl *timeline, first *live) {
			orphanDrifted(tl, first)
			second := tl.at("1h").secondQueue(60, 60)
			tl.evidence, second.Ready.Since = tl.evidence[:len(tl.evidence)-1], origin()
			second.publish()
		}, []string{"orders unenforced"}},
		"later drift is the successor's": {func(tl *timeline, first *live) {
			orphanDrifted(tl, first)
			second := tl.at("1h").secondQueue(60, 5)
			second.reverts(5, 60, "1h", "1h2s")
			second.reverts(5, 60, "2h", "2h2s")
		}, []string{"orders reverted", "second reverted"}},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			first := tl.queue()
			c.play(tl, first)
			incidents := tl.at("3h").report().Incidents
			var got []string
			for _, incident := range incidents {
				got = append(got, incident.Resource.Name+" "+string(incident.Outcome))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Fatalf("(-want +got):\n%s\n%q", diff, briefs(incidents))
			}

			// A snapshot holds the peers too.
			evidence := append(tl.rules.Ordered(tl.evidence), watchedFor(tl.since, tl.now))
			s := &service{rules: tl.rules, id: first.Resource.ID()}
			for _, e := range tl.evidence {
				if e.Coverage != nil {
					evidence = append(evidence, e)
					s.take([]drift.Evidence{e})
				}
			}
			s.take([]drift.Evidence{watchedFor(tl.since, tl.now)})
			for _, e := range evidence {
				s.take([]drift.Evidence{e})
			}
			var want []drift.Incident
			for _, incident := range replay.All(tl.rules, evidence, tl.now).Incidents {
				if incident.Resource.ID() == s.id {
					want = append(want, incident)
				}
			}
			if diff := cmp.Diff(want, s.standing(), sameIncidents()); diff != "" {
				t.Errorf("fact by fact (-at once +got):\n%s", diff)
			}
		})
	}
}

func TestAzureIDsNameOneResourceInAnyLetterCase(t *testing.T) {
	tl := newTimeline(t)
	var objects []*live
	for _, group := range []string{"resourceGroups/Shop", "resourcegroups/shop"} {
		resource := managed("servicebus.azure.upbound.io/v1beta1", "Queue", group)
		id := "/subscriptions/1/" + group + "/queues/orders"
		objects = append(objects, tl.ready(resource, object{timeoutField: 60}, object{"id": id}))
	}
	for _, l := range objects {
		tl.now = tl.now.Add(time.Hour)
		l.shows(timeoutField, 5)
	}
	if got := briefs(tl.at("3h").report().Incidents); len(got) != 1 {
		t.Errorf("incidents = %q, want one", got)
	}
}

func orphanDrifted(tl *timeline, queue *live) {
	queue.observesOnly()
	tl.at("20m")
	queue.shows(timeoutField, 5)
	tl.at("25m")
	queue.orphan()
}
