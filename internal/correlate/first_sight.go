package correlate

import (
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// firstSightRules find what the first status shows and nothing declares, and which of the
// episodes that began in the past a live watch shows to be still open.
type firstSightRules struct {
	// AwaitsParts means that a live watch made the first observation, and so may have
	// listed the resource before the parts that declare its settings.
	AwaitsParts bool

	knowledge `json:"-"`
	past      *lookBack
	status    *statusRules
	coverage  *coverage.Map
}

// takeFirst opens an episode for each addition that no spec, part or call accounts for.
//
// Rule "undeclared at first sight": it may be as old as the resource. What is only
// observed is another's to declare.
func (r *firstSightRules) takeFirst(o observation) {
	onlyObserved := !r.res.status.Creates && !r.res.status.Updates
	if !o.now.Ready.True() || r.res.deleting() || onlyObserved {
		return
	}
	const says = "it was there when the resource was first observed, so it may be as old as the resource"
	for _, key := range slices.Sorted(maps.Keys(r.past.additions)) {
		value := r.res.settings.Observed.Get(key)
		ep := r.episodes.Current(key)
		if ep == nil && !r.accountedFor(key, value) {
			start := episode.Edge(o.Evidence, r.res.Created, o.Time, says)
			ep = r.episodes.begin(o.Evidence, key, r.past.additions[key], value, start)
			r.AwaitsParts = o.Origin.Channel == drift.ChannelWatch
		}
		if ep != nil && ep.Shown.IsZero() {
			r.status.show(o.Evidence, ep, value)
		}
	}
}

func (r *firstSightRules) accountedFor(key catalog.Key, value catalog.Value) bool {
	declared := r.declarations.value(key) != catalog.Unknown || r.res.settings.Left(key) ||
		r.declarations.byPart(key, drift.Span{Until: r.past.until})
	last, written := r.past.history.last(key)
	stale := written && r.past.mayBeNewer(last) && (last.call.byProvider || last.call.Time.Before(r.res.FirstSeen))
	return declared || stale || r.past.history.wrote(key, value)
}

// holdBack drops the additions that a part which is yet to be listed may declare. It
// returns when to look again, or zero if there are none.
func (r *firstSightRules) holdBack(now time.Time) time.Time {
	resource := r.res.Last.Resource
	if !r.AwaitsParts || r.coverage.ServiceWatched(resource, r.res.FirstSeen) {
		return time.Time{}
	}
	held := r.episodes.Where(func(ep *episode.Episode) bool {
		return ep.IsOpen() && !ep.Declared && !ep.HasCall() && ep.Shown.Equal(r.res.FirstSeen)
	})
	r.episodes.Drop(held...)
	switch {
	case len(held) == 0:
		return time.Time{}
	case r.coverage.Now(resource.ControlPlane).Before(r.res.FirstSeen):
		return r.res.FirstSeen
	}
	return now.Add(r.res.timing.Poll)
}

// confirm takes in that a live watch shows the drift of episodes that are still open.
//
// Rule "still open": such an incident is not historical, whatever found it.
func (r *firstSightRules) confirm(o observation) {
	if o.Origin.Historical() || o.now.Gone {
		return
	}
	for _, ep := range r.episodes.Open() {
		if ep.Live || !r.shows(o, ep) {
			continue
		}
		ep.Live = true
		ep.Cite(o.Evidence, "the watch shows "+r.res.kind.Path(ep.Key)+" still drifted")
	}
}

func (r *firstSightRules) shows(o observation, ep *episode.Episode) bool {
	shown := r.res.settings.Observed.Get(ep.Key)
	switch {
	case ep.Key == catalog.Exists:
		return o.now.Missing
	case ep.Key.Satisfies(shown, ep.Value):
		return true
	}
	// A provider that is paused or failing reverts nothing, and its status may not show the drift.
	return ep.Declared && r.res.notPolled()
}
