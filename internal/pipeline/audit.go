package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// maxFindings are listed by an audit. The rest are counted.
const maxFindings = 1000

// Audit checks the store against the ledger, while batches go on being taken.
func (p *Pipeline) Audit(ctx context.Context) (result ledger.Audit, err error) {
	err = p.Holding(ctx, func(m Mark) error {
		a, err := p.auditTables(ctx, m)
		if err != nil {
			return err
		}
		if err := p.overlookSince(ctx, m, a); err != nil {
			return err
		}
		// Tables that are already in question would only give more of the same.
		if len(a.Findings) == 0 {
			if err := p.auditIncidents(ctx, a); err != nil {
				return err
			}
		}
		slices.SortFunc(a.Findings, func(a, b ledger.Finding) int {
			return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Row, b.Row), cmp.Compare(a.Problem, b.Problem))
		})
		findings := slices.Compact(a.Findings)
		result = ledger.Audit{
			Checkpoint: m.Signed, Key: ledger.Fingerprint(p.Key.Public()), Leaves: m.Size, Rows: a.Rows,
			Findings: findings[:min(len(findings), maxFindings)], More: max(len(findings)-maxFindings, 0),
		}
		return nil
	})
	return result, err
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

func (p *Pipeline) auditTables(ctx context.Context, m Mark) (*store.Auditor, error) {
	a, err := p.Store.Audit(ctx, p.Key.Trusted, m.Checkpoint)
	if err != nil {
		return nil, err
	}
	if m.stored > m.Size {
		a.Note("ledger_leaves", fmt.Sprint("leaf ", m.stored-1), "", "was slipped in: the ledger ends before it")
	}
	return a, cmp.Or(
		a.Rulings(ctx), a.Coverage(m.Spans), a.Revisions(ctx), a.Reviews(ctx),
		a.Retractions(ctx), a.Evidence(ctx, p.derivation(m.Recorrelation)),
	)
}

// derivation asks of the working tables what the rules put there. Of a fact that is
// still filed by earlier rules it asks what all rules have in common.
func (p *Pipeline) derivation(at ledger.Recorrelation) store.Derivation {
	filing := func(e drift.Evidence) (filed, read []drift.IndexKey) {
		filed, read = p.Rules.IndexKeys(e)
		if !at.Reindexing() || e.ID <= at.After {
			return withLogging(filed, e), read
		}
		resource, _ := e.Resource()
		foreign := func(s drift.IndexKey) bool { return s != drift.OwnKey(resource.ID()) }
		return slices.DeleteFunc(filed, foreign), slices.DeleteFunc(read, foreign)
	}
	retracting := at.Retraction != "" && at.Stage == ledger.Indexing
	return store.Derivation{Filing: filing, Sealed: p.sealed, Retracting: retracting}
}

// overlookSince drops the findings about what was recorded while the tables were
// being read. The next audit checks those rows.
func (p *Pipeline) overlookSince(ctx context.Context, m Mark, a *store.Auditor) error {
	ctx = context.WithoutCancel(ctx)
	return p.step(ctx, func(w *writer) error {
		if err := w.journal.Current(ctx); err != nil {
			return err
		}
		written, err := w.subjectsSince(ctx, m.Size)
		a.Findings = slices.DeleteFunc(a.Findings, func(f ledger.Finding) bool {
			_, since := slices.BinarySearch(written, f.Subject)
			return since
		})
		return err
	})
}

// auditIncidents derives the incidents anew, to find what a row that has since
// been put right did to them. It takes turns with the batches.
func (p *Pipeline) auditIncidents(ctx context.Context, a *store.Auditor) error {
	// A step that was begun is finished even if ctx ends, so that no insert is left in flight.
	steady := context.WithoutCancel(ctx)
	for after := drift.ResourceID(""); ; {
		ids, err := p.Store.ResourceIDs(ctx, after, recorrelateAtOnce)
		if err != nil || len(ids) == 0 {
			return err
		}
		var owed []drift.Incident
		err = p.step(steady, func(w *writer) (err error) {
			owed, err = w.owed(steady, ids)
			return cmp.Or(w.journal.Current(steady), err)
		})
		if err != nil {
			return err
		}
		for _, in := range owed {
			a.Note("revision_log", fmt.Sprintf("incident %s of %s", in.ID, in.Resource), in.ID,
				"is not what its evidence gives: it was derived while rows were missing or false; "+
					"reporter recorrelate revises it")
		}
		after = ids[len(ids)-1]
	}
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
