package correlate_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestAWindowIsRemovedOnlyOnEvidenceOfADeletion(t *testing.T) {
	deleteQueue := func(actor drift.Actor) func(*timeline, *live) {
		return func(tl *timeline, _ *live) { tl.call(actor, "sqs", "DeleteQueue", object{"queueUrl": queueURL}, nil) }
	}
	for name, c := range map[string]struct {
		before func(*timeline, *live)
		want   drift.Outcome
	}{
		"its finalizer is taken off": {func(tl *timeline, queue *live) {
			queue.Deleting = tl.now
			queue.publish()
		}, drift.Unenforced},
		"it goes while nobody watches": {func(_ *timeline, queue *live) { queue.Listed = true }, drift.Unenforced},
		"the provider says that it deletes": {func(tl *timeline, queue *live) {
			queue.Deleting, queue.Ready = tl.now, drift.Condition{Status: "False", Reason: "Deleting"}
			queue.publish()
		}, drift.Removed},
		"an Event says so": {func(tl *timeline, queue *live) {
			tl.add(drift.Event{Resource: queue.Resource, Name: "orders.9", Reason: drift.ReasonDeleted}.Evidence(tl.now,
				drift.ChannelWatch))
		}, drift.Removed},
		"the provider's call shows it": {deleteQueue(controlPlane()), drift.Removed},
		"a person's call shows it":     {deleteQueue(oncall()), drift.Removed},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			queue := tl.queue()
			tl.at("2m").setTimeout(oncall(), "5")
			c.before(tl.at("4m"), queue)
			tl.at("5m")
			queue.Gone = true
			queue.publish()
			if got := tl.at("1h").report().Incidents; len(got) != 1 || got[0].Outcome != c.want {
				t.Errorf("incidents = %v, want one that is %s", briefs(got), c.want)
			}
		})
	}
}

func TestADeletionThatOnlyBeganDoesNotCloseAWindow(t *testing.T) {
	for name, c := range map[string]struct {
		gone          string
		logRead, call bool
		want          drift.Outcome
	}{
		"it is soon over, and no log is read": {gone: "5m", want: drift.Removed},
		"it outlasts a poll":                  {gone: "30m", want: drift.Unenforced},
		"the log has no call":                 {gone: "5m", logRead: true, want: drift.Unenforced},
		"it is slow, and the log has a call":  {gone: "30m", logRead: true, call: true, want: drift.Removed},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			queue := tl.queue()
			tl.at("2m").setTimeout(oncall(), "5")
			queue.Deleting, queue.Ready = tl.at("4m").now, drift.Condition{Status: "False", Reason: "Deleting"}
			queue.publish()
			if c.call {
				tl.at("4m1s").call(controlPlane(), "sqs", "DeleteQueue", object{"queueUrl": queueURL}, nil)
			}
			tl.at(c.gone)
			queue.Gone = true
			queue.publish()
			if c.logRead {
				tl.add(readFor(origin(), tl.at("1h").now))
			}
			if got := tl.at("1h").report().Incidents; len(got) != 1 || got[0].Outcome != c.want {
				t.Errorf("incidents = %v, want one that is %s", briefs(got), c.want)
			}
		})
	}
}
