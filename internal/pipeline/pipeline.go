// Package pipeline turns batches of evidence into stored incidents.
//
// ClickHouse has no transactions, so a batch is written in an order in which it
// can be interrupted anywhere and offered again:
//
//  1. the evidence, the index keys that resources now read, and the removal of the
//     snapshots that the batch invalidates (ingest.go);
//  2. the evidence under its index keys, where correlation finds it (ingest.go);
//  3. the coverage of that evidence (waits.go, record.go);
//  4. the revisions, which are whatever differs from the stored ones (derive.go);
//  5. the resources' new states (state.go).
//
// Correlation thus never sees less than an earlier attempt did, and no revision
// is made twice or taken back.
//
// Whatever is part of the record goes first, and whole, into one entry of the
// ledger, which NATS accepts only from a writer that has seen the entry before.
// Only then is it stored. A new writer stores the last entry again, so no row is
// ever without its leaf, and no leaf stays without its row.
//
// The ledger's head also says how far steps 4 and 5 have come, and a new writer
// repeats them for the evidence after that. So they can be put off, as they are
// for an import, which would otherwise correlate its resources with every batch.
//
// A writer that was paused may resume after another has taken over. It can append
// nothing, and whatever else it still writes is harmless: index entries and readers
// are the same whoever adds them, and states and the counts of calls have the time
// of their writer's last entry, so they lose to any that its successor writes.
package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/bus/lease"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/settings"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/store/writelock"
)

const (
	// readers is how many audits and bundles may run at once, each with an index
	// of the ledger in memory.
	readers = 2
	// attempts is how often a step is begun while other writers get in first.
	attempts = 5
)

// Options are what a pipeline works with.
type Options struct {
	Store *store.Store
	// Bus orders the ledger, and Key signs it.
	Bus *bus.Bus
	Key *ledger.Key
	// Lease, if set, is what lets this one of several pipelines write.
	Lease *lease.Lease
	// Lock, if set, keeps out the pipelines that are on another NATS.
	Lock *writelock.Lock
	// Settings are what is recorded of the Rules.
	Rules    correlate.Rules
	Settings settings.Settings
	// Revised, if set, hears of revisions once they are stored. It must not block.
	Revised func([]drift.Incident)
	Log     *slog.Logger

	// epoch is that of the Lock when a writer began.
	epoch uint64
}

// A Pipeline is the one writer of a store. It is safe for concurrent use.
type Pipeline struct {
	Options

	mu     sync.Mutex
	writer *writer // nil at first, and after a failure
	term   uint64  // of the lease, in which the writer was made
	// debounceUntil is when imported evidence is taken to have stopped coming.
	debounceUntil time.Time
	// began is when the latest writer did, in Unix milliseconds. A scrape cannot wait for mu.
	began atomic.Int64

	recorrelating sync.Mutex
	// reading is shared by those who read the whole record, and taken whole to expire any of it.
	reading *semaphore.Weighted
}

// New returns a pipeline that goes on from whatever the ledger and the store hold.
func New(o Options) *Pipeline {
	return &Pipeline{Options: o, reading: semaphore.NewWeighted(readers)}
}

// Start completes what an earlier writer left undone, and records the rules. The
// first batch would do so too; this tells sooner if it cannot be done.
func (p *Pipeline) Start(ctx context.Context) error {
	return p.step(ctx, func(*writer) error { return nil })
}

// Reset forgets what is kept between batches, when another pipeline has taken over.
func (p *Pipeline) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writer = nil
}

// step runs work with the writer, under the lock. A failure may leave the writer ahead of the store or
// behind it, so the next step begins as it would after a crash.
func (p *Pipeline) step(ctx context.Context, work func(*writer) error) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for range attempts {
		err = p.ready(ctx)
		if err == nil {
			err = work(p.writer)
		}
		if err != nil {
			p.writer = nil
		}
		if !errors.Is(err, journal.ErrOvertaken) {
			break
		}
	}
	return err
}

// ready makes sure of a writer that no other can have overtaken unnoticed.
func (p *Pipeline) ready(ctx context.Context) (err error) {
	var term uint64
	if p.Lease != nil {
		term, err = p.Lease.Term()
		if err != nil {
			return err
		}
	}
	if p.writer != nil && term == p.term {
		return nil
	}
	p.term = term
	o := p.Options
	o.epoch, err = o.lock(ctx)
	if err != nil {
		return err
	}
	p.writer, err = newWriter(ctx, o)
	if err != nil {
		return err
	}
	p.began.Store(p.writer.head.Time.UnixMilli())
	return p.Store.BeginTerm(ctx, p.writer.head.Time)
}

// HasSuccessor reports whether another pipeline has begun to write since this one did.
// It asks only the store, and so can tell while NATS is out of reach.
func (p *Pipeline) HasSuccessor(ctx context.Context) (bool, error) {
	last, err := p.Store.LastTerm(ctx)
	return last.UnixMilli() > p.began.Load(), err
}

// pin gets the lease, from another reporter if need be, and keeps it until unpinned.
func (p *Pipeline) pin(ctx context.Context) (unpin func(), err error) {
	if p.Lease == nil {
		return func() {}, nil
	}
	return p.Lease.Pin(ctx)
}

// A writer holds the little that is kept in memory between batches.
type writer struct {
	Options
	fingerprint string

	journal *journal.Ledger
	head    ledger.Head
	last    time.Time

	// expired is the time up to which this writer has seen retention through.
	expired time.Time

	coverage coverage.Map
	feeds    map[string]drift.Spans
	waits    waitIndex
	// retractions name the imports whose evidence does not count.
	retractions drift.Retractions
	// dirty are the resources that are yet to be correlated, and cached the states
	// of some, which need not be read again.
	dirty  dirtySet
	cached map[drift.ResourceID]store.State
}

// stamp returns the time, later than any that it returned before: the store lets
// the later of two rows win, and the wall clock can step back.
func (w *writer) stamp() time.Time {
	w.last = drift.Later(drift.Instant(time.Now()), w.last.Add(time.Millisecond))
	return w.last
}

// concurrently runs steps side by side. One that fails does not cancel the others,
// since an abandoned insert could still land, behind the back of the next batch.
func concurrently(steps ...func() error) error {
	var group errgroup.Group
	for _, step := range steps {
		group.Go(step)
	}
	return group.Wait()
}
