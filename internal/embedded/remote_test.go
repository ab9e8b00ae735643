package embedded_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"k8s.io/client-go/util/keyutil"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func newDoor(t *testing.T) *embedded.RemoteListener {
	t.Helper()
	issuer := httptest.NewTLSServer(nil) // for a free port, and a certificate that names 127.0.0.1
	issuer.Close()
	dir := t.TempDir()
	remote := &embedded.RemoteListener{
		Logs:    []drift.Source{drift.SourceCloudTrail},
		Address: issuer.Listener.Addr().String(), CertFile: filepath.Join(dir, "tls.crt"),
		KeyFile: filepath.Join(dir, "tls.key"),
		Collectors: map[string]embedded.Collector{
			"prod.eu": {Password: "p", Accounts: []string{"111122223333"}}, "org": {Password: "o"},
		},
	}
	key, err := keyutil.MarshalPrivateKeyToPEM(issuer.TLS.Certificates[0].PrivateKey)
	expect.OK(t, err)
	expect.OK(t, os.WriteFile(remote.KeyFile, key, 0o600))
	expect.OK(t, os.WriteFile(remote.CertFile,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	return remote
}

func TestRemoteListener(t *testing.T) {
	remote, dir := newDoor(t), t.TempDir()
	start := func() *embedded.Folder {
		f, err := embedded.Open(dir)
		expect.OK(t, err)
		t.Cleanup(func() { f.Close() })
		_, err = f.SharedNATS(t.Context(), remote, quiet())
		expect.OK(t, err)
		return f
	}
	folder := start()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	connect := func(flags bus.Flags) *bus.Bus {
		b, err := bus.Connect(ctx, flags, quiet())
		expect.OK(t, err)
		t.Cleanup(b.Close)
		return b
	}
	hub := connect(bus.Flags{DataDir: dir})
	expect.OK(t, hub.Prepare(ctx))
	local, err := bus.ReadLocal(dir)
	expect.OK(t, err)
	url := "wss://prod.eu:p@" + remote.Address
	prod := connect(bus.Flags{NATSURL: url, NATSCA: remote.CertFile})
	callIn := func(account string) []drift.Evidence {
		return []drift.Evidence{drift.Call{EventID: "a", Account: account}.Evidence(time.Now(), drift.ChannelLookup)}
	}
	checkpoints, err := prod.Checkpoints(ctx, "prod.eu")
	expect.OK(t, err)

	t.Run("collectors publish and keep checkpoints", func(t *testing.T) {
		expect.OK(t, prod.Sink("prod.eu")(ctx, callIn("111122223333")))
		expect.OK(t,
			connect(bus.Flags{NATSURL: "wss://org:o@" + remote.Address, NATSCA: remote.CertFile}).Sink("org")(ctx,
				callIn("444455556666")))
		if found, err := checkpoints.Load(ctx, "key", new(int)); found || err != nil {
			t.Errorf("a checkpoint that was never saved: %t, %v", found, err)
		}
		expect.OK(t, checkpoints.Save(ctx, "key", 7))
	})

	t.Run("others are refused", func(t *testing.T) {
		for name, url := range map[string]string{
			"no credential":                  "wss://" + remote.Address,
			"another's password":             "wss://prod.eu:o@" + remote.Address,
			"an unknown name":                "wss://dev:@" + remote.Address,
			"the token from another machine": "wss://" + local.Token + "@" + remote.Address,
			"no TLS":                         "ws://prod.eu:p@" + remote.Address,
			"a password on loopback":         "nats://prod.eu:p@" + local.Address,
			"no token on loopback":           "nats://" + local.Address,
		} {
			options := []nats.Option{nats.Timeout(time.Minute)}
			secure := strings.HasPrefix(url, "wss")
			if secure {
				options = append(options, nats.RootCAs(remote.CertFile))
			}
			conn, err := nats.Connect(url, options...)
			conn.Close()
			// The server may hang up before the client has read why.
			if err == nil || secure && !errors.Is(err, nats.ErrAuthorization) &&
				!strings.Contains(err.Error(), "after TLS handshake") {
				t.Errorf("%s: got %v, want a refusal", name, err)
			}
		}
	})

	t.Run("a collector can do nothing more", func(t *testing.T) {
		conn, err := nats.Connect(url, nats.RootCAs(remote.CertFile), nats.Timeout(time.Minute),
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		expect.OK(t, err)
		defer conn.Close()
		for _, subject := range []string{
			"driftwindow.org.evidence.cloudtrail.111122223333",
			"driftwindow.prod=2Eeu.evidence.cloudtrail.444455556666",
			"driftwindow.prod=2Eeu.evidence.kubernetes.org",
			"driftwindow-ledger",
			"$KV.DRIFTWINDOW_CHECKPOINTS.org.v1.key",
			"$JS.API.DIRECT.GET.KV_DRIFTWINDOW_CHECKPOINTS.$KV.DRIFTWINDOW_CHECKPOINTS.org.v1.key",
			"$JS.API.STREAM.MSG.GET.DRIFTWINDOW_EVIDENCE",
			"$JS.API.STREAM.PURGE.DRIFTWINDOW_EVIDENCE",
		} {
			expect.OK(t, conn.Publish(subject, nil))
			expect.OK(t, conn.Flush())
			if said := fmt.Sprint(conn.LastError()); !strings.Contains(said,
				fmt.Sprintf("Violation for Publish to %q", subject)) {
				t.Errorf("%s: %s", subject, said)
			}
		}

		// It hears nothing of the hub's, and an answer that it has sent to
		// another's subject comes back to itself and to no stream.
		heard, err := conn.SubscribeSync(">")
		expect.OK(t, err)
		expect.OK(t, conn.Flush())
		expect.OK(t, hub.Sink("hub")(ctx, callIn("777788889999")))
		const others, own = "driftwindow.org.evidence.kubernetes.org", "$JS.API.STREAM.INFO.KV_DRIFTWINDOW_CHECKPOINTS"
		expect.OK(t, conn.PublishRequest(own, others, nil))
		for expected := map[string]bool{own: true, others: true}; len(expected) > 0; {
			msg, err := heard.NextMsgWithContext(ctx)
			expect.OK(t, err)
			if !expected[msg.Subject] {
				t.Fatalf("it heard %s, want only %v", msg.Subject, expected)
			}
			delete(expected, msg.Subject)
		}
	})

	t.Run("a collector cannot clear another's checkpoints", func(t *testing.T) {
		conn, err := nats.Connect("wss://org:o@"+remote.Address, nats.RootCAs(remote.CertFile),
			nats.Timeout(time.Minute))
		expect.OK(t, err)
		defer conn.Close()
		_, err = conn.RequestMsgWithContext(ctx, &nats.Msg{
			Subject: "$KV.DRIFTWINDOW_CHECKPOINTS.org.v1.key", Header: nats.Header{nats.MsgRollup: {nats.MsgRollupAll}},
		})
		expect.OK(t, err)
		if found, err := checkpoints.Load(ctx, "key", new(int)); !found || err != nil {
			t.Errorf("the checkpoint is gone: %v", err)
		}
	})

	t.Run("all holds after a restart", func(t *testing.T) {
		expect.OK(t, folder.Close())
		start()
		var value int
		if _, err := checkpoints.Load(ctx, "key", &value); value != 7 || err != nil {
			t.Errorf("the checkpoint is %d: %v", value, err)
		}
		if status, err := connect(bus.Flags{DataDir: dir}).Status(ctx); status.Backlog != 3 || err != nil {
			t.Errorf("the stream holds %d messages, want the 3 that were allowed: %v", status.Backlog, err)
		}
	})
}

func TestBadRemoteListenersNameTheirCause(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	expect.OK(t, err)
	defer taken.Close()
	for want, spoil := range map[string]func(*embedded.RemoteListener){
		"not a host and a port": func(d *embedded.RemoteListener) { d.Address = "4222" },
		"--nats-listen-key":     func(d *embedded.RemoteListener) { d.KeyFile = d.CertFile },
		"already in use":        func(d *embedded.RemoteListener) { d.Address = taken.Addr().String() },
	} {
		remote := newDoor(t)
		spoil(remote)
		f, err := embedded.Open(t.TempDir())
		expect.OK(t, err)
		if _, err := f.SharedNATS(t.Context(), remote, quiet()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		expect.OK(t, f.Close())
	}
}
