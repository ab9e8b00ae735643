package pipeline

import (
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// addCoverage takes in a batch's coverage and marks dirty the resources that await it. It
// returns the reports that add anything, joined with those before them, so that
// years of heartbeats are one span.
func (w *writer) addCoverage(batch []drift.Evidence, dirty dirtySet) []drift.Evidence {
	type name struct {
		feed string
		from time.Time
	}
	joined := map[name]drift.Evidence{}
	for _, e := range batch {
		if e.Coverage == nil || w.retracted(e) || e.InFuture(time.Now()) {
			continue
		}
		report := *e.Coverage
		// A report of one instant fills no gap, and still moves the clock.
		w.waits.markWaiting(dirty, report.Scope,
			w.coverage.Add(e).With(drift.Span{From: report.Until, Until: report.Until}))

		feed := ledger.Feed(e)
		if slices.ContainsFunc(w.feeds[feed], func(held drift.Span) bool {
			return !held.From.After(report.From) && !held.Until.Before(report.Until)
		}) {
			continue
		}
		w.feeds[feed] = w.feeds[feed].With(report.Span)
		if i := slices.IndexFunc(w.feeds[feed], report.Overlaps); i >= 0 {
			report.Span = w.feeds[feed][i]
			e.Coverage, e.Time = &report, report.Until
			joined[name{feed, report.From.UTC()}] = e
		}
	}
	return slices.Collect(maps.Values(joined))
}

// A waitIndex holds the periods whose coverage resources are waiting for.
type waitIndex map[drift.Scope]map[drift.ResourceID]drift.Spans

// waits includes the resource's due time: a control plane's clock is the end of
// its coverage, so to wait for a time is to await coverage from then on.
func waits(state store.State) []drift.Wait {
	if state.Due.IsZero() {
		return state.Awaits
	}
	return append(slices.Clip(state.Awaits), drift.Wait{
		Scope: drift.Scope{Source: drift.SourceKubernetes, ControlPlane: state.Resource.ControlPlane},
		Span:  drift.Span{From: state.Due, Until: state.Due.AddDate(1000, 0, 0)},
	})
}

func (a waitIndex) add(state store.State) {
	for _, wait := range waits(state) {
		if a[wait.Scope] == nil {
			a[wait.Scope] = map[drift.ResourceID]drift.Spans{}
		}
		a[wait.Scope][state.ID] = a[wait.Scope][state.ID].With(wait.Span)
	}
}

func (a waitIndex) remove(state store.State) {
	for _, wait := range waits(state) {
		delete(a[wait.Scope], state.ID)
		if len(a[wait.Scope]) == 0 {
			delete(a, wait.Scope)
		}
	}
}

// markWaiting adds the resources that wait for the new coverage of a scope.
func (a waitIndex) markWaiting(dirty dirtySet, scope drift.Scope, added drift.Spans) {
	for awaited, resources := range a {
		if !scope.Overlaps(awaited) {
			continue
		}
		for id, spans := range resources {
			for _, span := range spans {
				if i := slices.IndexFunc(added, span.Overlaps); i >= 0 {
					dirty.add(id, dirtyMark{since: drift.Later(span.From, added[i].From), urgent: true})
				}
			}
		}
	}
}
