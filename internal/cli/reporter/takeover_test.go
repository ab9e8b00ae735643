package reporter_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// A link is one reporter's way to ClickHouse.
type link struct {
	dsn string
	// fault, if set, is called ahead of each request.
	fault  atomic.Pointer[func(*http.Request)]
	faults atomic.Int64
}

func linkTo(t *testing.T, dsn string) *link {
	u, l := expect.Must(url.Parse(dsn)), &link{}
	clickhouse := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: u.Host})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := l.fault.Load(); fault != nil {
			l.faults.Add(1)
			(*fault)(r)
		}
		// Otherwise the answer's first byte closes the request's body, and the proxy,
		// if it has yet to see that body's end, cuts the answer off.
		if body, err := io.ReadAll(r.Body); err == nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			clickhouse.ServeHTTP(w, r)
		} else {
			refuse(r)
		}
	}))
	t.Cleanup(front.Close)
	u.Host = front.Listener.Addr().String()
	l.dsn = u.String()
	return l
}

func refuse(*http.Request) { panic(http.ErrAbortHandler) }

func refuseInserts(r *http.Request) {
	if strings.HasPrefix(r.URL.Query().Get("query"), "INSERT") {
		refuse(r)
	}
}

func newKey(t *testing.T) string {
	key := filepath.Join(t.TempDir(), "ledger.key")
	launch(t, "keygen", key).exits(0, "Fingerprint")
	return key
}

func TestALeaderThatLosesClickHouseHandsOver(t *testing.T) {
	t.Parallel()
	nats, dsn, key := embeddedtest.NATS(t), embeddedtest.ClickHouse(t).HTTP, newKey(t)
	replica := func(l *link) *process {
		return serving(t, "--nats-url", nats.NATSURL, "--clickhouse-dsn", l.dsn, "--ledger-key", key, "--lease", "2s")
	}
	firstLink, secondLink := linkTo(t, dsn), linkTo(t, dsn)
	first, second := replica(firstLink), replica(secondLink)
	const handover = "handing the lease to a replica that can work"

	// Both can read and neither can write, so the lease has no better holder.
	secondLink.fault.Store(new(refuseInserts))
	firstLink.fault.Store(new(refuseInserts))
	evidence := publish(t, nats, stillOpen("invoices"))
	first.probes("/readyz", http.StatusServiceUnavailable)
	second.until("it had tried ClickHouse for a while", func() bool { return secondLink.faults.Load() >= 10 })
	if strings.Contains(first.log.String(), handover) {
		t.Fatalf("the lease went to a replica that cannot write either:\n%s", &first.log)
	}

	secondLink.fault.Store(nil)
	second.lists(1, evidence)
	first.until("it handed over", func() bool { return strings.Contains(first.log.String(), handover) })

	// The lease goes back, though the second's batch never ends.
	firstLink.fault.Store(nil)
	mended := make(chan struct{})
	mend := sync.OnceFunc(func() { secondLink.fault.Store(nil); close(mended) })
	defer mend()
	secondLink.fault.Store(new(func(*http.Request) { <-mended }))
	evidence = append(evidence, publish(t, nats, stillOpen("logs"))...)
	first.lists(2, evidence)

	mend()
	second.probes("/readyz", http.StatusOK)
	// The audit needs the lease, which may still be changing hands.
	var audit *process
	second.until("it answered an audit", func() bool {
		audit = launch(t, "audit", "--url", second.url)
		<-audit.exited
		return !strings.Contains(audit.log.String(), "ClickHouse did not answer")
	})
	audit.exits(0, "The database is as the ledger says")
}

func TestReportersWithANATSEachDoNotForkTheLedger(t *testing.T) {
	t.Parallel()
	shared := []string{"--clickhouse-dsn", embeddedtest.ClickHouse(t).HTTP, "--ledger-key", newKey(t), "--lease", "3s"}
	on := func(nats bus.Flags) []string { return slices.Concat(shared, []string{"--data-dir", nats.DataDir}) }
	old, other := bus.Flags{DataDir: t.TempDir()}, bus.Flags{DataDir: t.TempDir()}
	first := serving(t, on(old)...)
	evidence := publish(t, old, stillOpen("first"))
	first.lists(1, evidence)

	stranger := launch(t, serveArgs(t, on(other)...)...).exits(1, "give both the same --nats-url")
	if strings.Contains(stranger.log.String(), `"serving"`) {
		t.Errorf("it served meanwhile:\n%s", &stranger.log)
	}
	launch(t, "audit", "--url", first.url).exits(0, "The database is as the ledger says")

	// One after the other is a NATS that was replaced, and then one that was restored.
	for i, nats := range []bus.Flags{other, old} {
		first.stop()
		first.exits(0, "stopped")
		first = serving(t, on(nats)...)
		evidence = append(evidence, publish(t, nats, stillOpen("then-"+strconv.Itoa(i)))...)
		first.lists(2+i, evidence)
		launch(t, "audit", "--url", first.url).exits(0, "The database is as the ledger says")
	}
}
