package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

var (
	// ErrRetracted means that an import cannot be retracted again.
	ErrRetracted = errors.New("this import has been retracted already: reporter imports lists any that repeated it")
	// ErrUnfinished means that a retraction is recorded, and not all that follows from it.
	ErrUnfinished = errors.New("the retraction is recorded, and the reporter will finish it in the background")
)

// Retract records that the import which r names was wrong, and withdraws what rested on
// it. It returns the retraction as recorded, and how many revisions it caused. Once that
// is in the ledger, any later writer finishes the work.
func (p *Pipeline) Retract(ctx context.Context, r drift.Retraction) (_ drift.Retraction, revisions int, _ error) {
	locked := p.recorrelating.TryLock()
	if !locked {
		return r, 0, ErrBusy
	}
	defer p.recorrelating.Unlock()
	unpin, err := p.pin(ctx)
	if err != nil {
		return r, 0, err
	}
	defer unpin()
	// One at a time, so that each revision has one cause.
	if err := p.FinishRecorrelation(ctx, func(Progress) {}); err != nil {
		return r, 0, err
	}
	r, err = p.recordRetraction(ctx, r)
	if err != nil {
		return r, 0, err
	}
	if err := p.FinishRecorrelation(ctx, func(Progress) {}); err != nil {
		return r, 0, fmt.Errorf("%w (%w)", ErrUnfinished, err)
	}
	at, err := p.recorrelation(ctx)
	if err != nil {
		return r, 0, fmt.Errorf("%w (%w)", ErrUnfinished, err)
	}
	return r, at.Revisions, nil
}

func (p *Pipeline) recordRetraction(ctx context.Context, r drift.Retraction) (drift.Retraction, error) {
	// An audit that began before it would take the changes to the tables for tampering.
	if err := p.reading.Acquire(ctx, readers); err != nil {
		return r, err
	}
	defer p.reading.Release(readers)
	ctx = context.WithoutCancel(ctx)
	var refusal error // which is no reason to begin a new writer
	err := p.step(ctx, func(w *writer) error {
		if w.retractions.Named(r.Import.Name) != nil {
			refusal = ErrRetracted
			return nil
		}
		stored, err := w.Store.Import(ctx, r.Import.Name, w.retractions)
		if errors.Is(err, store.ErrNoImport) {
			refusal = err
			return nil
		}
		if err != nil {
			return err
		}
		r.Import = stored
		return w.retract(ctx, &r)
	})
	return r, errors.Join(err, refusal)
}

func (w *writer) retract(ctx context.Context, r *drift.Retraction) error {
	// What the import gave is recorded first, with its coverage, so that the ledger shows what was withdrawn.
	if err := w.correlateDirty(ctx); err != nil {
		return err
	}
	if err := w.recordDrafts(ctx); err != nil {
		return err
	}
	r.Time = w.stamp()
	rows, err := store.WithLedgerRows([]drift.Retraction{*r}, ledger.OfRetraction)
	if err != nil {
		return err
	}
	w.retractions = append(w.retractions, *r)
	w.noteRetraction(*r)
	if err := w.record(ctx, store.Records{Retractions: rows}); err != nil {
		return err
	}
	// A map of coverage can only grow, so it is made anew.
	w.coverage, w.feeds = coverage.Map{}, map[string]drift.Spans{}
	return w.loadCoverage(ctx, false)
}

// noteRetraction calls for a recorrelation, with the ledger's next entry. Only the
// import's facts are indexed again, but its coverage may have served any resource.
func (w *writer) noteRetraction(r drift.Retraction) {
	w.head.Recorrelation = ledger.Recorrelation{Stage: ledger.Indexing, Retraction: r.Import.Name, OnlyRetracted: true}
}

func (w *writer) retracted(e drift.Evidence) bool { return ledger.Retracted(w.retractions, e) }

// unretracted leaves out what still comes of a retracted import. If its files have been
// imported again since, that is a new import, with a number after the name.
func (w *writer) unretracted(batch []drift.Evidence) []drift.Evidence {
	if len(w.retractions) == 0 {
		return batch
	}
	kept := make([]drift.Evidence, 0, len(batch))
	for _, e := range batch {
		for id, n := e.Origin.Import, 2; id != ""; n++ {
			r := w.retractions.Of(e.Origin)
			if r == nil || !e.Origin.Arrived.After(r.Time) {
				break
			}
			e.Origin.Import = fmt.Sprint(id, "-", n)
		}
		kept = append(kept, e)
	}
	kept = slices.DeleteFunc(kept, w.retracted)
	if len(kept) < len(batch) {
		w.Log.Warn("passed over evidence of an import that has been retracted", "pieces", len(batch)-len(kept))
	}
	return kept
}

// unindexRetracted ends the indexing. It comes after the remaining copies have been indexed,
// so that a fact which has one is never missing.
func (w *writer) unindexRetracted(ctx context.Context) error {
	if len(w.retractions) == 0 {
		return nil
	}
	retractions := w.retractions
	if w.head.Recorrelation.OnlyRetracted { // the earlier ones were finished before the last began
		retractions = retractions[len(retractions)-1:]
	}
	return w.recordWith(ctx, store.Records{}, func() error {
		return w.Store.UnindexRetracted(ctx, retractions, w.head.Time)
	})
}

// markRetracted says on the revisions that the running retraction causes that it does.
// One that cites newer evidence has that for its cause.
func (w *writer) markRetracted(ctx context.Context, revisions []drift.Incident) error {
	r := w.retractions.Named(w.head.Recorrelation.Retraction)
	if r == nil {
		return nil
	}
	all := make([]*drift.Incident, len(revisions))
	for i := range revisions {
		all[i] = &revisions[i]
	}
	caused, err := w.citingOnlyBefore(ctx, all, r.Time)
	for _, in := range caused {
		in.Retrospective, in.Retraction = true, new(r.Note())
	}
	return err
}
