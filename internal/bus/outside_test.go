package bus_test

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// outside starts a server as an operator would: with NATS's own defaults.
func outside(t *testing.T, opts *server.Options) *server.Server {
	t.Helper()
	opts.Host, opts.Port, opts.StoreDir, opts.NoSigs = "127.0.0.1", server.RANDOM_PORT, t.TempDir(), true
	opts.JetStreamMaxStore, opts.AuthTimeout, opts.TLSTimeout = 1<<40, 30, 30
	srv, err := server.NewServer(opts)
	expect.OK(t, err)
	srv.Start()
	t.Cleanup(func() { srv.Shutdown(); srv.WaitForShutdown() })
	if !srv.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return srv
}

// unused returns a loopback address at which nothing listens.
func unused(t *testing.T) *net.TCPAddr {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.OK(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}

func TestBadConnectionsNameTheirCause(t *testing.T) {
	t.Parallel()
	host := outside(t, &server.Options{Username: "user", Password: "right"}).Addr().String()
	damaged := t.TempDir()
	expect.OK(t, os.WriteFile(filepath.Join(damaged, "nats.json"), []byte("{"), 0o600))
	url := "nats://user:right@" + host
	for name, tc := range map[string]struct {
		flags bus.Flags
		want  string
	}{
		"nothing listens": {
			bus.Flags{NATSURL: "nats://user:hunter2@" + unused(t).String()}, "check that it runs",
		},
		"a wrong password": {
			bus.Flags{NATSURL: "nats://user:hunter2@" + host}, "NATS at " + host + " refuses the credentials",
		},
		"an unescaped password": {bus.Flags{NATSURL: "nats://user:hunter2/%@" + host}, "percent-encoded"},
		"missing credentials":   {bus.Flags{NATSURL: url, NATSCredentials: "/none.creds"}, "/none.creds"},
		"a missing CA":          {bus.Flags{NATSURL: url, NATSCA: "/none.pem"}, "/none.pem"},
		"half a certificate":    {bus.Flags{NATSURL: url, NATSCert: "/a.pem"}, "--nats-key"},
		"TLS without a server":  {bus.Flags{DataDir: damaged, NATSCA: "/a.pem"}, "--nats-url"},
		"a damaged data folder": {bus.Flags{DataDir: damaged}, "restart the reporter"},
		"no data folder":        {bus.Flags{}, "--data-dir"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := bus.Connect(t.Context(), tc.flags, quiet())
			wantError(t, err, tc.want)
			if text := fmt.Sprint(err); strings.Contains(text, "hunter2") || strings.Contains(text, "\n") {
				t.Errorf("want one line without the password, got %q", text)
			}
		})
	}
	wantError(t, connect(t, bus.Flags{NATSURL: url}, quiet()).Prepare(t.Context()), "--jetstream")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	issuer.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	expect.OK(t,
		os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	url := outside(t,
		&server.Options{JetStream: true, TLSConfig: &tls.Config{Certificates: issuer.TLS.Certificates}}).ClientURL()

	_, err := bus.Connect(t.Context(), bus.Flags{NATSURL: url}, quiet())
	wantError(t, err, "certificate")
	expect.OK(t, connect(t, bus.Flags{NATSURL: url, NATSCA: ca}, quiet()).Prepare(t.Context()))
}

func TestSizesOnADefaultServer(t *testing.T) {
	t.Parallel()
	b := connect(t, bus.Flags{NATSURL: outside(t, &server.Options{JetStream: true}).ClientURL()}, quiet())
	expect.OK(t, b.Prepare(t.Context()))
	sink := b.Sink("prod")

	huge := calls("huge")[0]
	huge.Call.Request = drift.JSON(`"` + strings.Repeat("a", 16<<20) + `"`)
	for want, bad := range map[string]drift.Evidence{
		"max_payload": bulky("x", 2<<20), "larger than 16 MiB": huge, "no ID": calls("")[0],
	} {
		wantError(t, sink(t.Context(), append(calls("refused with it"), bad)), want)
	}
	settle(t, b, bus.Status{})

	var large []drift.Evidence
	for n := range 30 {
		large = append(large, bulky(fmt.Sprint(n), 100<<10))
	}
	expect.OK(t, sink(t.Context(), large))
	receives(t, consume(t, b), idsOf(large)...)
}

func TestDenialsNameTheirCause(t *testing.T) {
	t.Parallel()
	host := outside(t, &server.Options{JetStream: true, Users: []*server.User{
		{Username: "hub", Password: "h"},
		{Username: "prod", Password: "p", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Allow: []string{
				"driftwindow.prod.evidence.kubernetes.prod",
				"driftwindow.prod.evidence.cloudtrail.111122223333",
				"driftwindow.prod.evidence.cloudtrail.=",
				"$KV.DRIFTWINDOW_CHECKPOINTS.prod.>",
				"$JS.API.DIRECT.GET.KV_DRIFTWINDOW_CHECKPOINTS.$KV.DRIFTWINDOW_CHECKPOINTS.prod.>",
				"$JS.API.STREAM.INFO.KV_DRIFTWINDOW_CHECKPOINTS",
			}},
			Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX_prod.>"}},
		}},
	}}).Addr().String()
	hub := connect(t, bus.Flags{NATSURL: "nats://hub:h@" + host}, quiet())
	expect.OK(t, hub.Prepare(t.Context()))
	spoke := func(t *testing.T, inbox string) *bus.Bus {
		return connect(t, bus.Flags{NATSURL: "nats://prod:p@" + host, NATSInbox: inbox}, quiet())
	}
	checkpoints := func(t *testing.T, collector string) *bus.Checkpoints {
		c, err := spoke(t, "_INBOX_prod").Checkpoints(t.Context(), collector)
		expect.OK(t, err)
		return c
	}

	publish(t, spoke(t, "_INBOX_prod"), "own")
	own := checkpoints(t, "prod")
	expect.OK(t, own.Save(t.Context(), "key", 1))
	if found, err := own.Load(t.Context(), "key", new(int)); !found || err != nil {
		t.Errorf("its own checkpoint: %t, %v", found, err)
	}

	foreign := calls("foreign")
	foreign[0].Call.Account = "444455556666"
	b, dev := []*bus.Bus{spoke(t, "_INBOX_prod"), spoke(t, "_INBOX_prod"), spoke(t, "")}, checkpoints(t, "dev")
	reader := checkpoints(t, "dev")
	// A denial shows only after a timeout, so the attempts wait side by side.
	attempts := map[string]func() error{
		"driftwindow.dev.evidence": func() error { return b[0].Sink("dev")(t.Context(), calls("as another")) },
		"cloudtrail.444455556666":  func() error { return b[1].Sink("prod")(t.Context(), foreign) },
		"--nats-inbox":             func() error { _, err := b[2].Checkpoints(t.Context(), "prod"); return err },
		"to $KV.":                  func() error { return dev.Save(t.Context(), "key", 1) },
		"to $JS.API.DIRECT":        func() error { _, err := reader.Load(t.Context(), "key", new(int)); return err },
	}
	done := make(chan struct{})
	for want, attempt := range attempts {
		go func() { wantError(t, attempt(), want); done <- struct{}{} }()
	}
	for range attempts {
		<-done
	}
	settle(t, hub, bus.Status{Backlog: 1})
}

