package pipeline_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/settings"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/leaktest"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// shared is what is too slow to make for each test.
var shared struct {
	// clickHouse returns the DSN of a server, on which each test has a database.
	clickHouse func() (string, error)
	rules      correlate.Rules
	settings   settings.Settings
}

func TestMain(m *testing.M) {
	embedded.Engine()
	dir, err := os.MkdirTemp("", "driftwindow-pipeline-")
	if err != nil {
		log.Fatal(err)
	}
	folder, err := embedded.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	shared.clickHouse = sync.OnceValues(func() (dsn string, err error) {
		library := os.Getenv("DRIFTWINDOW_CLICKHOUSE_LIBRARY")
		if library == "" {
			library, err = embedded.Locate(context.Background(), os.Stderr)
			if err != nil {
				return "", err
			}
		}
		return folder.ClickHouse(context.Background(), library, slog.New(slog.DiscardHandler))
	})
	shared.settings, shared.rules, err = ruleset.Load([]string{pipelinetest.Provider}, 10*time.Minute, nil, "", nil)
	if err != nil {
		log.Fatal(err)
	}
	leaktest.Main(leaktest.Func(func() int {
		code := m.Run()
		if err := errors.Join(folder.Close(), os.RemoveAll(dir)); err != nil {
			log.Fatal(err)
		}
		return code
	}))
}

// cuts returns the places at which a test cuts a batch: every stride-th from the
// first or, if FAULT_ROUNDS is set, all. The test ends the list.
func cuts(first, stride int64) iter.Seq[int64] {
	if os.Getenv("FAULT_ROUNDS") != "" {
		first, stride = 1, 1
	}
	return func(yield func(int64) bool) {
		for at := first; yield(at); {
			at += stride
		}
	}
}

// A tap stands before ClickHouse. It measures the traffic, and can fail an insert.
type tap struct {
	clickhouse http.Handler

	requests, bytesRead atomic.Int64
	// fuse counts down the inserts, and the one that takes it to zero fails.
	fuse atomic.Int64
	// applied makes that insert take effect before it fails.
	applied atomic.Bool
	// before, if set, is called ahead of each request.
	before atomic.Pointer[func()]
}

func (p *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short body fails in ClickHouse
	r.Body = io.NopCloser(bytes.NewReader(body))
	if before := p.before.Load(); before != nil {
		(*before)()
	}
	inserts := strings.HasPrefix(r.URL.Query().Get("query"), "INSERT") || bytes.Contains(body, []byte("INSERT INTO"))
	fails := inserts && p.fuse.Add(-1) == 0
	answer := httptest.NewRecorder()
	if !fails || p.applied.Load() {
		p.clickhouse.ServeHTTP(answer, r)
	}
	if fails {
		http.Error(w, "cut off by the test", http.StatusBadGateway)
		return
	}
	if !bytes.Contains(body, []byte("version()")) { // which opens a connection
		p.requests.Add(1)
		p.bytesRead.Add(int64(answer.Body.Len()))
	}
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // the client notices
}

// A rig is a pipeline on a database of its own, and all the evidence it took.
type rig struct {
	t        testing.TB
	tap      *tap
	dsn      string // around the tap
	bus      *bus.Bus
	key      *ledger.Key
	store    *store.Store
	rules    correlate.Rules
	settings map[string]settings.Settings // by the rules' fingerprint, since they are slow to make
	pipeline *pipeline.Pipeline
	evidence []drift.Evidence
	// stop ends the pipeline's Run, and is nil if the rig does without.
	stop func()
}

func newRig(t testing.TB) *rig {
	t.Helper()
	server, err := shared.clickHouse()
	expect.OK(t, err)
	dsn, err := url.Parse(server)
	expect.OK(t, err)
	r := &rig{t: t, dsn: server, bus: pipelinetest.Bus(t), key: pipelinetest.Key(t), rules: shared.rules}
	r.settings = map[string]settings.Settings{shared.settings.Fingerprint: shared.settings}
	dsn.Path = "/test_" + rand.Text()
	r.sql(fmt.Sprint("CREATE DATABASE ", dsn.Path[1:]))
	r.dsn = dsn.String()
	r.tap, r.store = r.connect()
	r.restart()
	return r
}

// connect opens the rig's database through a new tap.
func (r *rig) connect() (*tap, *store.Store) {
	r.t.Helper()
	dsn, err := url.Parse(r.dsn)
	expect.OK(r.t, err)
	tapped := &tap{clickhouse: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: dsn.Host})}
	front := httptest.NewServer(tapped)
	r.t.Cleanup(front.Close)
	dsn.Host = front.Listener.Addr().String()
	s, err := store.Open(r.t.Context(), dsn.String())
	expect.OK(r.t, err)
	r.t.Cleanup(func() { s.Close() })
	return tapped, s
}

