package correlate_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// driftedAndReverted returns a queue with one incident, and the two states that show it.
func driftedAndReverted(tl *timeline) (queue *live, states []drift.Evidence) {
	queue = tl.queue()
	tl.at("20m")
	queue.shows("visibilityTimeoutSeconds", 5)
	tl.at("20m1s")
	queue.shows("visibilityTimeoutSeconds", 60)
	return queue, tl.evidence[1:3:3]
}

func TestASecondCollectorsCopiesChangeNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		at     string
		listed bool
		age    time.Duration
	}{
		"a moment behind":              {at: "20m2s"},
		"resumed after a stall":        {at: "25m"},
		"resumed after the snapshot":   {at: "3h"},
		"a watch that was cut off":     {at: "3h", listed: true, age: 170 * time.Minute},
		"a list overtaken by a revert": {at: "20m2s", listed: true, age: 1500 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			queue, states := driftedAndReverted(tl)
			want := briefs(tl.at("4h").report().Incidents)
			expect.Equal(t, "the number of incidents", 1, len(want))
			tl.at(tc.at)
			for _, e := range states {
				again := *e.Observation
				again.Listed, again.AgeMillis = tc.listed, tc.age.Milliseconds()
				tl.add(again.Evidence(tl.now, drift.ChannelWatch))
			}
			tl.at("4h").want(want...)

			var watched coverage.Map
			watched.Add(watchedFor(origin(), tl.now))
			whole, _ := tl.rules.Resource(queue.Resource.ID(), nil, tl.evidence, &watched)
			if tc.at == "3h" {
				resumed, ok := tl.rules.Resource(queue.Resource.ID(), whole.Snapshot, tl.evidence[3:], &watched)
				if !ok || len(resumed.Incidents) > 1 ||
					len(resumed.Incidents) == 1 && brief(resumed.Incidents[0]) != want[0] {
					t.Errorf("from the snapshot (it served: %t): %q", ok, briefs(resumed.Incidents))
				}
			}
		})
	}
}

func TestDriftIsFoundAtVersionsThatARestoreOfEtcdGivesOutAgain(t *testing.T) {
	tl := newTimeline(t)
	queue, _ := driftedAndReverted(tl)
	tl.at("30m").down("35m")
	queue.Version, queue.Listed, queue.AgeMillis = 0, true, 40
	queue.publish()
	queue.AgeMillis = 0
	tl.at("50m")
	queue.shows("visibilityTimeoutSeconds", 5)
	tl.at("50m1s")
	queue.shows("visibilityTimeoutSeconds", 60)
	expect.Equal(t, "the number of incidents", 2, len(tl.at("1h").report().Incidents))
}
