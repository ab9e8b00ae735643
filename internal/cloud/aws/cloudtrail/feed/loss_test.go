package feed_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail/feed"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestAfterALossWhatTheStoreLacksIsReadAgain(t *testing.T) {
	const day = 24 * time.Hour
	ages := map[string]time.Duration{"before": 9 * day, "held": 7 * day, "after": 2 * day, "unsettled": time.Minute}
	held := drift.Span{From: ago(8 * day).Truncate(time.Hour), Until: ago(3 * day)}
	for name, tc := range map[string]struct {
		channel drift.Channel
		held    []drift.Span
		want    []string
	}{
		"LookupEvents": {
			drift.ChannelLookup, []drift.Span{held}, []string{"before", "after", "unsettled"},
		},
		"LookupEvents with nothing held": {drift.ChannelLookup, nil, []string{"before", "held", "after", "unsettled"}},
		"a trail": {
			drift.ChannelS3, []drift.Span{held}, []string{"before", "after", "unsettled"},
		},
		"a trail with nothing held": {drift.ChannelS3, nil, []string{"before", "held", "after", "unsettled"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for id, age := range ages {
				w.Record(awstest.Event{ID: id, Time: ago(age)})
				w.Deliver(awstest.Log{Delivered: ago(age), Suffix: id}, id)
			}
			opts := feed.Options{Since: ago(10 * day), Trails: []string{trailURL}}
			if tc.channel == drift.ChannelLookup {
				opts.Trails, opts.Lookup = nil, lookups()
			}
			feeds, stop := w.start(opts)
			w.awaitCalls("before", "held", "after", "unsettled")
			w.settle(feeds)
			stop()

			var loss bus.Loss
			scope := drift.Scope{Source: drift.SourceCloudTrail, Account: awstest.Account, Region: awstest.Region}
			for _, span := range tc.held {
				loss.Read = append(loss.Read, bus.Read{Channel: tc.channel, Scope: scope, Span: span})
			}
			run := expect.Must(w.checkpoints.BeginRun(t.Context(), drift.SourceCloudTrail, drift.Binding{}, &loss))
			w.checkpoints, w.evidence = run.Checkpoints, nil
			feeds, _ = w.start(opts)
			w.awaitCalls(tc.want...)
			w.settle(feeds)
			w.wantOnce(tc.want...)

			published := w.published(all)
			for _, id := range tc.want {
				at := slices.IndexFunc(published, func(e drift.Evidence) bool { return e.ID == id })
				made := drift.Span{From: published[at].Time, Until: published[at].Time}
				for _, e := range published[:at] {
					c := e.Coverage
					if c != nil && c.Scope == scope && c.Problem == "" && c.Duration() > 0 && c.Overlaps(made) {
						t.Errorf("%v was reported before the call %q was sent again", c.Span, id)
					}
				}
			}
		})
	}
}
