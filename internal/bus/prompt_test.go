package bus_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestACollectorHearsOnlyValidRequestsAboutItsControlPlane(t *testing.T) {
	own := &server.Permissions{Subscribe: &server.SubjectPermission{Allow: []string{bus.PromptSubject("prod.eu")}}}
	srv, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, AuthTimeout: 60,
		Users: []*server.User{{Username: "hub", Password: "h"}, {Username: "spoke", Password: "s", Permissions: own}},
	})
	expect.OK(t, err)
	srv.Start()
	t.Cleanup(func() { srv.Shutdown(); srv.WaitForShutdown() })
	if !srv.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	hubURL := "nats://hub:h@" + srv.Addr().String()
	spoke, heard := connect(t, bus.Flags{NATSURL: "nats://spoke:s@" + srv.Addr().String()}, quiet()),
		make(chan drift.PromptRequest, 10)
	stop, err := spoke.HearPrompts("prod.eu", func(r drift.PromptRequest) { heard <- r })
	expect.OK(t, err)
	defer stop()
	_, err = spoke.HearPrompts("dev", func(r drift.PromptRequest) { heard <- r })
	wantError(t, err, "may not subscribe to driftwindow.dev.prompt")

	const valid = `{"resource":{"controlPlane":"prod.eu","apiVersion":"s3.aws.upbound.io/v1",` +
		`"kind":"Bucket","name":"invoices","uid":"1"},` +
		`"sent":"2026-03-02T09:00:02Z","change":"by hand","changed":"2026-03-02T09:00:00Z"}`
	conn := operator(t, hubURL).Conn()
	for _, msg := range []struct{ format, body string }{
		{"2", valid},
		{"1", valid[:50]},
		{"1", valid + strings.Repeat(" ", 64<<10)},
		{"1", strings.Replace(valid, "prod.eu", "dev", 1)},
		{"1", strings.Replace(valid, `"uid":"1"`, `"uid":""`, 1)},
		{"1", strings.Replace(valid, "invoices", strings.Repeat("n", 1000), 1)},
		{"1", strings.Replace(valid, `"sent"`, `"unsent"`, 1)},
		{"1", strings.Replace(valid, "by hand", "good", 1)},
	} {
		expect.OK(t, conn.PublishMsg(&nats.Msg{
			Subject: "driftwindow.prod=2Eeu.prompt", Header: nats.Header{"Driftwindow-Format": {msg.format}},
			Data: []byte(msg.body),
		}))
	}
	want := <-heard
	if want.Change != "good" {
		t.Fatalf("heard %+v", want)
	}

	hub, other := connect(t, bus.Flags{NATSURL: hubURL}, quiet()), want
	other.Resource.ControlPlane, want.Undeclared, want.Excepted, want.DryRun = "dev", []string{"ingress"}, true, true
	expect.OK(t, hub.RequestPrompt(other))
	expect.OK(t, hub.RequestPrompt(want))
	if diff := cmp.Diff(want, <-heard); diff != "" {
		t.Error(diff)
	}
}
