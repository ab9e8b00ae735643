package server

import (
	"context"
	"sync"

	"github.com/driftwindow/driftwindow/internal/bus/lease"
	"github.com/driftwindow/driftwindow/internal/store/writelock"
)

// writeLock returns the lock on an outside ClickHouse, and has the lease handed over
// when it cannot be renewed. The embedded one has the data folder's lock, and needs none.
func (svc *service) writeLock() *writelock.Lock {
	if svc.ClickHouseDSN == "" {
		return nil
	}
	lock := writelock.New(writelock.Options{
		Store: svc.store, Name: svc.lease.Name(), Term: svc.lease.Term, Lease: svc.Lease, Log: svc.Log,
	})
	svc.lease.Worker = lease.Worker{Failing: lock.Failing, Try: lock.Try}
	return lock
}

// keepWriteLock renews the lock until stop is called, which gives it up.
func (svc *service) keepWriteLock(ctx context.Context, fail func(error)) (stop func()) {
	if svc.pipeline.Lock == nil {
		return func() {}
	}
	// The batch that is under way at shutdown is finished under the lock.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() {
		if err := svc.pipeline.Lock.Keep(ctx); err != nil {
			fail(err)
		}
	})
	return func() { cancel(); keeper.Wait() }
}
