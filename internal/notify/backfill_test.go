package notify

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func backfill(parts ...[]drift.Evidence) []drift.Evidence {
	evidence := slices.Concat(parts...)
	for i := range evidence {
		evidence[i].Origin.Backfill = true
	}
	return evidence
}

// edited changes an observation, and so its ID.
func edited(seen []drift.Evidence, edit func(*drift.Observation)) []drift.Evidence {
	o := *seen[0].Observation
	edit(&o)
	return []drift.Evidence{o.Evidence(seen[0].Time, drift.ChannelWatch)}
}

// Each bucket was opened and reverted long ago, and opened again. The watch begins later.
func (r *rig) backfilled(t *testing.T) {
	hook := r.receiver("hook", `resource.name.startsWith("past-")`)
	r.start(hook.Webhook)
	past := func(name string) []drift.Evidence {
		b := named(name)
		return backfill(b.Opened(time.Hour), b.Closed(time.Hour+time.Minute), b.Opened(2*time.Hour))
	}
	heartbeat := pipelinetest.Watched("prod", r.soon, r.soon+time.Minute)

	// The watch shows the drift, and the backfill then dates it.
	r.take(named("past-dated").Seen(r.soon, false), heartbeat)
	r.take(past("past-dated"))

	// Only the backfill finds it, since the pause keeps the status from showing it.
	r.take(edited(named("past-paused").Seen(r.soon, true), func(o *drift.Observation) { o.Paused = true }))
	r.take(past("past-paused"))

	// An import finds it, and a watch shows it later, more than once.
	r.take(imported(named("past-imported").Seen(r.soon, false)), past("past-imported"))
	r.take(imported(named("past-unwatched").Seen(r.soon, false)), past("past-unwatched"))
	r.take(named("past-imported").Seen(r.soon+time.Minute, false))
	r.take(named("past-imported").Seen(r.soon+2*time.Minute, false))

	// All of this one's windows are closed.
	r.take(named("past-closed").Seen(r.soon, true))
	r.take(past("past-closed"), backfill(named("past-closed").Closed(3*time.Hour)))

	r.take(r.opened("past-last"))
	r.hears(hook, "found past-dated", "found past-paused", "found past-imported", "found past-last")

	// The alerts count those that are not historical, from when they were found.
	var alerting []string
	always := drift.Span{From: pipelinetest.At(0), Until: time.Now()}
	expect.OK(t, r.Store.EachRecent(t.Context(), always, func(in store.IncidentSummary) error {
		_, name, ours := strings.Cut(in.Resource, "uid-past-")
		if ours && !in.Historical && in.Found != nil {
			alerting = append(alerting, name)
		}
		return nil
	}))
	slices.Sort(alerting)
	expect.Alike(t, "incidents that raise alerts", []string{"dated", "imported", "last", "paused"}, alerting)
}
