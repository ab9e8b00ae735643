// Package pipeline turns batches of evidence into stored incidents.
//
// ClickHouse has no transactions, so a batch is written in an order in which it
// can be cut off anywhere and taken again:
//
//  1. the evidence, the subjects that resources now read, and the removal of the
//     snapshots that the batch makes void;
//  2. the evidence under its subjects, where correlation finds it;
//  3. the coverage that vouches for it;
//  4. the revisions, which are whatever differs from the stored ones;
//  5. the resources' new states.
//
// Correlation thus never sees less than an earlier attempt did, and no revision
// is made twice or taken back.
package pipeline

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// A Pipeline is the one writer of a store. It is safe for concurrent use.
type Pipeline struct {
	store *store.Store
	rules correlate.Rules

	mu     sync.Mutex
	writer *writer // nil at first, and after a failure

	recorrelating sync.Mutex
}

// New returns a pipeline that goes on from whatever the store holds.
func New(s *store.Store, rules correlate.Rules) *Pipeline {
	return &Pipeline{store: s, rules: rules}
}

// Take is a drift.Sink. It returns nil once the batch and all that follows from
// it is stored. After an error the same evidence must be offered again.
func (p *Pipeline) Take(ctx context.Context, batch []drift.Evidence) error {
	return p.step(ctx, func(w *writer) error {
		in, err := w.admit(ctx, batch)
		if err != nil {
			return err
		}
		spans := w.cover(batch)
		err = together(
			func() error { return w.store.AddEvidence(ctx, in.news, w.stamp()) },
			func() error { return w.prepare(ctx, in) },
		)
		if err != nil {
			return err
		}
		if err := w.file(ctx, in); err != nil {
			return err
		}
		if err := w.store.ExtendCoverage(ctx, spans); err != nil {
			return err
		}
		return w.settle(ctx)
	})
}

// step lends out the writer. A failure may leave the writer ahead of the store or
// behind it, so the next step begins as it would after a crash.
func (p *Pipeline) step(ctx context.Context, work func(*writer) error) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writer == nil {
		if p.writer, err = newWriter(ctx, p.store, p.rules); err != nil {
			return err
		}
	}
	if err = work(p.writer); err != nil {
		p.writer = nil
	}
	return err
}

// A writer holds the little that is kept in memory between batches.
type writer struct {
	store       *store.Store
	rules       correlate.Rules
	fingerprint string

	clock sync.Mutex
	last  time.Time

	coverage coverage.Map
	feeds    map[string]drift.Spans
	agenda   agenda
	touched  touches
}

func newWriter(ctx context.Context, s *store.Store, rules correlate.Rules) (*writer, error) {
	w := &writer{
		store: s, rules: rules, fingerprint: rules.Fingerprint(),
		feeds: map[string]drift.Spans{}, agenda: agenda{}, touched: touches{},
	}
	var err error
	if w.last, err = s.Recover(ctx); err != nil {
		return nil, err
	}
	waiting, err := s.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	for _, state := range waiting {
		w.agenda.add(state)
	}
	reports, err := s.Coverage(ctx)
	if err != nil {
		return nil, err
	}
	// Coverage may have been stored without being acted on, so it touches whatever
	// awaits it. The snapshots that it made void were removed before it was stored.
	w.cover(reports)
	for id := range w.touched {
		w.touched[id] = time.Time{}
	}
	return w, nil
}

// stamp returns the time, later than any that it returned before: the store lets
// the later of two rows win, and the wall clock can step back.
func (w *writer) stamp() time.Time {
	w.clock.Lock()
	defer w.clock.Unlock()
	w.last = drift.Later(drift.Instant(time.Now()), w.last.Add(time.Millisecond))
	return w.last
}

// touches are the resources to correlate, each with the earliest moment of which
// there is news. The zero time stands for no moment in particular.
type touches map[drift.ResourceID]time.Time

func (t touches) add(id drift.ResourceID, at time.Time) {
	if earliest := t[id]; earliest.IsZero() || at.Before(earliest) {
		t[id] = at
	}
}

// together runs steps side by side. One that fails does not cancel the others,
// since an abandoned insert could still land, behind the back of the next batch.
func together(steps ...func() error) error {
	var group errgroup.Group
	for _, step := range steps {
		group.Go(step)
	}
	return group.Wait()
}
