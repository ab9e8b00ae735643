package notify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/leaktest"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	leaktest.Main(m)
}

const (
	liveStream       = "DRIFTWINDOW_INCIDENTS"
	historicalStream = "DRIFTWINDOW_INCIDENTS_HISTORICAL"
	stateStream      = "DRIFTWINDOW_NOTIFY"
)

// A rig is a pipeline and a notifier, with a NATS and a ClickHouse of their own.
type rig struct {
	*testing.T
	*Notifier
	pipeline *pipeline.Pipeline
	js       jetstream.JetStream
	dsn      string
	retry    RetryPolicy
	log      expect.Transcript
	stop     func()
	// soon is the time of pipelinetest at which things happen: after every webhook
	// has been added, however slow the test.
	soon time.Duration
}

func newRig(t *testing.T, flags bus.Flags) *rig {
	t.Helper()
	r := &rig{
		T: t, dsn: embeddedtest.ClickHouse(t).Native,
		soon: time.Since(pipelinetest.At(0)).Truncate(time.Second) + time.Hour,
		retry: RetryPolicy{
			FirstPause: 10 * time.Millisecond, LongestPause: 250 * time.Millisecond, Failing: time.Hour,
			Refused: time.Hour,
		},
	}
	s, err := store.Open(t.Context(), r.dsn)
	expect.OK(t, err)
	t.Cleanup(func() { s.Close() })
	log := slog.New(slog.NewTextHandler(&r.log, nil))
	b, err := bus.Connect(t.Context(), flags, log)
	expect.OK(t, err)
	t.Cleanup(b.Close)
	conn, err := nats.Connect(flags.NATSURL)
	expect.OK(t, err)
	t.Cleanup(conn.Close)
	r.js, err = jetstream.New(conn)
	expect.OK(t, err)
	rules := pipelinetest.Rules(t)
	r.pipeline = pipeline.New(pipeline.Options{
		Store: s, Bus: b, Key: pipelinetest.Key(t), Rules: rules, Settings: pipelinetest.Settings(t, rules), Log: log,
		Revised: func([]drift.Incident) { r.Wake() },
	})
	expect.OK(t, r.pipeline.Start(t.Context()))
	return r
}

// then runs a part of a test. Parts share the servers, which are slow to start, but
// have their own buckets and webhooks, and begin with no events.
func (r *rig) then(name string, part func(*testing.T)) {
	whole := r.T
	passed := whole.Run(name, func(t *testing.T) {
		r.T = t
		part(t)
		r.stop()
		_, size, err := r.Store.LastLeaf(t.Context())
		expect.OK(t, errors.Join(err, r.Bus.SaveEventCursor(t.Context(), size)))
		for _, name := range []string{liveStream, historicalStream} {
			stream, err := r.js.Stream(t.Context(), name)
			expect.OK(t, err)
			expect.OK(t, stream.Purge(t.Context()))
		}
		r.log.Reset()
	})
	r.T = whole
	if !passed {
		whole.FailNow()
	}
}

// start begins as a new process would, and returns once the webhooks have subscribed.
func (r *rig) start(hooks ...Webhook) {
	r.Helper()
	n, err := New(r.Context(), Options{
		Store: r.pipeline.Store, Bus: r.pipeline.Bus, Webhooks: hooks, Pages: "https://drift.example.com",
		RetryPolicy: r.retry, Metrics: prometheus.NewRegistry(), Log: r.pipeline.Log,
	})
	expect.OK(r.T, err)
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	r.Notifier, r.stop = n, func() { cancel(); running.Wait() }
	r.Cleanup(r.stop)
	for _, hook := range hooks {
		r.until(hook.Name+" has a consumer", func() bool {
			_, err := r.js.Consumer(r.Context(), liveStream, "webhook-"+hook.Name)
			return err == nil
		})
	}
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting until %s:\n%s", what, &r.log)
		}
	}
}

func (r *rig) said(text string) {
	r.Helper()
	r.until("the log has "+text, func() bool { return strings.Contains(r.log.String(), text) })
}

