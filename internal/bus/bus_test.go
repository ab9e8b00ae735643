package bus_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/lease"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const evidenceStream = "DRIFTWINDOW_EVIDENCE"

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, got %v", text, err)
	}
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

// warnings is a log that a test can wait on.
type warnings chan string

func (w warnings) Write(line []byte) (int, error) {
	select {
	case w <- string(line):
	default:
	}
	return len(line), nil
}

func listen() (*slog.Logger, func(text string)) {
	lines := make(warnings, 100)
	return slog.New(slog.NewTextHandler(lines, nil)), func(text string) {
		for line := range lines {
			if strings.Contains(line, text) {
				return
			}
		}
	}
}

func connect(t testing.TB, flags bus.Flags, log *slog.Logger) *bus.Bus {
	t.Helper()
	b, err := bus.Connect(t.Context(), flags, log)
	expect.OK(t, err)
	t.Cleanup(b.Close)
	return b
}

// prepared returns a bus on a new server, and an operator's connection to it.
func prepared(t testing.TB, log *slog.Logger) (*bus.Bus, jetstream.JetStream) {
	t.Helper()
	flags := embeddedtest.NATS(t)
	b := connect(t, flags, log)
	expect.OK(t, b.Prepare(t.Context()))
	return b, operator(t, flags.NATSURL)
}

func operator(t testing.TB, url string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url, nats.Timeout(time.Minute))
	expect.OK(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	expect.OK(t, err)
	return js
}

func tune(t *testing.T, js jetstream.JetStream, change func(*jetstream.StreamConfig)) {
	t.Helper()
	stream, err := js.Stream(t.Context(), evidenceStream)
	expect.OK(t, err)
	config := stream.CachedInfo().Config
	change(&config)
	_, err = js.UpdateStream(t.Context(), config)
	expect.OK(t, err)
}

func calls(ids ...string) (batch []drift.Evidence) {
	for _, id := range ids {
		batch = append(batch,
			drift.Call{EventID: id, Account: "111122223333"}.Evidence(time.Now(), drift.ChannelLookup))
	}
	return batch
}

// bulky returns a call with a request of some size that compresses badly.
func bulky(id string, bytes int) drift.Evidence {
	var request strings.Builder
	for request.Len() < bytes {
		request.WriteString(rand.Text())
	}
	e := calls(id)[0]
	e.Call.Request = drift.JSON(`"` + request.String() + `"`)
	return e
}

// publish sends each call in a message of its own.
func publish(t testing.TB, b *bus.Bus, ids ...string) {
	t.Helper()
	for _, id := range ids {
		expect.OK(t, b.Sink("prod")(t.Context(), calls(id)))
	}
}

func idsOf(batch []drift.Evidence) (ids []string) {
	for _, e := range batch {
		ids = append(ids, e.ID)
	}
	return ids
}

// consume runs a reporter whose handler puts each batch on the channel.
func consume(t testing.TB, b *bus.Bus) <-chan []drift.Evidence {
	batches := make(chan []drift.Evidence)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		err := b.Consume(t.Context(), func(ctx context.Context, batch []drift.Evidence) error {
			select {
			case batches <- batch:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("Consume ended with %v", err)
		}
	})
	return batches
}

func receives(t *testing.T, batches <-chan []drift.Evidence, want ...string) {
	t.Helper()
	var got []string
	for len(got) < len(want) {
		select {
		case batch := <-batches:
			got = append(got, idsOf(batch)...)
		case <-time.After(time.Minute):
			t.Fatalf("received only %v of %v", got, want)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func settle(t testing.TB, b *bus.Bus, want bus.Status) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		got, err := b.Status(t.Context())
		if err == nil && got.Backlog == want.Backlog && got.SetAside == want.SetAside &&
			got.Oldest.IsZero() == (got.Backlog == 0) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the status is %+v (%v), want %+v", got, err, want)
		}
	}
}

func TestEvidenceArrivesStamped(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	sent, before := calls("a"), drift.Instant(time.Now())
	expect.OK(t, b.Sink("prod eu.1")(t.Context(), sent))
	got := (<-consume(t, b))[0].Origin
	if got.Collector != "prod eu.1" || got.Channel != drift.ChannelLookup || got.Arrived.Before(before) ||
		got.Arrived.After(time.Now()) {
		t.Errorf("the origin is %+v", got)
	}
	if sent[0].Origin.Collector != "" {
		t.Error("the sink changed its caller's batch")
	}
	settle(t, b, bus.Status{})
}

func TestBacklogComesInOneBatch(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	publish(t, b, "c", "b", "a")
	settle(t, b, bus.Status{Backlog: 3})
	if diff := cmp.Diff([]string{"c", "b", "a"}, idsOf(<-consume(t, b))); diff != "" {
		t.Error(diff)
	}
}

