package pipeline

import (
	"context"
	"iter"
	"slices"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// resourcesAtOnce bounds memory when a batch affects much of a fleet: no more than
// two such chunks are held.
const resourcesAtOnce = 5000

// correlateDirty correlates all the dirty resources, and then those that
// their inferences outdate.
func (w *writer) correlateDirty(ctx context.Context) error {
	for round := range provider.MaxRounds {
		err := w.loadInferences(ctx)
		if err != nil || round > 0 && len(w.dirty) == 0 {
			return err
		}
		reads := make(map[drift.ResourceID][]drift.IndexKey, len(w.dirty))
		for id := range w.dirty {
			reads[id] = w.cached[id].Reads
		}
		if err := w.correlateResources(ctx, correlate.OrderBySharedKeys(reads)); err != nil {
			return err
		}
	}
	return w.loadInferences(ctx)
}

// correlateResources correlates some of them, and records that in the ledger if none is left.
func (w *writer) correlateResources(ctx context.Context, dirty []drift.ResourceID) error {
	err := w.correlateChunks(ctx, slices.Chunk(dirty, resourcesAtOnce))
	if err != nil || len(w.dirty) > 0 {
		return err
	}
	w.dirty, w.cached = dirtySet{}, map[drift.ResourceID]store.State{}
	return w.recordCorrelated(ctx)
}

// correlateChunks loads each chunk while the results of the one before wait for the
// disk. They share no resource, so neither reads what the other writes.
func (w *writer) correlateChunks(ctx context.Context, chunks iter.Seq[[]drift.ResourceID]) error {
	finish := func() error { return nil }
	for ids := range chunks {
		states, err := w.resumable(ctx, ids)
		if err != nil {
			return err
		}
		var indexed map[drift.IndexKey][]*drift.Evidence
		var stored map[drift.ResourceID][]drift.Incident
		if err := concurrently(finish, func() (err error) {
			indexed, stored, err = w.load(ctx, states)
			return err
		}); err != nil {
			return err
		}
		r, err := w.derive(ctx, states, indexed, stored)
		if err != nil {
			return err
		}
		finish = func() error { return w.commitChunk(ctx, ids, r) }
	}
	return finish()
}

// resumable returns the states of dirty resources, less the snapshots that no longer hold.
func (w *writer) resumable(ctx context.Context, ids []drift.ResourceID) ([]store.State, error) {
	states, err := w.states(ctx, ids)
	states = slices.DeleteFunc(states, func(state store.State) bool { return len(state.Reads) == 0 })
	for i, state := range states {
		// A former writer may have stored a snapshot since the evidence was indexed.
		if state.Rules != w.appliedRules() || w.dirty[state.ID].invalidates(state) {
			states[i].Snapshot = nil
		}
	}
	return states, err
}

// commitChunk stores a chunk's results, after which its resources are no longer dirty.
func (w *writer) commitChunk(ctx context.Context, ids []drift.ResourceID, r results) error {
	if err := w.commit(ctx, r); err != nil {
		return err
	}
	for _, id := range ids {
		delete(w.dirty, id)
		delete(w.cached, id)
	}
	_, err := w.correlate(ctx, r.again)
	return err
}
