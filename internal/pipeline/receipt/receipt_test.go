package receipt_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/pipeline/receipt"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	os.Exit(m.Run())
}

// A hub is NATS and ClickHouse, with a receiver that runs only when asked.
type hub struct {
	*testing.T
	bus         *bus.Bus
	store       *store.Store
	stream      jetstream.Stream
	checkpoints *bus.Checkpoints
}

func newHub(t *testing.T) *hub {
	t.Parallel()
	flags := embeddedtest.NATS(t)
	h := &hub{T: t, bus: expect.Must(bus.Connect(t.Context(), flags, slog.New(slog.DiscardHandler)))}
	t.Cleanup(h.bus.Close)
	expect.OK(t, h.bus.Prepare(t.Context()))
	h.store = expect.Must(store.Open(t.Context(), embeddedtest.ClickHouse(t).HTTP))
	t.Cleanup(func() { h.store.Close() })
	operator := expect.Must(nats.Connect(flags.NATSURL))
	t.Cleanup(operator.Close)
	h.stream = expect.Must(expect.Must(jetstream.New(operator)).Stream(t.Context(), "DRIFTWINDOW_EVIDENCE"))
	h.checkpoints = expect.Must(h.bus.Checkpoints(t.Context(), "prod"))
	return h
}

func (h *hub) begin(cluster, takenFrom string) *bus.Run {
	binding := drift.Binding{Cluster: drift.Cluster{Namespace: cluster}, TakenFrom: takenFrom}
	return expect.Must(h.checkpoints.BeginRun(h.Context(), drift.SourceKubernetes, binding, nil))
}

func (h *hub) send(run *bus.Run, evidence ...drift.Evidence) {
	for _, e := range evidence {
		expect.OK(h, run.Sink()(h.Context(), []drift.Evidence{e}))
	}
}

// loseLast has NATS forget a message that it has acknowledged.
func (h *hub) loseLast() {
	expect.OK(h, h.stream.DeleteMsg(h.Context(), expect.Must(h.stream.Info(h.Context())).State.LastSeq))
}

// passes starts a receiver, has it empty the stream, and compares what it hands on.
// The first batch is taken twice, as after a lost acknowledgement.
func (h *hub) passes(want ...string) {
	h.Helper()
	var got []string
	receiver := receipt.Receiver(receipt.Options{
		Store: h.store, Bus: h.bus, Reset: func() {}, Log: slog.New(slog.DiscardHandler),
		Sink: func(_ context.Context, batch []drift.Evidence) error {
			for _, e := range batch {
				got = append(got, summary(e))
			}
			return nil
		},
	})
	take, repeated := receiver.Take, false
	receiver.Take = func(ctx context.Context, messages []bus.Message) error {
		if err := take(ctx, messages); err != nil || repeated {
			return err
		}
		got, repeated = nil, true
		return errors.New("not acknowledged")
	}
	ctx, stop := context.WithCancel(h.Context())
	var receiving sync.WaitGroup
	receiving.Go(func() { _ = h.bus.Receive(ctx, receiver) })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if expect.Must(h.bus.Status(ctx)).Backlog == 0 {
			break
		}
	}
	stop()
	receiving.Wait()
	expect.Equal(h, "the evidence", want, got)
}

func (h *hub) notice(run *bus.Run) *bus.Loss {
	ctx, cancel := context.WithTimeout(h.Context(), time.Minute)
	defer cancel()
	return expect.Must(run.AwaitLoss(ctx, 0))
}

func second(n int) time.Time { return time.Date(2026, 3, 2, 9, 0, n, 0, time.UTC) }

func state(name string, at int) drift.Evidence {
	resource := drift.Resource{ControlPlane: "prod", UID: name, Name: name}
	return drift.Observation{Resource: resource}.Evidence(second(at), drift.ChannelWatch)
}

func heartbeat(from, until int) drift.Evidence {
	scope := drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "prod"}
	return drift.Coverage{Scope: scope, Span: drift.Span{From: second(from), Until: second(until)}}.Evidence(
		drift.ChannelWatch)
}

