package writelock_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/store/writelock"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	os.Exit(m.Run())
}

func open(t *testing.T) *store.Store {
	t.Helper()
	s := expect.Must(store.Open(t.Context(), embeddedtest.ClickHouse(t).Native))
	t.Cleanup(func() { s.Close() })
	return s
}

// leader has a lease of its own, as a reporter does that shares NATS with nobody.
func leader(s *store.Store, name string, lease time.Duration) *writelock.Lock {
	return writelock.New(writelock.Options{
		Store: s, Name: name, Lease: lease, Log: slog.New(slog.DiscardHandler),
		Term: func() (uint64, error) { return 1, nil },
	})
}

func TestOfThoseThatStartTogetherOneWrites(t *testing.T) {
	t.Parallel()
	s := open(t)
	ctx, stop := context.WithCancel(t.Context())
	var starting, keeping sync.WaitGroup
	var writers atomic.Int32
	for _, name := range []string{"a", "b", "c"} {
		lock := leader(s, name, 4*time.Second)
		starting.Go(func() {
			switch _, err := lock.Ensure(ctx); {
			case err == nil:
				writers.Add(1)
				keeping.Go(func() { _ = lock.Keep(ctx) }) // one that lost the lock would make a second writer
			case !errors.Is(err, writelock.ErrOtherNATS):
				t.Error(err)
			}
		})
	}
	starting.Wait()
	stop()
	keeping.Wait()
	expect.Alike(t, "writers", 1, writers.Load())
}

func TestASilentHolderIsReplacedAndLearnsOfIt(t *testing.T) {
	t.Parallel()
	s := open(t)
	// Neither a claim that is dated ahead nor a silent holder's lasts.
	ahead := store.WriteLock{Holder: "ahead", Sequence: 1, Seen: time.Now().Add(time.Hour), Millis: 500}
	expect.OK(t, s.SetWriteLock(t.Context(), ahead))
	frozen := leader(s, "frozen", time.Second)
	before := expect.Must(frozen.Ensure(t.Context()))
	expect.Must(leader(s, "successor", time.Second).Ensure(t.Context()))
	if after := expect.Must(frozen.Ensure(t.Context())); after == before {
		t.Errorf("the epoch is still %d, though another has had the lock", after)
	}
}
