package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
)

// restarting runs a testWatcher as the collector does: again after each restore of etcd.
func restarting(t *testing.T, cfg *rest.Config) *testWatcher {
	t.Helper()
	watcher, err := New(cfg,
		Options{ControlPlane: "test", Controllers: ruleset.Controllers(), Heartbeat: 200 * time.Millisecond})
	expect.OK(t, err)
	w := &testWatcher{Watcher: watcher, t: t}
	done := make(chan error)
	go func() {
		err := ErrRestored
		for errors.Is(err, ErrRestored) {
			err = watcher.Run(t.Context(), w.sink)
		}
		done <- err
	}()
	t.Cleanup(func() { expect.OK(t, <-done) })
	w.awaitBeat()
	return w
}

// awaitLast waits until the newest evidence about the resource a is as summarized.
func (w *testWatcher) awaitLast(kind kubetest.Kind, want string) {
	w.t.Helper()
	eventually(w.t, want, func() bool {
		other := func(e drift.Evidence) bool { return e.Observation.Resource.Name != "a" }
		got := watchtest.Summaries(slices.DeleteFunc(w.about(kind, 1), other))
		return len(got) > 0 && slices.Contains([]string{want, want + " listed"}, got[len(got)-1])
	})
}

func TestARestoredEtcdIsListedAgain(t *testing.T) {
	t.Parallel()
	c := kubetest.New(t)
	kind := install(t, c, "restored")
	c.Create(t, kind, "a", size(1))
	c.Create(t, kind, "noise", size(1))
	advance := func(revisions int) {
		for i := range revisions {
			c.Patch(t, kind, "noise", fmt.Sprintf(`metadata: {labels: {count: "%d"}}`, i))
		}
	}
	proxy := kubetest.NewProxy(t, c.Config)
	w := restarting(t, proxy.Config)

	t.Log("under an API server that keeps its cache")
	restore := c.BackUpEtcd(t)
	advance(200)
	c.Patch(t, kind, "a", size(2))
	w.awaitLast(kind, `a {"size":2}`)
	w.awaitBeat()
	w.awaitBeat()
	restore()
	w.awaitProblem("", "etcd has gone back")
	// Whether the kind or the whole control plane is reported depends on the version of etcd.
	eventually(t, "the cache to be reported", func() bool {
		return slices.ContainsFunc(w.all(), func(e drift.Evidence) bool {
			return e.Coverage != nil && e.Coverage.Problem == errStaleCache.Error()
		})
	})
	during := time.Now()

	t.Log("with the API server restarted")
	c.KillServer()
	expect.OK(t, c.StartServer())
	w.awaitLast(kind, `a {"size":1}`)
	w.awaitWatched(kind)
	c.Patch(t, kind, "a", size(3))
	w.awaitLast(kind, `a {"size":3}`)
	check(t, false, w.watched(kind, during))

	t.Log("past its former revision before the collector is back")
	restore = c.BackUpEtcd(t)
	advance(150)
	c.Patch(t, kind, "a", size(4))
	w.awaitLast(kind, `a {"size":4}`)
	proxy.Cut()
	during = time.Now()
	c.KillServer()
	restore()
	expect.OK(t, c.StartServer())
	advance(250)
	eventually(t, "the break to be long", func() bool { return time.Since(during) > 2*maxDelay })
	proxy.Mend()
	w.awaitLast(kind, `a {"size":3}`)
	w.awaitWatched(kind)
	check(t, false, w.watched(kind, during))
}

func TestACacheThatStaysAheadOfEtcdIsAProblemUntilItsServerRestarts(t *testing.T) {
	var c continuity
	for i, probe := range []struct {
		found revisions
		want  error
	}{
		{revisions{300, 300}, nil},
		{revisions{301, 302}, nil},
		{revisions{301, 100}, ErrRestored},
		{revisions{301, 105}, errStaleCache},
		{revisions{110, 110}, ErrRestored},
		{revisions{111, 111}, nil},
	} {
		if got := c.advance(probe.found); !errors.Is(got, probe.want) {
			t.Errorf("probe %d: got %v, want %v", i, got, probe.want)
		}
	}
}

func TestRevisionsThatDoNotShowARestore(t *testing.T) {
	for name, probes := range map[string][]revisions{
		"one etcd":                         {{10, 10}, {10, 11}, {15, 15}},
		"an etcd for Events that is ahead": {{10, 900}, {12, 950}, {12, 950}},
		"one that is behind":               {{900, 10}, {950, 12}, {951, 12}},
		"two whose revisions cross":        {{10, 8}, {12, 13}, {20, 14}, {30, 15}},
	} {
		var c continuity
		for _, found := range probes {
			if err := c.advance(found); err != nil {
				t.Errorf("%s, at %v: %v", name, found, err)
			}
		}
	}
}

func TestAClusterIsKnownWithOrWithoutItsNamespace(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	install(t, c, "identity")
	identify := func(cfg *rest.Config) (*Watcher, drift.Cluster) {
		w := expect.Must(New(cfg, options()))
		cluster, err := w.Identify(t.Context())
		expect.OK(t, err)
		return w, cluster
	}
	w, full := identify(c.Config)
	_, limited := identify(reader(t, c).Config)
	if full.Namespace == "" || limited.Namespace != "" || limited.ID() == "" || !limited.Same(full) {
		t.Errorf("an administrator finds %#v, and a reader of CRDs %#v", full, limited)
	}

	// To a watcher that began on another cluster, this one has taken its address.
	w.continuity.cluster = drift.Cluster{Namespace: "another"}
	err := w.Run(t.Context(), func(_ context.Context, batch []drift.Evidence) error {
		for _, e := range batch {
			if e.Coverage == nil || e.Coverage.Problem == "" {
				t.Errorf("published %+v under the other cluster's name", e)
			}
		}
		return nil
	})
	if other, ok := errors.AsType[OtherClusterError](err); !ok || !other.Cluster.Same(full) {
		t.Errorf("Run ended with %v, want an OtherClusterError", err)
	}
}
