package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus/lease"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/pipeline"
)

func (svc *service) newLease(role string) *lease.Lease {
	host, _ := os.Hostname() // only to help whoever reads the lease
	return lease.New(svc.bus, role, host+"-"+rand.Text(), svc.Lease)
}

// lead runs the tasks whenever this replica holds the lease, until ctx ends or it
// cannot lead. It calls serve when it first leads or stands by.
func (svc *service) lead(ctx context.Context, serve func()) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var serving bool
	// roleKnown takes the outcome of becoming leader or standby, and reports whether to go on.
	roleKnown := func(err error) bool {
		switch {
		case errors.Is(err, pipeline.ErrWrongKey):
			fail(fmt.Errorf("%w than %s: pass that one as --ledger-key or, to replace it, "+
				"add its public half to this file", err, svc.keyFile))
		case serving: // the next batch tries again, and readiness reports it
		case err != nil && !errors.Is(err, lease.ErrNotHeld): // which a wait for the write lock can end in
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
		standby.Go(func() { svc.standBy(waiting, roleKnown) })
		stop := func() { stopWaiting(); standby.Wait() }
		err := svc.lease.Hold(ctx, func(term context.Context) {
			stop()
			release := svc.keepWriteLock(ctx, fail)
			defer release()
			proceed := roleKnown(svc.pipeline.Start(ctx))
			if proceed {
				svc.runTasks(term)
			}
		})
		stop()
		if errors.Is(err, lease.ErrOtherDatabase) {
			return fmt.Errorf(
				"%w: give both the same --clickhouse-dsn or, if its database was recreated, restart that reporter", err)
		}
	}
	return context.Cause(ctx)
}

func (svc *service) runTasks(term context.Context) {
	svc.Log.Info("leading")
	var running sync.WaitGroup
	for _, task := range svc.tasks {
		running.Go(func() { task.run(term) })
	}
	running.Wait()
	svc.pipeline.Reset()
	svc.stuck.Store(false)
}

// standBy checks now, rather than at a takeover, that the replica has
// the leader's key.
func (svc *service) standBy(ctx context.Context, roleKnown func(error) bool) {
	announce := sync.OnceFunc(func() { svc.Log.Info("standing by") })
	for wait := 10 * time.Millisecond; parallel.Sleep(ctx, wait); wait = min(2*wait, time.Second) {
		if !svc.lease.Standby() {
			continue
		}
		known, err := svc.pipeline.CheckKey(ctx)
		if err != nil && !errors.Is(err, pipeline.ErrWrongKey) {
			continue
		}
		proceed := roleKnown(err)
		if !proceed {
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

// storeReviews stores reviews. A standby waits for the leader to find them in NATS.
func (svc *service) storeReviews(ctx context.Context, reviews []drift.Review) error {
	for {
		err := svc.pipeline.Reviews(ctx, reviews)
		if !errors.Is(err, lease.ErrNotHeld) {
			return err
		}
		if stored, err := svc.store.LastReview(ctx); err != nil || stored >= reviews[len(reviews)-1].Sequence {
			return err
		}
		waited := parallel.Sleep(ctx, 100*time.Millisecond)
		if !waited {
			return ctx.Err()
		}
	}
}
