package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// resourcesAtOnce bounds memory when a batch touches much of a fleet.
const resourcesAtOnce = 5000

// settle correlates all the resources that have been touched.
func (w *writer) settle(ctx context.Context) error {
	reads := make(map[drift.ResourceID][]correlate.Subject, len(w.touched))
	for id := range w.touched {
		reads[id] = w.held[id].Reads
	}
	return w.settleThese(ctx, correlate.ByKin(reads))
}

// settleThese correlates some of them, and moves the ledger's mark if none is left.
func (w *writer) settleThese(ctx context.Context, touched []drift.ResourceID) error {
	for ids := range slices.Chunk(touched, resourcesAtOnce) {
		states, err := w.states(ctx, ids)
		if err != nil {
			return err
		}
		states = slices.DeleteFunc(states, func(state store.State) bool { return len(state.Reads) == 0 })
		for i, state := range states {
			// A former writer may have stored a snapshot since the news was filed.
			if state.Rules != w.fingerprint || w.touched[state.ID].voids(state) {
				states[i].Snapshot = nil
			}
		}
		// The second round is for those whose snapshots turn out to be of no use.
		for len(states) > 0 {
			if states, _, err = w.correlate(ctx, states); err != nil {
				return err
			}
		}
		for _, id := range ids {
			delete(w.touched, id)
		}
	}
	if len(w.touched) > 0 {
		return nil
	}
	w.touched, w.held = touches{}, map[drift.ResourceID]store.State{}
	return w.recordSettled(ctx)
}

// An outcome is what correlating one resource gave.
type outcome struct {
	ok        bool
	state     store.State
	revisions []drift.Incident
	matched   []drift.Evidence
}

// correlate brings resources up to date in a fixed number of round trips. It
// returns those that must start over, and how many revisions it stored.
func (w *writer) correlate(ctx context.Context, states []store.State) (again []store.State, revised int, _ error) {
	if len(states) == 0 {
		return nil, 0, nil
	}
	filed, stored, err := w.load(ctx, states)
	if err != nil {
		return nil, 0, err
	}
	outcomes, err := w.outcomes(ctx, states, filed, stored, w.stamp())
	if err != nil {
		return nil, 0, err
	}

	var next []store.State
	var revisions []drift.Incident
	var matched []drift.Evidence
	for i, state := range states {
		switch o := outcomes[i]; {
		case o.ok:
			w.agenda.remove(state)
			w.agenda.add(o.state)
			next, revisions, matched = append(next, o.state), append(revisions, o.revisions...), append(matched, o.matched...)
		case state.Snapshot == nil:
			return nil, 0, fmt.Errorf("resource %q cannot be correlated from all its evidence", state.ID)
		default:
			state.Snapshot = nil
			again = append(again, state)
		}
	}
	// In the order of their table, so that whoever follows the ledger reads little of it at a time.
	slices.SortStableFunc(revisions, func(a, b drift.Incident) int { return cmp.Compare(a.Resource.ID(), b.Resource.ID()) })
	rows, err := store.Vouch(revisions, ledger.OfRevision)
	if err != nil {
		return nil, 0, err
	}
	if err := w.recordAlong(ctx, store.Records{Revisions: rows}, func() error { return w.Store.Discount(ctx, matched, w.head.Time) }); err != nil {
		return nil, 0, err
	}
	w.announce(ctx, revisions)
	return again, len(revisions), w.setStates(ctx, next)
}

// load returns the evidence and the incidents that the snapshots leave open.
func (w *writer) load(ctx context.Context, states []store.State) (filed map[correlate.Subject][]*drift.Evidence, stored map[drift.ResourceID][]drift.Incident, _ error) {
	since := map[correlate.Subject]time.Time{}
	horizons := make(map[drift.ResourceID]time.Time, len(states))
	for _, state := range states {
		from := cmp.Or(state.Snapshot, &correlate.Snapshot{})
		horizons[state.ID] = from.Horizon
		for _, subject := range state.Reads {
			if known, ok := since[subject]; !ok || from.Time.Before(known) {
				since[subject] = from.Time
			}
		}
	}
	err := together(
		func() (err error) { filed, err = w.Store.Filed(ctx, since); return err },
		func() (err error) { stored, err = w.Store.RecentIncidents(ctx, horizons); return err },
	)
	return filed, stored, err
}

// evidenceOf returns what a resource reads, since its snapshot if it has one.
func evidenceOf(state store.State, filed map[correlate.Subject][]*drift.Evidence) (evidence []drift.Evidence, byID map[string]*drift.Evidence) {
	most := 0
	for _, subject := range state.Reads {
		most += len(filed[subject])
	}
	evidence, byID = make([]drift.Evidence, 0, most), make(map[string]*drift.Evidence, most)
	for _, subject := range state.Reads {
		for _, e := range filed[subject] {
			if byID[e.ID] == nil && (state.Snapshot == nil || !e.Time.Before(state.Snapshot.Time)) {
				byID[e.ID], evidence = e, append(evidence, *e)
			}
		}
	}
	return evidence, byID
}

func (w *writer) outcomes(ctx context.Context, states []store.State, filed map[correlate.Subject][]*drift.Evidence, stored map[drift.ResourceID][]drift.Incident, at time.Time) ([]outcome, error) {
	outcomes := make([]outcome, len(states))
	return outcomes, w.withDeployments(ctx, len(states), func(rules correlate.Rules, i int) {
		outcomes[i] = w.resource(rules, states[i], filed, stored[states[i].ID], at)
	})
}

func (w *writer) resource(rules correlate.Rules, state store.State, filed map[correlate.Subject][]*drift.Evidence, stored []drift.Incident, at time.Time) outcome {
	evidence, byID := evidenceOf(state, filed)
	result, ok := rules.Resource(state.ID, state.Snapshot, evidence, &w.coverage)
	if !ok {
		return outcome{}
	}
	o := outcome{ok: true, revisions: ledger.Revise(stored, result.Incidents, w.head.Horizon, at), state: store.State{
		ID: state.ID, Reads: state.Reads,
		Resource: result.Resource, External: result.External, Managed: result.Managed, Loop: result.Loop,
		Due: result.Due, Awaits: result.Awaits,
		Rules: w.fingerprint, Snapshot: cmp.Or(result.Snapshot, state.Snapshot),
	}}
	for _, id := range result.Matched {
		if call := byID[id]; call != nil {
			o.matched = append(o.matched, *call)
		}
	}
	return o
}