func summary(e drift.Evidence) string {
	switch c, o := e.Coverage, e.Observation; {
	case c != nil && c.Problem != "":
		return fmt.Sprintf("problem %d-%d", c.From.Second(), c.Until.Second())
	case c != nil:
		return fmt.Sprintf("watched %d-%d", c.From.Second(), c.Until.Second())
	case o.Listed:
		return o.Resource.Name + " listed"
	default:
		return o.Resource.Name
	}
}

func TestAHeartbeatDoesNotCoverAMessageThatWasLost(t *testing.T) {
	h := newHub(t)
	run := h.begin("a", "")
	h.send(run, state("first", 1), heartbeat(0, 10), state("lost", 11))
	h.loseLast()
	h.send(run, state("later", 12), heartbeat(0, 20))
	h.passes("first", "watched 0-10", "later listed", "problem 10-20")
	h.send(run, heartbeat(0, 30))
	h.passes("problem 10-30")

	next := expect.Must(h.checkpoints.BeginRun(t.Context(), drift.SourceKubernetes, drift.Binding{}, h.notice(run)))
	h.send(next, heartbeat(31, 40))
	h.passes("watched 31-40")
}

func TestACheckpointDoesNotStandForAMessageThatWasLost(t *testing.T) {
	h := newHub(t)
	first := h.begin("a", "")
	h.send(first, state("kept", 1))
	expect.OK(t, first.Checkpoints.Save(t.Context(), "sound", 1))
	h.send(first, state("lost", 2))
	expect.OK(t, first.Checkpoints.Save(t.Context(), "ahead", 2))
	h.loseLast()

	// This run saves it again before it has sent anything.
	brief := h.begin("a", "")
	expect.Must(brief.Checkpoints.Load(t.Context(), "ahead", new(int)))
	expect.OK(t, brief.Checkpoints.Save(t.Context(), "ahead", 2))

	run := h.begin("a", "")
	expect.Must(run.Checkpoints.Load(t.Context(), "sound", new(int)))
	h.send(run, heartbeat(10, 20))
	expect.Must(run.Checkpoints.Load(t.Context(), "ahead", new(int)))
	h.send(run, heartbeat(10, 30), heartbeat(10, 40))
	h.passes("kept", "watched 10-20", "problem 20-30", "problem 20-40")
	expect.Equal(t, "the owner in the notice", "", h.notice(run).Owner.ID())
}

func TestOnlyTheClusterThatHasTheNameIsHeard(t *testing.T) {
	h := newHub(t)
	a, b := h.begin("a", ""), h.begin("b", "")
	h.send(a, state("of a", 1))
	h.send(b, state("of b", 2), heartbeat(0, 10))
	h.passes("of a")
	expect.Equal(t, "the owner that b is told of", "a", h.notice(b).Owner.ID())
	expect.Equal(t, "the owner in NATS", "a", expect.Must(h.checkpoints.Binding(t.Context())).Cluster.ID())

	b = h.begin("b", "a")
	h.send(b, state("of b", 11))
	h.send(a, heartbeat(0, 20))
	h.passes("of b")
	expect.Equal(t, "the owner that a is told of", "b", h.notice(a).Owner.ID())

	// b's run took the name once, and cannot again.
	h.send(h.begin("a", "b"), state("of a", 21))
	h.send(b, state("of b", 22))
	h.passes("of a")
}

func TestAnUnreadableBindingInNATSIsReplaced(t *testing.T) {
	h := newHub(t)
	run := h.begin("a", "")
	h.send(run, state("first", 1))
	h.passes("first")
	expect.OK(t, h.checkpoints.Save(t.Context(), "cluster", "not a binding"))
	h.send(run, state("second", 2))
	h.passes("second")
	expect.Equal(t, "the owner in NATS", "a", expect.Must(h.checkpoints.Binding(t.Context())).Cluster.ID())
}
