package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/verify"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

const changedAt = 5 * time.Minute

func sentBy(collector string, origin drift.Origin, evidence []drift.Evidence) drift.Evidence {
	e := evidence[0]
	e.Origin, e.Origin.Collector = origin, collector
	return e
}

func origins() map[string]drift.Origin {
	return map[string]drift.Origin{
		"live":     {Channel: drift.ChannelS3},
		"backfill": {Channel: drift.ChannelS3, Backfill: true},
		"file":     {Channel: drift.ChannelFile},
	}
}

func emptyPipeline(t *testing.T) *pipeline.Pipeline {
	t.Helper()
	s := expect.Must(store.Open(t.Context(), embeddedtest.ClickHouse(t).HTTP))
	t.Cleanup(func() { s.Close() })
	return pipelinetest.New(t, s, pipelinetest.Rules(t))
}

// checked returns the incidents by resource, once audit and verify have derived the same.
func checked(t *testing.T, p *pipeline.Pipeline) map[string][]drift.Incident {
	t.Helper()
	expect.Alike(t, "findings", nil, expect.Must(p.Audit(t.Context())).Findings)
	verified, err := verify.Bundle(bundleOf(t, p, time.Time{}, time.Time{}).saved(t), p.Key.Trusted, "")
	expect.OK(t, err)
	expect.Alike(t, "why verify derived nothing", "", verified.Underived)
	incidents := map[string][]drift.Incident{}
	expect.OK(t, p.Store.Each(t.Context(), drift.Filter{}, func(in drift.Incident) error {
		incidents[in.Resource.Name] = append(incidents[in.Resource.Name], in)
		return nil
	}))
	return incidents
}

func TestACollectorCannotSuppressAnothersCall(t *testing.T) {
	t.Parallel()
	forgeries := map[string]func(*drift.Evidence){
		"request": func(e *drift.Evidence) { e.Call.Request = `{"bucketName":"unmanaged"}` },
		"account": func(e *drift.Evidence) { e.Call.Account = "999999999999" },
		"time":    func(e *drift.Evidence) { e.Time = e.Time.Add(-day) },
		"nothing": func(*drift.Evidence) {},
	}
	batches := [3][]drift.Evidence{pipelinetest.Watched("prod", 0, 6*time.Minute)}
	calls := map[string]drift.Evidence{}
	for forged, forge := range forgeries {
		for trueVia, trueOrigin := range origins() {
			for falseVia, falseOrigin := range origins() {
				for _, order := range [][2]int{{1, 2}, {2, 1}, {1, 1}} {
					name := fmt.Sprintf("%s-%s-%s-%d%d", forged, trueVia, falseVia, order[0], order[1])
					b := pipelinetest.Bucket{Plane: "prod", Name: name}
					forgery := sentBy("spoke", falseOrigin, b.Opened(changedAt))
					forge(&forgery)
					calls[name] = sentBy("trail", trueOrigin, b.Opened(changedAt))
					batches[0] = append(batches[0], sentBy("prod", origins()["file"], b.Seen(0, true)))
					batches[order[0]] = append(batches[order[0]], forgery)
					batches[order[1]] = append(batches[order[1]], calls[name])
				}
			}
		}
	}
	p := emptyPipeline(t)
	for _, batch := range batches {
		expect.OK(t, pipelinetest.Feed(t.Context(), p, batch))
	}
	leaves := expect.Must(p.Mark(t.Context())).Size
	expect.OK(t, pipelinetest.Feed(t.Context(), p, slices.Concat(batches[2], batches[1])))
	expect.Alike(t, "leaves after it all came again", leaves, expect.Must(p.Mark(t.Context())).Size)

	incidents := checked(t, p)
	for name, call := range calls {
		if len(incidents[name]) != 1 {
			t.Errorf("%s has %d incidents, want one", name, len(incidents[name]))
			continue
		}
		in := incidents[name][0]
		want := drift.Change{
			EventID: call.ID, EventName: call.Call.Name, EventSource: call.Call.Source, Time: call.Time,
			Actor: call.Call.Actor,
		}
		expect.Alike(t, "the changes of "+name, []drift.Change{want}, in.Changes)
		if in.Historical && !call.Origin.Historical() {
			t.Errorf("the live call on %s gave a historical incident", name)
		}
	}
}

func TestACollectorCannotSuppressAnothersObservation(t *testing.T) {
	t.Parallel()
	watch, elsewhere := drift.Origin{Channel: drift.ChannelWatch}, pipelinetest.Bucket{Plane: "spoke", Name: "other"}
	forgeries := map[string][]drift.Evidence{"by-observation": elsewhere.Seen(0, true), "by-call": elsewhere.Closed(0)}
	p := emptyPipeline(t)
	for name, forgery := range forgeries {
		b := pipelinetest.Bucket{Plane: "prod", Name: name}
		drifted := sentBy("prod", watch, b.Seen(changedAt, false))
		forgery[0].ID = drifted.ID
		expect.OK(t, pipelinetest.Feed(t.Context(), p, []drift.Evidence{sentBy("spoke", watch, forgery)}))
		expect.OK(t, pipelinetest.Feed(t.Context(), p, append(b.Seen(0, true), drifted)))
	}
	incidents := checked(t, p)
	for name := range forgeries {
		expect.Alike(t, "incidents of "+name, 1, len(incidents[name]))
	}
}

func TestHonestCopiesOfACallAreOneFact(t *testing.T) {
	t.Parallel()
	p, b := emptyPipeline(t), pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	reordered := sentBy("staging", drift.Origin{Channel: drift.ChannelSQS}, b.Opened(changedAt))
	name, settings, _ := strings.Cut(string(reordered.Call.Request[1:len(reordered.Call.Request)-1]), ",")
	reordered.Call.Request = drift.JSON("{" + settings + "," + name + "}")
	for _, e := range []drift.Evidence{
		b.Seen(0, true)[0],
		sentBy("prod", origins()["file"], b.Opened(changedAt)),
		sentBy("staging", origins()["file"], b.Opened(changedAt)),
		sentBy("trail", origins()["live"], b.Opened(changedAt)),
		sentBy("prod", origins()["live"], b.Opened(changedAt)),
		reordered,
	} {
		expect.OK(t, pipelinetest.Feed(t.Context(), p, []drift.Evidence{e}))
	}
	expect.Alike(t, "changes", 1, len(checked(t, p)[b.Name][0].Changes))
	expect.Alike(t, "facts", 2, len(expect.Must(p.Store.EvidenceIDs(t.Context(), "", 10))))
}
