package pipeline

import (
	"context"
	"reflect"
	"slices"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// examinedAtOnce resources are examined between two batches of evidence.
const examinedAtOnce = 500

// UnrelatedCalls returns, for each resource, the IDs of the calls that share an index key with
// it, are not about it, and without which it has the same incidents. A call on a role of the same
// name in another account is one.
func (p *Pipeline) UnrelatedCalls(ctx context.Context) (map[drift.ResourceID][]string, error) {
	unrelated := map[drift.ResourceID][]string{}
	// A step that was begun is finished even if ctx ends, so that no insert is left in flight.
	uncancelled := context.WithoutCancel(ctx)
	for after := drift.ResourceID(""); ; {
		ids, err := p.Store.ResourceIDs(ctx, after, examinedAtOnce)
		if err != nil || len(ids) == 0 {
			return unrelated, err
		}
		err = p.step(uncancelled, func(w *writer) error { return w.findUnrelated(uncancelled, ids, unrelated) })
		if err != nil {
			return nil, err
		}
		after = ids[len(ids)-1]
	}
}

func (w *writer) findUnrelated(ctx context.Context, ids []drift.ResourceID, into map[drift.ResourceID][]string) error {
	if err := w.loadInferences(ctx); err != nil {
		return err
	}
	states, err := w.statesFromScratch(ctx, ids)
	if err != nil {
		return err
	}
	// What earlier rules made of a call is not known here.
	states = slices.DeleteFunc(states, func(state store.State) bool { return state.Rules != w.fingerprint })
	indexed, _, err := w.load(ctx, states)
	if err != nil {
		return err
	}
	found := make([][]string, len(states))
	w.Rules.ForEach(len(states), func(rules correlate.Rules, i int) {
		evidence, _ := evidenceOf(states[i], indexed)
		found[i] = w.unrelatedTo(rules, states[i].ID, evidence)
	})
	for i, calls := range found {
		if len(calls) > 0 {
			into[states[i].ID] = calls
		}
	}
	return nil
}

func (w *writer) unrelatedTo(rules correlate.Rules, id drift.ResourceID, evidence []drift.Evidence) (calls []string) {
	whole, _ := rules.Resource(id, nil, evidence, &w.coverage)
	slices.Sort(whole.Matched)
	var related []drift.Evidence
	for _, e := range evidence {
		_, matched := slices.BinarySearch(whole.Matched, e.ID)
		if e.Call == nil || matched {
			related = append(related, e)
		} else {
			calls = append(calls, e.ID)
		}
	}
	if len(calls) == 0 {
		return nil
	}
	// A call in another account can still show which principal is the provider's.
	thin, _ := rules.Resource(id, nil, related, &w.coverage)
	sameIncidents := reflect.DeepEqual(whole.Incidents, thin.Incidents)
	if sameIncidents && whole.External == thin.External && slices.Equal(whole.Inferences, thin.Inferences) {
		return calls
	}
	return nil
}