func TestWhereABatchEnds(t *testing.T) {
	t.Parallel()
	// Each call is of another account, and so a message of its own.
	imported := func(n int, request drift.JSON) (batch []drift.Evidence) {
		for i := range n {
			batch = append(batch, drift.Call{
				EventID: strconv.Itoa(i), Account: strconv.Itoa(i), Request: request,
			}.Evidence(time.Now(), drift.ChannelFile))
		}
		return batch
	}
	read := drift.Coverage{
		Scope: drift.Scope{Source: drift.SourceCloudTrail, Account: "1"},
		Span:  drift.Span{From: time.Now(), Until: time.Now()},
	}
	for name, tc := range map[string]struct {
		first, then []drift.Evidence
		want        int
	}{
		"an import takes several fetches": {imported(1, ""), imported(299, ""), 300},
		"live evidence waits for no more": {calls("live"), imported(299, ""), 256},
		"nor does coverage":               {[]drift.Evidence{read.Evidence(drift.ChannelFile)}, imported(299, ""), 256},
		"a backlog is not held whole": {
			calls("live"), imported(20, drift.JSON(`"`+strings.Repeat("x", 1<<20)+`"`)), 1 + 16,
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, _ := prepared(t, quiet())
			expect.OK(t, b.Sink("prod")(t.Context(), tc.first))
			expect.OK(t, b.Sink("prod")(t.Context(), tc.then))
			expect.Equal(t, "evidence in the first batch", tc.want, len(<-consume(t, b)))
		})
	}
}

func TestAnImportWaitsForWhatFollowsClosely(t *testing.T) {
	t.Parallel()
	b, js := prepared(t, quiet())
	batches := consume(t, b)
	publish(t, b, "begin")
	receives(t, batches, "begin")
	imported := func(id string) {
		batch := calls(id)
		batch[0].Origin.Channel = drift.ChannelFile
		expect.OK(t, b.Sink("prod")(t.Context(), batch))
	}
	// A pause can end a batch early on a busy machine, so one round of many must join them.
	for range 20 {
		settle(t, b, bus.Status{})
		imported("first")
		for consumerOf(t, js).CachedInfo().NumAckPending == 0 {
			time.Sleep(time.Millisecond)
		}
		imported("second")
		publish(t, b, "live")
		got := idsOf(<-batches)
		if len(got) == 3 {
			expect.Equal(t, "batch", []string{"first", "second", "live"}, got)
			return
		}
		receives(t, batches, []string{"first", "second", "live"}[len(got):]...)
	}
	t.Error("evidence that followed a delivered import never joined its batch")
}

