package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/lease"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

const (
	// importDebounce is the least pause in imported evidence after which it is correlated.
	// It is longer than the bus waits to fill the next batch.
	importDebounce = bus.GatherTime + time.Second
	// maxUncorrelated is how many leaves may wait for that. It bounds what a new
	// writer has to take again.
	maxUncorrelated = 1_000_000
	// idleCheck is how often Run looks for what has been put off.
	idleCheck = time.Second
	// retryAfter a failure, Run tries again.
	retryAfter = 2 * time.Second
)

// Offer is the drift.Sink of a pipeline that is being Run. What follows from live evidence
// is stored when it returns. Imported and backfilled evidence is durable by then, but is
// correlated only once its coverage comes, which is last, or after importDebounce.
// After an error the same evidence must be offered again.
func (p *Pipeline) Offer(ctx context.Context, batch []drift.Evidence) error {
	imported := func(e drift.Evidence) bool { return e.Origin.Historical() }
	return p.step(ctx, func(w *writer) error {
		if slices.ContainsFunc(batch, imported) {
			// A machine that is slow to store a batch is as slow to bring the next.
			began := time.Now()
			defer func() { p.debounceUntil = time.Now().Add(max(importDebounce, time.Since(began))) }()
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
		if !parallel.Sleep(ctx, wait) {
			return
		}
		wait = p.debounceLeft()
		if wait > 0 {
			continue
		}
		// Being stopped must not cut an insert short.
		err := p.Flush(context.WithoutCancel(ctx))
		wait = idleCheck
		if err != nil {
			wait = retryAfter
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, lease.ErrNotHeld) {
			p.Log.Warn("cannot correlate the evidence that is waiting; trying again", "error", err)
		}
	}
}

// Flush correlates all that Offer has put off. It is what Run does whenever no import is arriving.
func (p *Pipeline) Flush(ctx context.Context) error {
	return p.step(ctx, func(w *writer) error { return w.correlateDirty(ctx) })
}

func (p *Pipeline) debounceLeft() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.debounceUntil)
}
