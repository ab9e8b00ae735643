package watch

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
	"github.com/driftwindow/driftwindow/internal/testutil/leaktest"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
	"github.com/driftwindow/driftwindow/internal/watch/recording"
)

// shared is the API server of the tests that leave it in one piece. Each keeps
// to API groups of its own.
var shared struct {
	once    sync.Once
	cluster *kubetest.Cluster
	err     error
}

func TestMain(m *testing.M) {
	expect.MostlyWaiting(4)
	leaktest.Main(leaktest.Func(func() int {
		code := m.Run()
		if shared.cluster != nil {
			shared.cluster.Stop()
		}
		return code
	}))
}

func sharedCluster(t *testing.T) *kubetest.Cluster {
	t.Helper()
	shared.once.Do(func() { shared.cluster, shared.err = kubetest.Start() })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.cluster
}

// install defines a managed kind in a group of the test's own.
func install(t *testing.T, c *kubetest.Cluster, group string) kubetest.Kind {
	t.Helper()
	kind := kubetest.Kind{Group: group + ".example.com", Version: "v1", Name: "Widget"}
	c.Install(t, kind, "crossplane", "managed")
	return kind
}

// reader returns a user who may list and watch CRDs, Events and the given kinds.
func reader(t *testing.T, c *kubetest.Cluster, kinds ...kubetest.Kind) *kubetest.User {
	t.Helper()
	user := c.User(t)
	user.Allow(t, append(kinds, kubetest.CRDs(), kubetest.Events())...)
	return user
}

// A testWatcher runs a Watcher and keeps what it publishes.
type testWatcher struct {
	*Watcher
	t    *testing.T
	stop func()
	away sync.Mutex // held to make the sink wait

	mu       sync.Mutex
	evidence []drift.Evidence
}

func startWatcher(t *testing.T, cfg *rest.Config, opts Options) *testWatcher {
	t.Helper()
	opts.ControlPlane, opts.Controllers, opts.Heartbeat = "test", ruleset.Controllers(), 200*time.Millisecond
	watcher, err := New(cfg, opts)
	if err != nil {
		t.Fatal(err)
	}
	w := &testWatcher{Watcher: watcher, t: t}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- watcher.Run(ctx, w.sink) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	t.Cleanup(w.stop)
	return w
}

// watching starts a testWatcher and waits for its first heartbeat.
func watching(t *testing.T, cfg *rest.Config, opts Options) *testWatcher {
	t.Helper()
	w := startWatcher(t, cfg, opts)
	w.awaitBeat()
	return w
}

func (w *testWatcher) sink(_ context.Context, batch []drift.Evidence) error {
	w.away.Lock()
	defer w.away.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range batch {
		if err := e.Validate(); err != nil {
			return err
		}
	}
	w.evidence = append(w.evidence, batch...)
	return nil
}

func (w *testWatcher) all() []drift.Evidence {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.evidence)
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitBeat waits until the coverage has passed this moment.
func (w *testWatcher) awaitBeat() {
	w.t.Helper()
	at := time.Now()
	eventually(w.t, "a heartbeat", func() bool {
		return slices.ContainsFunc(w.all(), func(e drift.Evidence) bool {
			return e.Coverage != nil && e.Coverage.Problem == "" && e.Time.After(at)
		})
	})
}

func (w *testWatcher) awaitProblem(groupKind, words string) {
	w.t.Helper()
	eventually(w.t, "a problem that says "+words, func() bool {
		return slices.ContainsFunc(w.all(), func(e drift.Evidence) bool {
			return e.Coverage != nil && e.Coverage.Scope.GroupKind == groupKind &&
				strings.Contains(e.Coverage.Problem, words)
		})
	})
}

// watched reports whether the published coverage includes a kind at a time.
func (w *testWatcher) watched(kind kubetest.Kind, at time.Time) bool {
	at, covered := drift.Instant(at), false
	for _, e := range w.all() {
		switch c := e.Coverage; {
		case c == nil || !c.Overlaps(drift.Span{From: at, Until: at}):
		case c.Problem == "":
			covered = true
		case c.Scope.GroupKind == groupKind(kind):
			return false
		}
	}
	return covered
}

// awaitWatched waits until a kind is covered again.
func (w *testWatcher) awaitWatched(kind kubetest.Kind) {
	w.t.Helper()
	eventually(w.t, "the coverage of "+groupKind(kind), func() bool {
		at := time.Now()
		w.awaitBeat()
		return w.watched(kind, at)
	})
}

func groupKind(k kubetest.Kind) string { return k.Name + "." + k.Group }

// about waits for at least n pieces of evidence about a kind, and returns all.
func (w *testWatcher) about(kind kubetest.Kind, n int) []drift.Evidence {
	w.t.Helper()
	var found []drift.Evidence
	eventually(w.t, "evidence about "+groupKind(kind), func() bool {
		found = nil
		for _, e := range w.all() {
			if r, ok := e.Resource(); ok && r.GroupKind() == groupKind(kind) {
				found = append(found, e)
			}
		}
		return len(found) >= n
	})
	return found
}

// expect compares all evidence about a kind with its summaries. A machine too
// busy to watch in time may mark more as listed, if the coverage says so too.
func (w *testWatcher) expect(kind kubetest.Kind, want ...string) {
	w.t.Helper()
	found := w.about(kind, len(want))
	got := watchtest.Summaries(found)
	for i := range want {
		if got[i] == want[i]+" listed" {
			w.awaitBeat()
			if !w.watched(kind, found[i].Time) {
				got[i] = want[i]
			}
		}
	}
	check(w.t, want, got)
}

func check[T any](t *testing.T, want, got T) {
	t.Helper()
	expect.Equal(t, "the result", want, got)
}

func options() Options {
	return Options{ControlPlane: "test", Controllers: ruleset.Controllers()}
}

// evidenceIn reads a recording, for tests that hold it against a live watch.
func evidenceIn(t *testing.T, file []byte) (evidence []drift.Evidence) {
	t.Helper()
	_, err := recording.Read(t.Context(), "-", bytes.NewReader(file), "test", ruleset.Controllers(),
		func(_ context.Context, batch []drift.Evidence) error {
			evidence = append(evidence, batch...)
			return nil
		})
	if err != nil {
		t.Fatal(err)
	}
	return evidence
}