// restart forgets all that is not stored.
func (r *rig) restart() {
	if r.stop == nil {
		r.pipeline = r.replica()
	} else {
		r.stop()
		r.run()
	}
}

// run restarts the pipeline as the service does, with Run beside Offer. Tests that count
// or cut off requests do without, since Run makes its own at any moment.
func (r *rig) run() *rig {
	p := r.replica()
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx) })
	r.pipeline, r.stop = p, func() { cancel(); running.Wait() }
	r.t.Cleanup(r.stop)
	return r
}

// awaitRun gives Run the time to finish what Offer has put off.
func (r *rig) awaitRun() {
	if r.stop == nil {
		return
	}
	want := pipelinetest.Plain(replay.All(r.rules, r.evidence, time.Time{}).Incidents)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if cmp.Equal(want, pipelinetest.Plain(r.list(drift.Filter{})), cmpopts.EquateEmpty()) {
			return
		}
	}
}

func (r *rig) replica() *pipeline.Pipeline { return r.replicaOn(r.store) }

func (r *rig) replicaOn(s *store.Store) *pipeline.Pipeline {
	fingerprint := r.rules.Fingerprint()
	if _, made := r.settings[fingerprint]; !made {
		r.settings[fingerprint] = pipelinetest.Settings(r.t, r.rules)
	}
	return pipeline.New(pipeline.Options{
		Store: s, Bus: r.bus, Key: r.key, Rules: r.rules, Settings: r.settings[fingerprint],
		Log: slog.New(slog.DiscardHandler),
	})
}

// sql runs statements as someone with the database's password would.
func (r *rig) sql(statements ...string) {
	r.t.Helper()
	db, err := sql.Open("clickhouse", r.dsn)
	expect.OK(r.t, err)
	defer db.Close()
	for _, statement := range statements {
		if strings.HasPrefix(statement, "ALTER") {
			statement += " SETTINGS mutations_sync = 2"
		}
		_, err := db.ExecContext(r.t.Context(), statement)
		expect.OK(r.t, err)
	}
}

// audit returns the findings as lines, and the size of the ledger.
func (r *rig) audit() (findings []string, leaves int64) {
	r.t.Helper()
	audit, err := r.pipeline.Audit(r.t.Context())
	expect.OK(r.t, err)
	for _, f := range audit.Findings {
		findings = append(findings, f.String())
	}
	return findings, audit.Leaves
}

// sound holds the store to the ledger, and returns the number of leaves.
func (r *rig) sound(when string) int64 {
	r.t.Helper()
	findings, leaves := r.audit()
	expect.Alike(r.t, "findings "+when, nil, findings)
	return leaves
}

// take gives the pipeline one batch.
func (r *rig) take(parts ...[]drift.Evidence) {
	r.t.Helper()
	batch := slices.Concat(parts...)
	r.evidence = append(r.evidence, batch...)
	expect.OK(r.t, r.pipeline.Offer(r.t.Context(), batch))
	if r.stop == nil {
		expect.OK(r.t, r.pipeline.Flush(r.t.Context()))
	}
}

// cost returns the requests that a batch takes, and the bytes that it reads.
func (r *rig) cost(parts ...[]drift.Evidence) (requests, bytesRead int64) {
	r.t.Helper()
	r.tap.requests.Store(0)
	r.tap.bytesRead.Store(0)
	r.take(parts...)
	return r.tap.requests.Load(), r.tap.bytesRead.Load()
}

func (r *rig) list(f drift.Filter) []drift.Incident {
	r.t.Helper()
	incidents, _, err := r.store.Page(r.t.Context(), f, "", "", 100_000)
	expect.OK(r.t, err)
	return incidents
}

// only returns a bucket's one incident.
func (r *rig) only(b pipelinetest.Bucket) drift.Incident {
	r.t.Helper()
	incidents := r.list(drift.Filter{ControlPlane: b.Plane, Name: b.Name})
	if len(incidents) != 1 {
		r.t.Fatalf("%s has %d incidents, want one: %+v", b.Name, len(incidents), incidents)
	}
	return incidents[0]
}

func (r *rig) revisions(id string) []drift.Incident {
	r.t.Helper()
	revisions, err := r.store.Revisions(r.t.Context(), id)
	expect.OK(r.t, err)
	return revisions
}

func (r *rig) unmatched() (count int) {
	r.t.Helper()
	kinds, err := r.store.Unmatched(r.t.Context(), drift.Span{})
	expect.OK(r.t, err)
	for _, kind := range kinds {
		count += kind.Count
	}
	return count
}
