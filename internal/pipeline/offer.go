package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// lull is the least pause in imported evidence after which it is correlated.
	// It outlasts the gathering of the next batch.
	importDebounce = bus.GatherTime + time.Second
	// maxUncorrelated is how many leaves may wait for that. It bounds what a new
	// writer has to take again.
	maxUncorrelated = 1_000_000
	// idleCheck is how often Run looks for what has been put off.
	idleCheck = time.Second
	// retryAfter a failure, Run tries again.
	retryAfter = 2 * time.Second
)

// Offer is Take for a pipeline that is being Run. What follows from live evidence
// is stored when it returns. Imported and backfilled evidence is safe by then, but
// is correlated only once its coverage comes, which is last, or after a lull.
func (p *Pipeline) Offer(ctx context.Context, batch []drift.Evidence) error {
	imported := func(e drift.Evidence) bool { return e.Origin.Historical() }
	return p.step(ctx, func(w *writer) error {
		if slices.ContainsFunc(batch, imported) {
			// A machine that is slow to store a batch is as slow to bring the next.
			defer func(began time.Time) { p.debounceUntil = time.Now().Add(max(importDebounce, time.Since(began))) }(time.Now())
		}
		if err := w.ingest(ctx, batch); err != nil {
			return err
		}
		if slices.ContainsFunc(batch, drift.Evidence.EndsImport) || w.head.Tree.Size-w.head.Applied > maxUncorrelated {
			return w.correlateDirty(ctx)
		}
		return w.correlateResources(ctx, w.dirty.urgent())
	})
}

// Run finishes what Offer has put off, in this pipeline or in one before it, until
// ctx ends.
func (p *Pipeline) Run(ctx context.Context) {
	for wait := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		// Being stopped must not cut an insert short.
		uncancelled := context.WithoutCancel(ctx)
		err := p.step(uncancelled, func(w *writer) error {
			wait = time.Until(p.debounceUntil)
			if wait > 0 {
				return nil
			}
			wait = idleCheck
			return w.correlateDirty(uncancelled)
		})
		if err != nil {
			wait = retryAfter
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, bus.ErrNotHeld) {
			p.Log.Warn("cannot correlate the evidence that is waiting; trying again", "error", err)
		}
	}
}
