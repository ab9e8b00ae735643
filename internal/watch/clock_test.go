package watch

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
)

// A redated transport makes the server's clock seem ahead, as it does to a collector whose own is behind.
type redated struct {
	next  http.RoundTripper
	ahead *atomic.Int64
}

func (t redated) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err == nil {
		response.Header.Set("Date", time.Now().Add(time.Duration(t.ahead.Load())).UTC().Format(http.TimeFormat))
	}
	return response, err
}

func TestTheWatchIsDatedByTheServersClock(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	kind := install(t, c, "redated")
	c.Create(t, kind, "a", size(0))
	var ahead atomic.Int64
	cfg := rest.CopyConfig(reader(t, c, kind).Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return redated{next, &ahead} })
	ahead.Store(int64(-10 * time.Minute))
	w := startWatcher(t, cfg, Options{})
	w.about(kind, 1)

	for i, offset := range []time.Duration{-10 * time.Minute, 0, 10 * time.Minute} {
		ahead.Store(int64(offset))
		server := func() time.Time { return time.Now().Add(offset) }
		began := server()
		eventually(t, "coverage by the server's clock", func() bool {
			return slices.ContainsFunc(w.all(), func(e drift.Evidence) bool {
				return e.Coverage != nil && e.Coverage.Problem == "" && e.Time.After(began)
			})
		})
		began = drift.Instant(server())
		c.Patch(t, kind, "a", size(i+1))
		e := w.about(kind, i+2)[i+1]
		if e.Time.Add(e.ClockError()).Before(began) || e.Time.Add(-e.ClockError()).After(server()) ||
			(offset == 0) != (e.ClockError() == 0) {
			t.Errorf("offset %s: a change after %s is dated %s, give or take %s", offset, began, e.Time, e.ClockError())
		}
		for _, e := range w.all() {
			if e.Time.After(server().Add(time.Minute)) {
				t.Errorf("offset %s: %s is dated %s", offset, e.Type(), e.Time)
			}
		}
	}
}

func TestAProvidersClockIsCorrectedInTheWatch(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	for name, skew := range map[string]time.Duration{"fast": 10 * time.Minute, "slow": -10 * time.Minute} {
		kind := install(t, c, name+"clock")
		began := time.Now().Truncate(time.Second)
		c.Create(t, kubetest.Events(), name+"clock", fmt.Sprintf(
			"{reason: UpdatedExternalResource, count: 1, lastTimestamp: %q, involvedObject: {apiVersion: %s, kind: "+
				"Widget, name: a, uid: u}}",
			began.Add(skew).UTC().Format(time.RFC3339), kind.APIVersion()))
		w := watching(t, reader(t, c, kind).Config, Options{})
		e := w.about(kind, 1)[0]
		if !e.Event.Listed || e.Event.Last.Before(began) || e.Event.Last.After(time.Now()) || e.ClockError() == 0 {
			t.Errorf("%s: an Event of %s is %+v", name, began, e.Event)
		}
		w.stop()
	}
}
