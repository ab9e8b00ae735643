package receipt_test

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/collector"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline/receipt"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/bustest"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// NATS loses the evidence, and keeps the checkpoints that stand for it.
func TestCallsThatAPowerCutTookAreReadAgainOrNotCovered(t *testing.T) {
	aws, server, quiet := awstest.New(t), bustest.StartUnsynced(t), slog.New(slog.DiscardHandler)
	aws.Setenv()
	nats := expect.Must(bus.Connect(t.Context(), bus.Flags{NATSURL: server.URL}, quiet))
	defer nats.Close()
	expect.OK(t, nats.Prepare(t.Context()))
	expect.OK(t, nats.RestoreCheckpoints(t.Context(), func(context.Context) error { return nil }))
	server.Sync()

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	aws.Record(awstest.Event{ID: "looked-up", Time: time.Now()})
	aws.Deliver(awstest.Log{Delivered: time.Now(), Suffix: "a"}, "delivered")
	aws.Send(awstest.Event{ID: "queued", Time: time.Now()}.JSON())
	running.Go(func() {
		cli.Run(ctx, "collector", collector.Description, &collector.CLI{}, []string{
			"run", "--control-plane=prod", "--no-kubernetes", "--nats-url", server.URL, "--sqs-queue", aws.QueueURL(),
			"--lookup-events", "--lookup-interval=100ms",
			"--trail=s3://" + awstest.Bucket, "--trail-interval=100ms",
		}, cli.Streams{Out: io.Discard, Err: t.Output()})
	})
	eventually(t, "every channel had published", func() bool {
		return len(aws.Queued()) == 0 && len(aws.Requests("GetObject")) > 0 && len(aws.Requests("LookupEvents")) > 2
	})
	server.PowerCut("DRIFTWINDOW_EVIDENCE", false)

	s := expect.Must(store.Open(t.Context(), embeddedtest.ClickHouse(t).HTTP))
	defer s.Close()
	callOf := map[drift.Channel]string{
		drift.ChannelLookup: "looked-up", drift.ChannelS3: "delivered", drift.ChannelSQS: "queued",
	}
	var calls []string
	var noticed, readAgain atomic.Bool
	receiver := receipt.Receiver(receipt.Options{
		Store: s, Bus: nats, Reset: func() { noticed.Store(true) }, Log: quiet,
		Sink: func(_ context.Context, batch []drift.Evidence) error {
			for _, e := range batch {
				if e.Call != nil {
					calls = append(calls, e.ID)
				}
				c := e.Coverage
				claimsTheCallsRegion := c != nil && c.Problem == "" && c.Scope.Region == awstest.Region
				if claimsTheCallsRegion && !slices.Contains(calls, callOf[e.Origin.Channel]) {
					t.Errorf("%s counts as read, without its call: %+v", e.Origin.Channel, c)
				}
			}
			readAgain.Store(slices.Contains(calls, "looked-up") && slices.Contains(calls, "delivered"))
			return nil
		},
	})
	running.Go(func() { _ = nats.Receive(ctx, receiver) })
	eventually(t, "the loss was noticed, and the calls read again", func() bool {
		return noticed.Load() && readAgain.Load()
	})
	stop()
	running.Wait()
}
