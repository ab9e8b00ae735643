package reporter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline"
)

// ReplicaFlags say how reporters of one NATS and ClickHouse take turns.
type ReplicaFlags struct {
	Lease time.Duration `default:"10s" placeholder:"DURATION" help:"How long the leading reporter may be silent before another takes over (default: ${default})."`
}

func (f ReplicaFlags) lease(b *bus.Bus, role string) *bus.Lease {
	host, _ := os.Hostname() // only to help whoever reads the claim
	return b.Lease(role, host+"-"+rand.Text(), f.Lease)
}

// A duty is work that only the leader does. The zero duty is none.
type duty struct {
	// run lasts until ctx ends, and is called again for each term.
	run func(ctx context.Context)
	// revised hears of revisions once they are stored, and must not block.
	revised func([]drift.Incident)
}

func (svc *service) revised(revisions []drift.Incident) {
	for _, d := range svc.duties {
		if d.revised != nil {
			d.revised(revisions)
		}
	}
}

// lead does the duties whenever this replica holds the lease, until ctx ends or it
// proves unfit. It calls serve when it first leads or stands by.
func (svc *service) lead(ctx context.Context, serve func()) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var serving bool
	placed := func(err error) bool {
		switch {
		case errors.Is(err, pipeline.ErrWrongKey):
			fail(fmt.Errorf("%w than %s: pass that one as --ledger-key or, to replace it, "+
				"add its public half to this file", err, svc.keyFile))
		case serving: // the next batch tries again, and readiness tells of it
		case err != nil && !errors.Is(err, bus.ErrNotHeld): // which a wait for the write lock can end in
			fail(err)
		default:
			serving = true
			serve()
		}
		return ctx.Err() == nil
	}
	for ctx.Err() == nil {
		waiting, stopWaiting := context.WithCancel(ctx)
		var standby sync.WaitGroup
		standby.Go(func() { svc.standBy(waiting, placed) })
		stop := func() { stopWaiting(); standby.Wait() }
		err := svc.lease.Hold(ctx, func(term context.Context) {
			stop()
			release := svc.keepWriteLock(ctx, fail)
			defer release()
			if placed(svc.pipeline.Start(ctx)) {
				svc.work(term)
			}
		})
		stop()
		if errors.Is(err, bus.ErrOtherDatabase) {
			return fmt.Errorf(
				"%w: give both the same --clickhouse-dsn or, if its database was made anew, restart that reporter", err)
		}
	}
	return context.Cause(ctx)
}

func (svc *service) work(term context.Context) {
	svc.log.Info("leading")
	var running sync.WaitGroup
	for _, d := range svc.duties {
		if d.run != nil {
			running.Go(func() { d.run(term) })
		}
	}
	running.Wait()
	svc.pipeline.Rest()
	svc.stuck.Store(false)
}

// standBy finds out now, and not on the night when the replica is needed, whether
// it has the leader's key.
func (svc *service) standBy(ctx context.Context, placed func(error) bool) {
	announce := sync.OnceFunc(func() { svc.log.Info("standing by") })
	for wait := 10 * time.Millisecond; sleep(ctx, wait); wait = min(2*wait, time.Second) {
		if !svc.lease.Standby() {
			continue
		}
		known, err := svc.pipeline.CheckKey(ctx)
		if err != nil && !errors.Is(err, pipeline.ErrWrongKey) {
			continue
		}
		if !placed(err) {
			return
		}
		announce()
		if known {
			return
		}
	}
}

// anotherLeads reports whether a replica is known to have the lead. A leader that has
// lost NATS asks ClickHouse: if all have lost it, somebody must still give the metrics.
func (svc *service) anotherLeads() bool {
	if _, err := svc.lease.Term(); err == nil {
		return false
	}
	if svc.lease.Standby() {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	replaced, err := svc.pipeline.HasSuccessor(ctx)
	return replaced && err == nil
}

// project stores reviews. A standby waits for the leader to find them in NATS.
func (svc *service) project(ctx context.Context, reviews []drift.Review) error {
	for {
		if err := svc.pipeline.Reviews(ctx, reviews); !errors.Is(err, bus.ErrNotHeld) {
			return err
		}
		if stored, err := svc.store.LastReview(ctx); err != nil || stored >= reviews[len(reviews)-1].Sequence {
			return err
		}
		if !sleep(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
