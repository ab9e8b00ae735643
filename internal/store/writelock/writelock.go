// Package writelock lets one reporter at a time write to a ClickHouse database.
//
// The lease in NATS does that for reporters that share NATS. Two that do not would
// both lead, and put different leaves at the same positions of the ledger. So a leader
// also claims a row in ClickHouse, again and again. No NATS is known by name: whoever
// goes on claiming while this reporter has the lease must have another one. A NATS
// that was lost, replaced or restored therefore needs no special step.
//
// ClickHouse has no conditional insert, so a claimant writes first and reads
// afterwards. Of two that do so at once, at least one sees the other and gives way.
package writelock

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/store"
)

const (
	// maxLength limits the wait for the claim of a reporter that has crashed.
	maxLength = 10 * time.Second
	// releaseTime is all that a shutdown waits for ClickHouse. The claim runs out anyway.
	releaseTime = 2 * time.Second
	// retryAfter is about how soon a lock that another holds is tried again.
	retryAfter = 200 * time.Millisecond
)

// ErrOtherNATS means that another reporter leads on this database.
var ErrOtherNATS = errors.New("another reporter writes to this ClickHouse database through another NATS")

var errHeld = errors.New("another reporter holds the write lock")

// Options are what a lock works with.
type Options struct {
	Store *store.Store
	// Name is one that no other process has.
	Name string
	// Term is that of this reporter's lease in NATS, and Lease is its length.
	Term  func() (uint64, error)
	Lease time.Duration
	Log   *slog.Logger
}

// A Lock is one reporter's side of the write lock. It is safe for concurrent use.
type Lock struct {
	opts   Options
	length time.Duration

	// turn lets one caller at a time talk to ClickHouse, and guards claim and competitors.
	turn        *semaphore.Weighted
	claim       store.WriteLock
	competitors competitors

	mu           sync.Mutex
	until        time.Time
	epoch        uint64
	failingSince time.Time
}

// New returns a lock that is not held yet.
func New(o Options) *Lock {
	return &Lock{
		opts: o, length: min(o.Lease, maxLength), turn: semaphore.NewWeighted(1),
		claim: store.WriteLock{Holder: o.Name},
	}
}

// Ensure returns once the lock is held. The epoch differs from an earlier one if
// another reporter may have written in between.
func (l *Lock) Ensure(ctx context.Context) (epoch uint64, err error) {
	if epoch, held := l.state(); held {
		return epoch, nil
	}
	for {
		if err := l.renew(ctx); !errors.Is(err, errHeld) {
			epoch, _ = l.state()
			return epoch, err
		}
		// At random, so that two which gave way to each other do not meet again.
		waited := parallel.Sleep(ctx, retryAfter/2+rand.N(retryAfter))
		if !waited {
			return 0, ctx.Err()
		}
	}
}

// Keep renews the lock while the lease is held, and gives it up when ctx ends. It
// fails only with ErrOtherNATS.
func (l *Lock) Keep(ctx context.Context) error {
	l.locked(func() { l.failingSince = time.Time{} }) // what failed in an earlier term
	defer l.release(ctx)
	for parallel.Sleep(ctx, l.length/5) {
		if _, err := l.opts.Term(); err != nil {
			l.release(ctx) // so that the next leader need not wait
			continue
		}
		if err := l.renew(ctx); errors.Is(err, ErrOtherNATS) {
			return err
		}
	}
	return nil
}

// Failing reports whether ClickHouse has taken no claim for as long as one lasts.
func (l *Lock) Failing() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.failingSince.IsZero() && time.Since(l.failingSince) >= l.length
}

// Try reports whether ClickHouse takes this reporter's inserts. It leaves the lock free.
func (l *Lock) Try(ctx context.Context) error {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.turn.Release(1)
	return l.write(ctx, 0)
}

func (l *Lock) renew(ctx context.Context) error {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.turn.Release(1)
	ctx, cancel := context.WithTimeout(ctx, maxLength)
	defer cancel()
	began := time.Now()
	l.locked(func() {
		if l.failingSince.IsZero() {
			l.failingSince = began // until it is answered
		}
	})
	err := l.take(ctx)
	l.locked(func() {
		if err == nil {
			// A fifth short, so that this holder stops before any other begins.
			l.until = began.Add(l.length - l.length/5)
		}
		if err == nil || errors.Is(err, errHeld) {
			l.failingSince = time.Time{}
		}
	})
	return err
}

func (l *Lock) take(ctx context.Context) error {
	if err := l.read(ctx); err != nil {
		return err
	}
	if err := l.write(ctx, l.length); err != nil {
		return err
	}
	if _, held := l.state(); held {
		return nil // the last claim lasted until this one, so nobody came between
	}
	err := l.read(ctx)
	if errors.Is(err, errHeld) {
		return errors.Join(err, l.write(ctx, 0))
	}
	return err
}

// read notes ClickHouse's time and, unless the lock is held, fails if another has it.
func (l *Lock) read(ctx context.Context) error {
	now, others, err := l.opts.Store.WriteLocks(ctx, l.opts.Name)
	if err != nil {
		return err
	}
	// After the time was read, so that a claim shows that the lease was held later than that.
	term, err := l.opts.Term()
	if err != nil {
		return err
	}
	l.claim.Seen = now
	if _, held := l.state(); held {
		return nil
	}
	switch holder := l.competitors.holder(term, now, others); {
	case holder == nil:
		l.locked(func() { l.epoch = claimsOf(others) })
		return nil
	case holder.leadsElsewhere():
		return fmt.Errorf("%w (%.100q), and two would fork the ledger: give both the same --nats-url, "+
			"or each a database of its own; to move to another NATS, stop all reporters first",
			ErrOtherNATS, holder.Holder)
	default:
		holder.announce.Do(func() {
			l.opts.Log.Info("waiting for another reporter's write lock in ClickHouse to run out",
				"holder", holder.Holder)
		})
		return errHeld
	}
}

func (l *Lock) write(ctx context.Context, length time.Duration) error {
	if length == 0 {
		l.locked(func() { l.until = time.Time{} })
	}
	l.claim.Sequence++
	l.claim.Millis = uint32(length.Milliseconds())
	return l.opts.Store.SetWriteLock(ctx, l.claim)
}

func (l *Lock) release(ctx context.Context) {
	defer l.locked(func() { l.failingSince = time.Time{} })
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTime)
	defer cancel()
	if l.turn.Acquire(ctx, 1) != nil {
		return
	}
	defer l.turn.Release(1)
	if l.claim.Millis > 0 {
		_ = l.write(ctx, 0) // Should this fail, the claim runs out.
	}
}

func (l *Lock) state() (epoch uint64, held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.epoch, time.Now().Before(l.until)
}

func (l *Lock) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}