func (r *rig) take(parts ...[]drift.Evidence) {
	r.Helper()
	expect.OK(r.T, pipelinetest.Feed(r.Context(), r.pipeline, slices.Concat(parts...)))
}

func named(name string) pipelinetest.Bucket { return pipelinetest.Bucket{Plane: "prod", Name: name} }

// opened is the evidence of a change to a bucket, and closed that of its revert.
func (r *rig) opened(name string) []drift.Evidence {
	return slices.Concat(named(name).Seen(0, true), named(name).Opened(r.soon),
		pipelinetest.Watched("prod", 0, r.soon+5*time.Minute))
}

func (r *rig) closed(name string) []drift.Evidence { return named(name).Closed(r.soon + time.Minute) }

func imported(evidence []drift.Evidence) []drift.Evidence {
	for i := range evidence {
		evidence[i].Origin.Channel = drift.ChannelFile
	}
	return evidence
}

// messages waits until a stream has so many, and returns all that it has.
func (r *rig) messages(name string, count uint64) (all []*jetstream.RawStreamMsg) {
	r.Helper()
	var stream jetstream.Stream
	r.until(fmt.Sprint(name, " has ", count, " messages"), func() bool {
		var err error
		stream, err = r.js.Stream(r.Context(), name)
		return err == nil && stream.CachedInfo().State.Msgs >= count
	})
	state := stream.CachedInfo().State
	for i := range state.Msgs {
		msg, err := stream.GetMsg(r.Context(), state.FirstSeq+i)
		expect.OK(r.T, err)
		all = append(all, msg)
	}
	return all
}

// A receiver takes signed CloudEvents, unless its answer is set.
type receiver struct {
	Webhook
	mu     sync.Mutex
	answer func(cloudEvent, http.ResponseWriter, *http.Request) (answered bool)
	tried  []string
	events []cloudEvent
}

func (r *rig) receiver(name, when string) *receiver {
	r.Helper()
	verifier, err := standardwebhooks.NewWebhook(secretOf("a"))
	expect.OK(r.T, err)
	rc := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // its sender has stopped
		}
		var e cloudEvent
		if verifier.Verify(body, request.Header) != nil || json.Unmarshal(body, &e) != nil ||
			request.Header.Get("Webhook-Id") != e.ID ||
			!strings.HasPrefix(request.Header.Get("Content-Type"), "application/cloudevents+json") {
			r.Errorf("%s was sent no signed CloudEvent: %v %s", name, request.Header, body)
		}
		rc.mu.Lock()
		answer := rc.answer
		rc.tried = append(rc.tried, e.ID)
		rc.mu.Unlock()
		if answer == nil || !answer(e, w, request) {
			rc.mu.Lock()
			defer rc.mu.Unlock()
			rc.events = append(rc.events, e)
		}
	}))
	r.Cleanup(server.Close)
	rc.Webhook = hookAt(r.T, name, CloudEvents, server.URL, when)
	return rc
}

func (rc *receiver) answers(answer func(cloudEvent, http.ResponseWriter, *http.Request) bool) {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	rc.answer = answer
}

func (rc *receiver) attempts() []string {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return slices.Clone(rc.tried)
}

func unavailable(_ cloudEvent, w http.ResponseWriter, _ *http.Request) bool {
	w.WriteHeader(http.StatusServiceUnavailable)
	return true
}

// hears waits until a receiver has taken as many notices as are wanted, each a reason
// and a bucket. Like any receiver, it drops a repeat, but only one that follows at once.
func (r *rig) hears(rc *receiver, want ...string) (events []cloudEvent) {
	r.Helper()
	r.until(fmt.Sprint(rc.Name, " has heard ", want), func() bool {
		rc.mu.Lock()
		defer rc.mu.Unlock()
		events = slices.CompactFunc(slices.Clone(rc.events), func(a, b cloudEvent) bool { return a.ID == b.ID })
		return len(events) >= len(want)
	})
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprint(e.Reason, " ", e.Data.Resource.Name))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatalf("%s heard (-want +got):\n%s\n%s", rc.Name, diff, &r.log)
	}
	return events
}
