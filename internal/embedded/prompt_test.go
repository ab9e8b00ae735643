package embedded_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestOnlyItsOwnRequestsForPromptsReachACollectorAtTheDoor(t *testing.T) {
	remote := newDoor(t)
	folder, err := embedded.Open(t.TempDir())
	expect.OK(t, err)
	t.Cleanup(func() { folder.Close() })
	local, err := folder.SharedNATS(t.Context(), remote, quiet())
	expect.OK(t, err)
	connect := func(flags bus.Flags) *bus.Bus {
		b, err := bus.Connect(t.Context(), flags, quiet())
		expect.OK(t, err)
		t.Cleanup(b.Close)
		return b
	}
	hub := connect(local)
	prod := connect(bus.Flags{NATSURL: "wss://prod.eu:p@" + remote.Address, NATSCA: remote.CertFile})
	heard := make(chan drift.PromptRequest, 2)
	for _, controlPlane := range []string{"org", "prod.eu"} {
		// NATS may take another's subject in silence, or refuse it.
		if _, err := prod.HearPrompts(controlPlane,
			func(r drift.PromptRequest) { heard <- r }); controlPlane == "prod.eu" {
			expect.OK(t, err)
		}
	}

	// Each round waits for the collector's own request, behind the other's.
	for range 3 {
		for _, controlPlane := range []string{"org", "prod.eu"} {
			resource := drift.Resource{
				ControlPlane: controlPlane, APIVersion: "s3.aws.upbound.io/v1", Kind: "Bucket", Name: "invoices",
				UID: "1",
			}
			expect.OK(t, hub.RequestPrompt(
				drift.PromptRequest{Resource: resource, Sent: time.Now(), Change: "a", Changed: time.Now()}))
		}
		select {
		case r := <-heard:
			if r.Resource.ControlPlane != "prod.eu" {
				t.Fatalf("heard a request about %s", r.Resource.ControlPlane)
			}
		case <-time.After(time.Minute):
			t.Fatal("heard nothing")
		}
	}
}