func TestClusterOutlivesANode(t *testing.T) {
	t.Parallel()
	// Each node picks its own port, since a reserved one may be taken meanwhile. JetStream
	// demands a route even of the first node; the others find the rest through that one.
	route := unused(t)
	var (
		nodes []*server.Server
		urls  []string
	)
	for i := range 3 {
		node := outside(t, &server.Options{
			ServerName: fmt.Sprint("node", i), JetStream: true,
			Cluster: server.ClusterOpts{Name: "hub", Host: "127.0.0.1", Port: server.RANDOM_PORT},
			Routes:  server.RoutesFromStr("nats://" + route.String()),
		})
		nodes, urls = append(nodes, node), append(urls, node.ClientURL())
		route = nodes[0].ClusterAddr()
	}
	for !slices.ContainsFunc(nodes, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == 3 }) {
		time.Sleep(20 * time.Millisecond)
	}
	b := connect(t, bus.Flags{NATSURL: strings.Join(urls, ", ")}, quiet())
	batches := consume(t, b)
	publish(t, b, "before")
	receives(t, batches, "before")
	settle(t, b, bus.Status{})

	// Reviews keep their one order on a replicated stream too.
	reviews, err := journal.OpenReviewLog(t.Context(), b)
	expect.OK(t, err)
	head := reviewHead(t, reviews)
	expect.OK(t, reviews.Append(t.Context(), head, submission()))
	wantError(t, reviews.Append(t.Context(), head, submission()), journal.ErrReviewOvertaken.Error())

	for _, node := range nodes {
		if node.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, evidenceStream) {
			node.Shutdown()
			break
		}
	}
	publish(t, b, "after")
	receives(t, batches, "after")
}

func reviewHead(t *testing.T, log *journal.ReviewLog) journal.ReviewHead {
	t.Helper()
	head, err := log.Head(t.Context())
	expect.OK(t, err)
	return head
}

func submission() journal.Submission {
	return journal.Submission{First: 1, Revisions: []journal.ReviewedRevision{{Incident: "i"}}}
}

// A cutter breaks a connection in place of passing on the first acknowledgement.
type cutter struct {
	net.Conn
	cut *atomic.Bool
}

func (c cutter) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(`"seq":`)) && c.cut.CompareAndSwap(false, true) {
		return 0, io.ErrClosedPipe
	}
	return c.Conn.Write(p)
}

func TestAReviewWhoseAcknowledgementIsLostIsRecordedOnce(t *testing.T) {
	t.Parallel()
	nats := outside(t, &server.Options{JetStream: true})
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	expect.OK(t, err)
	defer proxy.Close()
	var cut atomic.Bool
	go func() {
		for {
			client, err := proxy.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				if upstream, err := net.Dial("tcp", nats.Addr().String()); err == nil {
					defer upstream.Close()
					go func() { _, _ = io.Copy(upstream, client) }()
					_, _ = io.Copy(cutter{client, &cut}, struct{ io.Reader }{upstream})
				}
			}()
		}
	}()
	log, err := journal.OpenReviewLog(t.Context(),
		connect(t, bus.Flags{NATSURL: fmt.Sprint("nats://", proxy.Addr())}, quiet()))
	expect.OK(t, err)
	expect.OK(t, log.Append(t.Context(), reviewHead(t, log), submission()))
	recorded := 0
	expect.OK(t, log.Since(t.Context(), 0, reviewHead(t, log), func(journal.Submission) error {
		recorded++
		return nil
	}))
	if !cut.Load() || recorded != 1 {
		t.Errorf("cut: %t; recorded %d times", cut.Load(), recorded)
	}
}
