package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Recorrelation goes in steps of these sizes, between which batches are taken.
const (
	evidenceAtOnce    = 10_000
	recorrelateAtOnce = 500
)

// ErrBusy means that a recorrelation is under way.
var ErrBusy = errors.New("a recorrelation is already running: wait for it to end")

// A Stage is a part of a recorrelation.
type Stage string

// The stages, in order.
const (
	// Filing puts each fact under the subjects that today's rules give it.
	Filing Stage = "filing"
	// Correlating starts each resource over.
	Correlating Stage = "correlating"
	Finished    Stage = "finished"
)

// Progress says how far a recorrelation has come.
type Progress struct {
	Stage Stage `json:"stage"`
	// Done and Total count facts while filing, and resources from then on.
	Done  int `json:"done"`
	Total int `json:"total"`
	// Revisions counts the revisions stored so far.
	Revisions int `json:"revisions"`
}

// Recorrelate runs the pipeline's rules over all stored evidence, and revises the
// incidents that come out differently. If it is cut short, it can be run again.
func (p *Pipeline) Recorrelate(ctx context.Context, report func(Progress)) error {
	if !p.recorrelating.TryLock() {
		return ErrBusy
	}
	defer p.recorrelating.Unlock()
	unpin, err := p.pin(ctx)
	if err != nil {
		return err
	}
	defer unpin()
	evidence, resources, err := p.Store.Size(ctx)
	if err != nil {
		return err
	}

	progress := Progress{Stage: Filing, Total: evidence}
	report(progress)
	err = inPages(ctx, p.Store.EvidenceIDs, evidenceAtOnce, func(ctx context.Context, ids []string) error {
		return p.step(ctx, func(w *writer) error {
			// What these touch is left to the next stage, which has all of it filed.
			_, copies, err := w.refile(ctx, ids)
			progress.Done += copies
			return err
		})
	}, func() { progress.Total = max(progress.Total, progress.Done); report(progress) })
	if err != nil {
		return err
	}

	progress = Progress{Stage: Correlating, Total: resources}
	report(progress)
	err = inPages(ctx, p.Store.ResourceIDs, recorrelateAtOnce, func(ctx context.Context, ids []drift.ResourceID) error {
		return p.step(ctx, func(w *writer) error {
			revised, err := w.startOver(ctx, ids)
			progress.Done, progress.Revisions = progress.Done+len(ids), progress.Revisions+revised
			return err
		})
	}, func() { progress.Total = max(progress.Total, progress.Done); report(progress) })
	if err != nil {
		return err
	}
	progress.Stage = Finished
	report(progress)
	return nil
}

// inPages works through a list. A page that was begun is finished even if ctx
// ends, so that no insert is left in flight.
func inPages[ID ~string](ctx context.Context, list func(context.Context, ID, int) ([]ID, error), size int, work func(context.Context, []ID) error, done func()) error {
	for after := ID(""); ; {
		ids, err := list(ctx, after, size)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := work(context.WithoutCancel(ctx), ids); err != nil {
			return err
		}
		done()
		after = ids[len(ids)-1]
	}
}

// refile files stored facts anew. It returns what they touch, and how many copies they have.
func (w *writer) refile(ctx context.Context, ids []string) (touches, int, error) {
	copies, err := w.Store.Copies(ctx, ids)
	if err != nil {
		return nil, 0, err
	}
	in := w.merge(copies, nil)
	return in.touched, len(copies), w.file(ctx, in)
}

// startOver correlates resources from all their evidence.
func (w *writer) startOver(ctx context.Context, ids []drift.ResourceID) (revised int, _ error) {
	w.expired = time.Time{} // what was spared under other rules may now go
	states, err := w.statesFromScratch(ctx, ids)
	if err != nil {
		return 0, err
	}
	return w.correlate(ctx, states)
}
