package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/ledger/audit"
	"github.com/driftwindow/driftwindow/internal/store"
)

// Audit checks the store against the ledger, while batches go on being taken.
func (p *Pipeline) Audit(ctx context.Context) (result ledger.Audit, err error) {
	err = p.Holding(ctx, func(m Mark) error {
		at := m.Recorrelation
		result, err = audit.Run(ctx, audit.Source{
			Store: p.Store, Key: p.Key, Signed: m.Signed, Checkpoint: m.Checkpoint, Spans: m.Spans,
			StoredLeaves: m.stored, Retracting: at.Retraction != "" && at.Stage == ledger.Indexing,
			IndexKeys:     func(e drift.Evidence) (indexed, read []drift.IndexKey) { return p.requiredKeys(e, at) },
			RecordedSince: func(ctx context.Context) ([]string, error) { return p.recordedSince(ctx, m.Size) },
			Sealed:        p.sealed, Rederive: p.rederive,
		})
		return err
	})
	return result, err
}

// requiredKeys returns the keys that the rules give a fact. If it is still indexed by
// earlier rules, it returns what all rules have in common.
func (p *Pipeline) requiredKeys(e drift.Evidence, at ledger.Recorrelation) (indexed, read []drift.IndexKey) {
	indexed, read = p.Rules.IndexKeys(e)
	if !at.Reindexing() || e.ID <= at.After {
		return withLogging(indexed, e), read
	}
	resource, _ := e.Resource()
	foreign := func(key drift.IndexKey) bool { return key != drift.OwnKey(resource.ID()) }
	return slices.DeleteFunc(indexed, foreign), slices.DeleteFunc(read, foreign)
}

// recordedSince returns, in order, the subjects of the leaves from a position on.
func (p *Pipeline) recordedSince(ctx context.Context, position int64) (subjects []string, err error) {
	ctx = context.WithoutCancel(ctx)
	err = p.step(ctx, func(w *writer) error {
		if err := w.journal.Current(ctx); err != nil {
			return err
		}
		subjects, err = w.subjectsSince(ctx, position)
		return err
	})
	return subjects, err
}

// rederive returns the revisions that starting resources over would make. It takes turns with the batches.
func (p *Pipeline) rederive(ctx context.Context, ids []drift.ResourceID) (revisions []drift.Incident, err error) {
	// A step that was begun is finished even if ctx ends, so that no insert is left in flight.
	ctx = context.WithoutCancel(ctx)
	err = p.step(ctx, func(w *writer) error {
		revisions, err = w.owed(ctx, ids)
		return cmp.Or(w.journal.Current(ctx), err)
	})
	return revisions, err
}

// Holding calls read with the end of the ledger. Until it returns, nothing expires.
func (p *Pipeline) Holding(ctx context.Context, read func(Mark) error) error {
	unpin, err := p.pin(ctx)
	if err != nil {
		return err
	}
	defer unpin()
	if err := p.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.reading.Release(1)
	// A caller who leaves must not cut an insert short.
	m, err := p.Mark(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	return read(m)
}

// owed returns the revisions that starting over would make, under unchanged rules.
func (w *writer) owed(ctx context.Context, ids []drift.ResourceID) ([]drift.Incident, error) {
	if err := w.correlateDirty(ctx); err != nil {
		return nil, err
	}
	// The running retraction has yet to reach some resources.
	if at := w.head.Recorrelation; at.Retraction != "" {
		reached := func(id drift.ResourceID) bool { return at.Stage == ledger.Correlating && string(id) <= at.After }
		ids = slices.DeleteFunc(slices.Clone(ids), func(id drift.ResourceID) bool { return !reached(id) })
	}
	states, err := w.statesFromScratch(ctx, ids)
	if err != nil {
		return nil, err
	}
	states = slices.DeleteFunc(states, func(state store.State) bool { return state.Rules != w.fingerprint })
	filed, stored, err := w.load(ctx, states)
	if err != nil {
		return nil, err
	}
	outcomes, err := w.outcomes(ctx, states, filed, stored, w.last)
	if err != nil {
		return nil, err
	}
	var revisions []drift.Incident
	for _, o := range outcomes {
		revisions = append(revisions, o.revisions...)
	}
	return revisions, nil
}