func TestConcurrentSendersKeepTheirOrder(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	batches, sink := consume(t, b), b.Sink("prod")
	var senders sync.WaitGroup
	defer senders.Wait()
	for sender := range 4 {
		senders.Go(func() {
			for n := range 25 {
				if err := sink(t.Context(), calls(fmt.Sprintf("%d-%02d", sender, n))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	next := map[string]int{}
	for received := 0; received < 100; {
		for _, id := range idsOf(<-batches) {
			if want := fmt.Sprintf("%s-%02d", id[:1], next[id[:1]]); id != want {
				t.Errorf("got %s, want %s", id, want)
			}
			next[id[:1]]++
			received++
		}
	}
}

func TestFailedBatchIsOfferedAgain(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	publish(t, b, "a")
	ctx, stop := context.WithCancel(t.Context())
	var offers []string
	err := b.Consume(ctx, func(_ context.Context, batch []drift.Evidence) error {
		settle(t, b, bus.Status{Backlog: 1})
		offers = append(offers, idsOf(batch)...)
		if len(offers) < 3 {
			return errors.New("ClickHouse is away")
		}
		stop()
		return nil
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(offers, []string{"a", "a", "a"}) {
		t.Errorf("offered %v, then %v", offers, err)
	}
	settle(t, b, bus.Status{})
}

func TestUnacknowledgedComesFirstAfterACrash(t *testing.T) {
	t.Parallel()
	flags := embeddedtest.NATS(t)
	b, crashing := connect(t, flags, quiet()), connect(t, flags, quiet())
	expect.OK(t, b.Prepare(t.Context()))
	publish(t, b, "a", "b")
	err := crashing.Consume(t.Context(), func(context.Context, []drift.Evidence) error {
		crashing.Close()
		return nil
	})
	wantError(t, err, "closed")
	publish(t, b, "c")
	receives(t, consume(t, b), "a", "b", "c")
}

// consumerOf returns the reporter's consumer, or nil while there is none.
func consumerOf(t *testing.T, js jetstream.JetStream) (consumer jetstream.Consumer) {
	t.Helper()
	stream, err := js.Stream(t.Context(), evidenceStream)
	expect.OK(t, err)
	for name := range stream.ConsumerNames(t.Context()).Name() {
		consumer, _ = stream.Consumer(t.Context(), name)
	}
	return consumer
}

// A leader that wakes from a freeze reads on until it sees that it is deposed. Here
// it takes as many messages as its successor has had, so that their counts agree.
func TestAFormerLeaderCannotMakeItsSuccessorSkipMessages(t *testing.T) {
	t.Parallel()
	flags := embeddedtest.NATS(t)
	successor, former, js := connect(t, flags, quiet()), connect(t, flags, quiet()), operator(t, flags.NATSURL)
	expect.OK(t, successor.Prepare(t.Context()))
	batches := consume(t, successor)
	publish(t, successor, "a")
	receives(t, batches, "a")
	settle(t, successor, bus.Status{})
	publish(t, successor, "b")
	for consumerOf(t, js).CachedInfo().NumAckPending == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	publish(t, successor, "c")

	term, depose := context.WithCancel(t.Context())
	defer depose()
	_ = former.Consume(term, func(context.Context, []drift.Evidence) error { // fails, since its term ends
		depose()
		return lease.ErrNotHeld
	})
	publish(t, successor, "d")
	receives(t, batches, "b")
	// The acknowledgement of b may have gone with the consumer.
	var got []string
	for !slices.Contains(got, "d") {
		got = append(got, idsOf(<-batches)...)
	}
	if !slices.Contains(got, "c") {
		t.Errorf("after b came %q, and c was skipped", got)
	}
}

func TestSlowHandlerSeesNothingTwice(t *testing.T) {
	t.Parallel()
	b, js := prepared(t, quiet())
	batches := consume(t, b)
	publish(t, b, "first")
	receives(t, batches, "first")
	config := consumerOf(t, js).CachedInfo().Config
	config.AckWait = 10 * time.Millisecond
	_, err := js.UpdateConsumer(t.Context(), evidenceStream, config)
	expect.OK(t, err)

	publish(t, b, "slow")
	time.Sleep(30 * config.AckWait) // The handler is blocked until its batch is taken.
	receives(t, batches, "slow")
	settle(t, b, bus.Status{})
	publish(t, b, "last")
	receives(t, batches, "last")
}

func TestLostDeliveryIsNotSkipped(t *testing.T) {
	t.Parallel()
	for name, later := range map[string][]string{"before another message": {"later"}, "as the last message": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, js := prepared(t, quiet())
			publish(t, b, "first")
			batches := consume(t, b)
			// Once "first" is with the blocked handler, the reporter asks for no more.
			var consumer jetstream.Consumer
			for consumer == nil || consumer.CachedInfo().NumAckPending == 0 {
				consumer = consumerOf(t, js)
			}
			publish(t, b, "lost")
			_, err := consumer.Next()
			expect.OK(t, err)
			publish(t, b, later...)
			receives(t, batches, append([]string{"first", "lost"}, later...)...)
		})
	}
}

// A cluster can lose one in an election. Here the server refuses that of the second delivery.
func TestLostAcknowledgementDoesNotLeaveABacklog(t *testing.T) {
	t.Parallel()
	second := []string{"$JS.ACK." + evidenceStream + ".*.1.2.2.>", "$JS.ACK.*.*." + evidenceStream + ".*.1.2.2.>"}
	node, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
		JetStreamMaxStore: 1 << 40,
		NoAuthUser:        "reporter",
		Users: []*server.User{
			{Username: "reporter", Permissions: &server.Permissions{Publish: &server.SubjectPermission{Deny: second}}},
		},
	})
	expect.OK(t, err)
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	if !node.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	b := connect(t, bus.Flags{NATSURL: node.ClientURL()}, quiet())
	expect.OK(t, b.Prepare(t.Context()))
	publish(t, b, "a", "b", "c")
	receives(t, consume(t, b), "a", "b", "c", "b")
	settle(t, b, bus.Status{})
}

func TestUnusableMessageIsSetAside(t *testing.T) {
	t.Parallel()
	b, js := prepared(t, quiet())
	publish(t, b, "before")
	for _, data := range [][]byte{make([]byte, js.Conn().MaxPayload()), []byte("garbage")} {
		_, err := js.Publish(t.Context(), "driftwindow.prod.evidence.cloudtrail.1", data)
		expect.OK(t, err)
	}
	publish(t, b, "after")
	receives(t, consume(t, b), "before", "after")
	settle(t, b, bus.Status{SetAside: 2})

	aside, err := js.Stream(t.Context(), "DRIFTWINDOW_ASIDE")
	expect.OK(t, err)
	kept, err := aside.GetMsg(t.Context(), 2)
	expect.OK(t, err)
	if string(kept.Data) != "garbage" ||
		kept.Header.Get("Driftwindow-Subject") != "driftwindow.prod.evidence.cloudtrail.1" ||
		!strings.Contains(kept.Header.Get("Driftwindow-Reason"), "format") {
		t.Errorf("kept %q with %v", kept.Data, kept.Header)
	}
}

func TestFullStreamPushesBack(t *testing.T) {
	t.Parallel()
	log, await := listen()
	b, js := prepared(t, log)
	tune(t, js, func(c *jetstream.StreamConfig) { c.MaxBytes = 12_000 })
	expect.OK(t, b.Sink("prod")(t.Context(), []drift.Evidence{bulky("a", 10_000)}))
	done := make(chan error, 1)
	go func() { done <- b.Sink("prod")(t.Context(), []drift.Evidence{bulky("b", 10_000)}) }()
	await("the stream takes no more")
	settle(t, b, bus.Status{Backlog: 1})
	receives(t, consume(t, b), "a", "b")
	expect.OK(t, <-done)
}

func TestStreamThatCouldDropIsRefused(t *testing.T) {
	t.Parallel()
	b, js := prepared(t, quiet())
	tune(t, js, func(c *jetstream.StreamConfig) { c.MaxBytes = 5 << 30 })
	expect.OK(t, b.Prepare(t.Context()))
	tune(t, js, func(c *jetstream.StreamConfig) {
		if c.MaxBytes != 5<<30 {
			t.Errorf("Prepare undid the operator's limit: %d", c.MaxBytes)
		}
		c.Discard = jetstream.DiscardOld
	})
	wantError(t, b.Prepare(t.Context()), "could drop evidence")
}

func TestSinkWaitsForStreams(t *testing.T) {
	t.Parallel()
	log, await := listen()
	b := connect(t, embeddedtest.NATS(t), log)
	ctx, stop := context.WithCancel(t.Context())
	go func() { await("reporter serve"); stop() }()
	if err := b.Sink("prod")(ctx, calls("a")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCheckpoints(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	prod, err := b.Checkpoints(t.Context(), "prod")
	expect.OK(t, err)
	other, err := b.Checkpoints(t.Context(), "prod.v1")
	expect.OK(t, err)
	keys := []string{"", "a.b", "a=2Eb", "s3://bucket/* >", strings.Repeat("long", 2000)}
	for i, key := range keys {
		expect.OK(t, prod.Save(t.Context(), key, -1))
		expect.OK(t, prod.Save(t.Context(), key, i))
	}
	for i, key := range keys {
		var got int
		if found, err := prod.Load(t.Context(), key, &got); !found || err != nil || got != i {
			t.Errorf("%.20q holds %d (%t, %v), want %d", key, got, found, err, i)
		}
		if found, err := other.Load(t.Context(), key, &got); found || err != nil {
			t.Errorf("another collector sees %.20q: %v", key, err)
		}
	}
	_, err = prod.Load(t.Context(), "a.b", new(string))
	wantError(t, err, "delete the key prod.v1.a=2Eb")
}

func TestCollectorFollowsItsReporter(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	log, await := listen()
	connected := make(chan *bus.Bus)
	go func() {
		b, err := bus.Connect(t.Context(), bus.Flags{DataDir: dir}, log)
		if err != nil {
			t.Error(err)
		}
		connected <- b
	}()
	await("no reporter runs in " + dir)
	serve := func() *embedded.Folder {
		f, err := embedded.Open(dir)
		expect.OK(t, err)
		t.Cleanup(func() { expect.OK(t, f.Close()) })
		_, err = f.NATS(t.Context(), quiet())
		expect.OK(t, err)
		return f
	}

	reporter := serve()
	b := <-connected
	t.Cleanup(b.Close)
	batches := consume(t, b)
	publish(t, b, "first")
	receives(t, batches, "first")
	settle(t, b, bus.Status{})

	// It comes back with another port, another token and no streams.
	expect.OK(t, reporter.Close())
	await("lost NATS")
	expect.OK(t, os.RemoveAll(dir))
	serve()
	publish(t, b, "second")
	receives(t, batches, "second")
}

// BenchmarkDelivery compares the time from publishing to handling with that of
// the publish alone, which is one synced write.
func BenchmarkDelivery(b *testing.B) {
	for name, handled := range map[string]bool{"published": false, "handled": true} {
		b.Run(name, func(b *testing.B) {
			conn, _ := prepared(b, quiet())
			var batches <-chan []drift.Evidence
			if handled {
				batches = consume(b, conn)
			}
			for b.Loop() {
				publish(b, conn, "a")
				if handled {
					<-batches
				}
			}
		})
	}
}
