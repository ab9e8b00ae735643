package notify

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/bustest"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestOnOneServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, embeddedtest.NATS(t))
	r.then("every revision is published once", r.publishedOnce)
	r.then("a refusal repeats nothing that went before", r.refusedMidway)
	r.then("history goes together, once and in order", r.history)
	r.then("late evidence opens nothing twice", r.lateEvidence)
	r.then("a fight is sent once", r.fight)
	r.then("old news is not sent", r.oldNews)
	r.then("what a backfill finds is sent once, if a watch shows it open", r.backfilled)
	r.then("what is given up on is said", r.givingUp)
	r.then("rows that are late, altered or large", r.oddLedgers)
}

func TestOnACluster(t *testing.T) {
	t.Parallel()
	r := newRig(t, bus.Flags{NATSURL: bustest.Start(t).URL})
	r.then("dead receivers delay no other, and lose nothing", r.deadReceivers)
	r.then("a recorrelation only closes", r.recorrelation)
	r.then("history goes together, once and in order", r.history)
}

func (r *rig) publishedOnce(t *testing.T) {
	r.start()
	r.take(r.opened("invoices"))
	r.messages(liveStream, 1)

	// What is stored while nothing publishes is what a crash would leave.
	r.stop()
	r.take(r.closed("invoices"))
	r.take(imported(r.opened("archive")))
	r.start()
	r.messages(historicalStream, 1)

	// The cursor is lost, and then it is behind.
	state, err := r.js.Stream(t.Context(), stateStream)
	expect.OK(t, err)
	for i, harm := range []func() error{
		func() error { return state.Purge(t.Context()) },
		func() error { return r.Bus.SaveEventCursor(t.Context(), 0) },
	} {
		r.stop()
		expect.OK(t, harm())
		r.take(r.opened(fmt.Sprint("logs", i)))
		r.start()
		r.messages(liveStream, uint64(3+i))
	}

	var got []string
	for _, msg := range append(r.messages(liveStream, 4), r.messages(historicalStream, 1)...) {
		var event struct {
			Data       drift.Incident `json:"data"`
			Attributes map[string]any `json:",embed"` //nolint:staticcheck // It is not encoding/json's option.
		}
		expect.OK(t, json.Unmarshal(msg.Data, &event))
		in := event.Data
		id := fmt.Sprint(in.ID, "-", in.Revision)
		want := map[string]any{
			"specversion": "1.0", "id": id, "source": "/driftwindow/prod", "type": "io.driftwindow.incident.revised.v1",
			"subject": in.ID,
			"time":    in.Revised.Format(time.RFC3339Nano), "datacontenttype": "application/json",
			"page": "https://drift.example.com/incidents/" + in.ID,
		}
		if diff := cmp.Diff(want, event.Attributes); diff != "" {
			t.Errorf("attributes (-want +got):\n%s", diff)
		}
		if msg.Header.Get("Nats-Msg-Id") != id ||
			msg.Header.Get("Content-Type") != "application/cloudevents+json; charset=utf-8" {
			t.Errorf("%s has the headers %v", id, msg.Header)
		}
		got = append(got,
			fmt.Sprint(strings.Replace(msg.Subject, in.ID, in.Resource.Name, 1), " ", in.Revision, " ", in.Outcome))
	}
	want := []string{
		"driftwindow-incidents.live.prod.high.invoices 1 pending",
		"driftwindow-incidents.live.prod.high.invoices 2 reverted",
		"driftwindow-incidents.live.prod.high.logs0 1 pending",
		"driftwindow-incidents.live.prod.high.logs1 1 pending",
		"driftwindow-incidents.historical.prod.high.archive 1 pending",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func (r *rig) refusedMidway(t *testing.T) {
	expect.OK(t, r.Bus.PrepareEvents(t.Context()))
	stream, err := r.js.Stream(t.Context(), historicalStream)
	expect.OK(t, err)
	usual := stream.CachedInfo().Config
	cramped := usual
	cramped.MaxMsgs, cramped.Discard = 2, jetstream.DiscardNew
	_, err = r.js.UpdateStream(t.Context(), cramped)
	expect.OK(t, err)

	r.take(imported(slices.Concat(r.opened("first"), r.opened("second"), r.opened("third"))))
	r.start()
	r.until("the third is refused", func() bool { return testutil.ToFloat64(r.metrics.stalled) == 1 })
	_, err = r.js.UpdateStream(t.Context(), usual)
	expect.OK(t, err)
	r.until("the third is published", func() bool { return testutil.ToFloat64(r.metrics.stalled) == 0 })

	expect.Equal(t, "events", 3, len(r.messages(historicalStream, 3)))
	expect.Equal(t, "counted", 3, testutil.ToFloat64(r.metrics.published.WithLabelValues("historical")))
}

func (r *rig) history(t *testing.T) {
	r.start()
	r.stop()
	_, from, err := r.Store.LastLeaf(t.Context())
	expect.OK(t, err)
	var count int
	importMore := func() {
		var evidence []drift.Evidence
		for range fewestTogether {
			count++
			evidence = append(evidence, r.opened(fmt.Sprint("history", count))...)
		}
		r.take(imported(evidence))
	}
	// published returns how many of the events came in batches, once all are there.
	published := func() (together int) {
		r.start()
		defer r.stop()
		messages := r.messages(historicalStream, uint64(count))
		stretch, err := r.Store.RevisionsFrom(t.Context(), from, revisionsAtOnce)
		expect.OK(t, err)
		var want, got []string
		for _, revision := range stretch.Revisions {
			want = append(want, fmt.Sprint(revision.ID, "-", revision.Revision))
		}
		for _, msg := range messages {
			got = append(got, msg.Header.Get("Nats-Msg-Id"))
			if msg.Header.Get("Nats-Batch-Id") != "" {
				together++
			}
		}
		expect.Alike(t, "events against the ledger's revisions", want, got)
		return together
	}

	importMore()
	expect.Equal(t, "in a batch", fewestTogether, published())

	importMore()
	expect.OK(t, r.Bus.SaveEventCursor(t.Context(), from))
	expect.Equal(t, "in a batch, after one that began with repeats", fewestTogether, published())

	stream, err := r.js.Stream(t.Context(), historicalStream)
	expect.OK(t, err)
	allowBatches := func(allowed bool) {
		config := stream.CachedInfo().Config
		config.AllowAtomicPublish = allowed
		_, err := r.js.UpdateStream(t.Context(), config)
		expect.OK(t, err)
	}
	allowBatches(false)
	sent, err := r.js.Conn().SubscribeSync("driftwindow-incidents.historical.>")
	expect.OK(t, err)
	expect.OK(t, r.js.Conn().Flush())
	importMore()
	expect.Equal(t, "in a batch, on a stream that takes none", fewestTogether, published())
	msg, err := sent.NextMsg(time.Minute)
	expect.OK(t, err)
	expect.Equal(t, "the batch that it was offered, which an older NATS would take in part",
		"", msg.Header.Get("Nats-Batch-Id"))
	expect.OK(t, sent.Unsubscribe())
	allowBatches(true)
}

// The revisions here are put in the ledger by hand, as no evidence gives them readily.
func (r *rig) oddLedgers(t *testing.T) {
	r.start()
	_, size, err := r.Store.LastLeaf(t.Context())
	expect.OK(t, err)
	// record stores an entry's leaves, and returns what stores its rows.
	record := func(revisions ...drift.Incident) (rest func()) {
		rows, err := store.WithLedgerRows(revisions, ledger.OfRevision)
		expect.OK(t, err)
		records := store.Records{Revisions: rows}
		size += int64(len(rows))
		entry := ledger.Entry{
			Head: ledger.Head{Checkpoint: "signed", Tree: ledger.Tree{Size: size}}, Rows: records.Rows(),
		}
		expect.OK(t, r.Store.Project(t.Context(), entry, store.Records{}))
		return func() { expect.OK(t, r.Store.Project(t.Context(), entry, records)); r.Wake() }
	}
	incident := func(id string) drift.Incident {
		in := sample(drift.Instant(time.Now()))
		in.ID = id
		return in
	}

	from := size
	rest := record(incident("slow"))
	if got, err := r.Store.RevisionsFrom(t.Context(), from, 10); err != nil || got.Next != from || got.Lost != nil {
		t.Fatalf("a leaf whose row is on its way gives %+v, %v", got, err)
	}
	rest()
	r.messages(liveStream, 1)

	r.stop()
	record(incident("altered"))()
	options, err := clickhouse.ParseDSN(r.dsn)
	expect.OK(t, err)
	conn, err := clickhouse.Open(options)
	expect.OK(t, err)
	defer conn.Close()
	expect.OK(t,
		conn.Exec(t.Context(), "ALTER TABLE revision_log UPDATE body = replace(body, 'test@', "+
			"'other@') WHERE id = 'altered' SETTINGS mutations_sync = 1"))
	heir, large := incident("heir"), incident("large")
	heir.Historical, heir.FormerIDs = true, []string{"slow"}
	large.Fields[0].Observed = drift.JSON(`"` + strings.Repeat("x", 8<<20) + `"`)
	many := []drift.Incident{heir, large}
	for i := range revisionsAtOnce {
		in := incident(fmt.Sprint("old", i))
		in.Historical = true
		many = append(many, in)
	}
	record(many...)()
	r.start()

	r.until("every page is published", func() bool {
		return testutil.ToFloat64(r.metrics.published.WithLabelValues("historical")) == revisionsAtOnce
	})
	var got []string
	for _, msg := range r.messages(liveStream, 3) {
		var e cloudEvent
		expect.OK(t, json.Unmarshal(msg.Data, &e))
		got = append(got, fmt.Sprint(e.ID, " ", e.Abridged))
	}
	if diff := cmp.Diff([]string{"slow-1 false", "heir-1 false", "large-1 true"}, got); diff != "" {
		t.Errorf("live events, and whether they are abridged (-want +got):\n%s", diff)
	}
	r.said("run reporter audit")
	if testutil.ToFloat64(r.metrics.lost) != 1 {
		t.Errorf("%v revisions count as lost, want the altered one", testutil.ToFloat64(r.metrics.lost))
	}
}

func (r *rig) lateEvidence(t *testing.T) {
	all := r.receiver("all", "severity >= high")
	byActor := r.receiver("by-actor", `changes.exists(c, c.actor == "`+pipelinetest.Person+`")`)
	r.start(all.Webhook, byActor.Webhook)

	// Kubernetes shows the drift, and CloudTrail then gives it an actor and another ID.
	b := named("reports")
	r.take(b.Seen(0, true), b.Seen(r.soon+time.Minute, false), pipelinetest.Watched("prod", 0, r.soon+2*time.Minute))
	r.hears(all, "found reports")
	r.take(b.Opened(r.soon))
	r.hears(byActor, "found reports")
	r.take(b.Closed(r.soon+3*time.Minute), b.Seen(r.soon+3*time.Minute+time.Second, true))
	r.take(r.opened("brief"), r.closed("brief"))

	r.hears(byActor, "found reports", "ended reports", "found_closed brief", "ended brief")
	events := r.hears(all, "found reports", "ended reports", "found_closed brief", "ended brief")
	opening, closing := events[0], events[1]
	if opening.Type != "io.driftwindow.incident.opened.v1" || closing.Type != "io.driftwindow.incident.closed.v1" {
		t.Errorf("the types are %s and %s", opening.Type, closing.Type)
	}
	if closing.Subject != opening.Subject || closing.Data.ID == opening.Data.ID || closing.Data.Actor == nil {
		t.Errorf("%s was closed as %s, by %s with the actor %v",
			opening.Subject, closing.Subject, closing.Data.ID, closing.Data.Actor)
	}
}

// Notices come in order, so each step ends with news that shows nothing came before it.
func (r *rig) oldNews(*testing.T) {
	first, later := r.receiver("first", "true"), r.receiver("later", "true")
	byActor := r.receiver("by-actor", `resource.name in ["unnamed", "last"] && changes.size() > 0`)
	r.start(first.Webhook, byActor.Webhook)
	r.take(imported(r.opened("imported")))
	r.take(r.opened("lasting"))
	r.take(named("unnamed").Seen(0, true), named("unnamed").Seen(r.soon+time.Minute, false))
	r.take(imported(named("unnamed").Opened(r.soon)))
	r.take(r.opened("told"))
	r.take(imported(r.closed("told")))
	received := []string{"found lasting", "found unnamed", "found told", "ended told"}
	r.hears(first, received...)

	// A new webhook hears nothing as what is open becomes unenforced.
	r.stop()
	r.start(first.Webhook, byActor.Webhook, later.Webhook)
	r.take(pipelinetest.Watched("prod", 0, r.soon+time.Hour))
	r.take(r.opened("fresh"))
	r.hears(later, "found fresh")
	r.take(r.opened("last"))
	r.hears(first, append(received, "found fresh", "found last")...)
	r.hears(byActor, "found unnamed", "found last")
}

func (r *rig) recorrelation(t *testing.T) {
	hook := r.receiver("hook", "true")
	r.start(hook.Webhook)
	r.take(r.opened("reports"))
	r.hears(hook, "found reports")

	under := func(principals ...string) {
		o := r.pipeline.Options
		o.Rules.ProviderPrincipals = principals
		o.Settings = pipelinetest.Settings(t, o.Rules)
		r.pipeline = pipeline.New(o)
		expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	}
	under("arn:aws:iam::*:role/admin")
	r.hears(hook, "found reports", "withdrawn reports")
	r.take(r.opened("unseen"))
	under(pipelinetest.Provider)
	r.take(r.opened("last"))
	r.hears(hook, "found reports", "withdrawn reports", "found last")

	// Nor does anything come again when NATS loses all that was sent.
	r.stop()
	expect.OK(t, r.js.DeleteStream(t.Context(), stateStream))
	expect.OK(t, r.js.DeleteStream(t.Context(), liveStream))
	r.start(hook.Webhook)
	r.said("only revisions from now on")
	r.take(r.closed("last"))
	r.hears(hook, "found reports", "withdrawn reports", "found last", "found_closed last", "ended last")
}

func (r *rig) deadReceivers(t *testing.T) {
	good, down, silent := r.receiver("good", "true"), r.receiver("down", "true"), r.receiver("silent", "true")
	down.answers(unavailable)
	silent.answers(func(_ cloudEvent, _ http.ResponseWriter, request *http.Request) bool {
		<-request.Context().Done()
		return true
	})
	r.start(good.Webhook, down.Webhook, silent.Webhook)
	r.take(r.opened("invoices"))
	r.take(r.closed("invoices"))
	r.take(r.opened("logs"))
	want := []string{"found invoices", "ended invoices", "found logs"}
	opening := r.hears(good, want...)[0].ID
	r.until("both were tried", func() bool { return len(down.attempts()) > 2 && len(silent.attempts()) > 0 })
	if tried := slices.Compact(down.attempts()); !slices.Equal(tried, []string{opening}) ||
		testutil.ToFloat64(r.metrics.failing.WithLabelValues("down")) != 1 {
		t.Errorf("the receiver that is down was sent %v, or does not count as failing", tried)
	}

	r.stop()
	down.answers(nil)
	silent.answers(nil)
	r.start(good.Webhook, down.Webhook, silent.Webhook)
	r.take(r.closed("logs"))
	for _, rc := range []*receiver{good, down, silent} {
		r.hears(rc, append(want, "ended logs")...)
	}
	for _, name := range []string{liveStream, historicalStream, stateStream} {
		stream, err := r.js.Stream(t.Context(), name)
		expect.OK(t, err)
		if c := stream.CachedInfo().Config; c.Replicas != 3 || c.MaxBytes <= 0 {
			t.Errorf("%s has %d replicas and a limit of %d bytes", name, c.Replicas, c.MaxBytes)
		}
	}
	if log := r.log.String(); strings.Contains(log, private) || strings.Contains(log, "whsec_") {
		t.Errorf("a secret is in the log:\n%s", log)
	}
}

func (r *rig) givingUp(t *testing.T) {
	count := func(result string) float64 {
		return testutil.ToFloat64(r.metrics.notices.WithLabelValues("hook", result))
	}
	hook := r.receiver("hook", "true")
	var throttled atomic.Pointer[time.Time]
	hook.answers(func(e cloudEvent, w http.ResponseWriter, _ *http.Request) bool {
		switch {
		case throttled.CompareAndSwap(nil, new(time.Now())):
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case time.Since(*throttled.Load()) < time.Second:
			t.Error("Retry-After was not honoured")
		case e.Reason == found:
			w.WriteHeader(http.StatusUnprocessableEntity)
		default:
			return false
		}
		return true
	})
	r.retry.Refused = 0
	r.start(hook.Webhook)
	r.take(r.opened("refused"))
	r.take(r.closed("refused"))
	r.hears(hook, "ended refused")
	r.said("gave up on telling a webhook")
	if count(givenUp) != 1 || count(failed) != 2 {
		t.Errorf("%v notices were given up on after %v failures, want 1 after 2", count(givenUp), count(failed))
	}

	// While the receiver is down, the stream drops one event and the next grows old.
	hook.answers(unavailable)
	before := len(hook.attempts())
	r.take(r.opened("dropped"))
	r.take(r.opened("old"))
	r.until("it was tried", func() bool { return len(hook.attempts()) > before })
	last := r.messages(liveStream, 4)[3]
	r.stop()
	stream, err := r.js.Stream(t.Context(), liveStream)
	expect.OK(t, err)
	expect.OK(t, stream.Purge(t.Context(), jetstream.WithPurgeSequence(last.Sequence)))
	r.retry.Failing = 0
	r.start(hook.Webhook)
	r.until("it gave up again", func() bool { return count(givenUp) == 1 })
	r.said("NATS dropped events")
	if count(missed) == 0 {
		t.Error("no event counts as missed")
	}

	r.stop()
	r.start()
	r.said(`had not been sent is dropped" webhook=hook`)
	kept, err := r.js.Stream(t.Context(), stateStream)
	expect.OK(t, err)
	if keys := kept.CachedInfo().State.NumSubjects; keys != 1 {
		t.Errorf("after the webhook's removal there are %d pieces of state, want only the cursor", keys)
	}
}
