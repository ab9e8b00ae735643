package lease_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/lease"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func connect(t *testing.T, flags bus.Flags) *bus.Bus {
	t.Helper()
	b, err := bus.Connect(t.Context(), flags, slog.New(slog.DiscardHandler))
	expect.OK(t, err)
	t.Cleanup(b.Close)
	return b
}

// A candidate holds a lease whenever it can, and reports each term's context.
type candidate struct {
	*lease.Lease
	bus   *bus.Bus
	terms chan context.Context
	stop  func()
}

func stand(t *testing.T, nats bus.Flags, name string, length time.Duration) candidate {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	c := candidate{bus: connect(t, nats), terms: make(chan context.Context, 100)}
	c.Lease = lease.New(c.bus, "leader", name, length)
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			_ = c.Hold(ctx, func(term context.Context) { c.terms <- term; <-term.Done() })
		}
	})
	c.stop = func() { cancel(); running.Wait() }
	t.Cleanup(c.stop)
	return c
}

func (c candidate) standsBy(t *testing.T) {
	t.Helper()
	for !c.Standby() {
		time.Sleep(10 * time.Millisecond)
	}
	if _, err := c.Term(); !errors.Is(err, lease.ErrNotHeld) {
		t.Fatalf("a standby's term: %v, want ErrNotHeld", err)
	}
}

// With a lease of an hour, only a handover lets these tests end.
func TestALeaseIsHandedOverAtShutdownAndOnRequest(t *testing.T) {
	t.Parallel()
	nats := embeddedtest.NATS(t)
	first := stand(t, nats, "first", time.Hour)
	term := <-first.terms
	before, err := first.Term()
	expect.OK(t, err)
	second := stand(t, nats, "second", time.Hour)
	second.standsBy(t)

	unpin, err := first.Pin(t.Context())
	expect.OK(t, err)
	impatient, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := second.Pin(impatient); !errors.Is(err, lease.ErrNotHeld) || term.Err() != nil {
		t.Fatalf("asking for a pinned lease: %v, and the holder's term: %v; want ErrNotHeld and that it goes on",
			err, term.Err())
	}
	unpin()

	unpin, err = second.Pin(t.Context())
	expect.OK(t, err)
	if term.Err() == nil {
		t.Error("the second has the lease, and the first is still at work")
	}
	first.standsBy(t)
	unpin()

	second.stop()
	<-first.terms
	if after, err := first.Term(); err != nil || after == before {
		t.Errorf("the term is %d (%v), and was %d before another held the lease", after, err, before)
	}
}

func TestALeaseRunsOutForItsHolderBeforeAnotherTakesIt(t *testing.T) {
	t.Parallel()
	nats := embeddedtest.NATS(t)
	first := stand(t, nats, "first", time.Second)
	<-first.terms
	first.bus.Close()
	<-stand(t, nats, "second", time.Hour).terms
	if _, err := first.Term(); !errors.Is(err, lease.ErrNotHeld) {
		t.Errorf("the term of a holder that was cut off: %v, want ErrNotHeld", err)
	}
}

func TestALeaseIsSharedOnlyOnOneDatabase(t *testing.T) {
	t.Parallel()
	nats := embeddedtest.NATS(t)
	first := stand(t, nats, "first", time.Second)
	<-first.terms
	stranger := lease.New(connect(t, nats), "leader", "stranger", time.Hour)
	stranger.Database = "another"
	for {
		err := stranger.Hold(t.Context(), func(context.Context) {})
		if errors.Is(err, lease.ErrOtherDatabase) {
			break
		}
		expect.OK(t, err) // the first was too slow to renew
	}
	if stranger.Standby() {
		t.Error("it stands by, and so would answer from its own database")
	}

	// What a crashed holder left does not keep out a restored database.
	first.bus.Close()
	for stranger.Hold(t.Context(), func(context.Context) {}) != nil {
		t.Log("a last renewal was under way")
	}
}

func TestOneHolderAtATime(t *testing.T) {
	t.Parallel()
	nats := embeddedtest.NATS(t)
	var holders atomic.Int32
	var all sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		schema := lease.New(connect(t, nats), "schema", name, time.Hour)
		all.Go(func() {
			err := schema.Hold(t.Context(), func(context.Context) {
				if holders.Add(1) > 1 {
					t.Error("two hold the lease")
				}
				time.Sleep(50 * time.Millisecond)
				holders.Add(-1)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestAFreedLeaseIsTakenAtOnce(t *testing.T) {
	t.Parallel()
	nats := embeddedtest.NATS(t)
	crashed := stand(t, nats, "crashed", time.Hour)
	<-crashed.terms
	crashed.bus.Close()
	expect.OK(t, lease.FreeAll(t.Context(), connect(t, nats)))
	_, err := stand(t, nats, "restarted", time.Hour).Pin(t.Context())
	expect.OK(t, err)
}
