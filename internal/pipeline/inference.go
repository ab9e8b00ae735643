package pipeline

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// loadInferences reads what the resources show about their providers, and marks dirty
// those that were correlated without it. It does nothing while the writer's
// inferences are known to be the stored ones.
func (w *writer) loadInferences(ctx context.Context) error {
	if w.Rules.Inferred != nil {
		return nil
	}
	shownBy, err := w.Store.Inferences(ctx)
	if err != nil {
		return err
	}
	// A principal that someone added to the table would hide its changes, so only
	// what a sealed state holds is believed.
	states, err := w.storedStates(ctx, slices.Compact(slices.Sorted(maps.Values(shownBy))))
	if err != nil {
		return err
	}
	inferred := &provider.Inferred{}
	for _, state := range states {
		inferred.Add(state.Inferences...)
	}
	lookups, err := w.Store.Lookups(ctx, w.appliedRules())
	if err != nil {
		return err
	}
	upToDate := func(l provider.Lookup) bool { return !inferred.Outdated(l) }
	outdated, err := w.Store.DependentResources(ctx, slices.DeleteFunc(slices.Collect(maps.Keys(lookups)), upToDate),
		w.appliedRules())
	if err != nil {
		return err
	}
	for _, id := range outdated {
		w.dirty.add(id, dirtyMark{})
	}
	w.Rules.Inferred = inferred
	return nil
}

// withInferences returns the outcomes of resources under what they themselves show,
// so that no revision is stored only to be revised at once. It reports whether the
// inferences may have changed for other resources too.
func (w *writer) withInferences(
	states []store.State, derive func([]store.State) ([]outcome, error),
) ([]outcome, bool, error) {
	outcomes, changed := make([]outcome, len(states)), false
	due := make([]int, len(states))
	for i := range due {
		due[i] = i
	}
	for round := 0; round < provider.MaxRounds && len(due) > 0; round++ {
		some := make([]store.State, len(due))
		for j, i := range due {
			some[j] = states[i]
		}
		derived, err := derive(some)
		if err != nil {
			return nil, false, err
		}
		for j, o := range derived {
			outcomes[due[j]] = o
			added := w.Rules.Inferred.Add(o.state.Inferences...)
			changed = changed || added
		}
		due = due[:0]
		for i, o := range outcomes {
			if w.Rules.Inferred.AnyOutdated(o.state.Lookups) {
				due = append(due, i)
			}
		}
	}
	for i, o := range outcomes {
		lost := func(was provider.Inference) bool { return !slices.Contains(o.state.Inferences, was) }
		changed = changed || o.ok && slices.ContainsFunc(states[i].Inferences, lost)
	}
	return outcomes, changed, nil
}

// neededInferences returns, by the resource that showed each last, the inferences on
// which other resources depend from a time on. Retention must not take their evidence.
func (w *writer) neededInferences(
	ctx context.Context, since time.Time,
) (map[drift.ResourceID][]provider.Inference, error) {
	shownBy, err := w.Store.Inferences(ctx)
	if err != nil {
		return nil, err
	}
	lookups, err := w.Store.Lookups(ctx, w.appliedRules())
	needed := map[drift.ResourceID][]provider.Inference{}
	for inference, id := range shownBy {
		for lookup, resources := range lookups {
			if resources != [2]drift.ResourceID{id, id} && inference.BearsOn(lookup, since) {
				needed[id] = append(needed[id], inference)
				break
			}
		}
	}
	return needed, err
}
