package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// fromFile returns evidence as an import of prod's brings it. An empty ID is an earlier release's.
func fromFile(id string, arrived time.Time, parts ...[]drift.Evidence) []drift.Evidence {
	evidence := slices.Concat(parts...)
	for i := range evidence {
		evidence[i].Origin = drift.Origin{
			Channel: drift.ChannelFile, Collector: "prod", Arrived: drift.Instant(arrived), Import: id,
		}
	}
	return evidence
}

// takeWrong takes evidence that is to be retracted, and so keeps it from replay.
func (r *rig) takeWrong(evidence []drift.Evidence) {
	r.t.Helper()
	expect.OK(r.t, pipelinetest.Feed(r.t.Context(), r.pipeline, evidence))
}

func (r *rig) retract(name string) error {
	retraction := drift.Retraction{Import: drift.Import{Name: name}, Reviewer: "auditor", Reason: "wrong files"}
	_, _, err := r.pipeline.Retract(r.t.Context(), retraction)
	return err
}

func (r *rig) imports() (names []string) {
	for _, each := range expect.Must(r.store.Imports(r.t.Context())) {
		names = append(names, fmt.Sprint(each.Name, " retracted=", each.Retraction != nil))
	}
	return names
}

func TestARetractionWithdrawsWhatRestedOnTheImport(t *testing.T) {
	t.Parallel()
	r, now := newRig(t), time.Now()
	named := func(name string) bucket { return bucket{Plane: "prod", Name: name} }
	blamed, closed, live, twice, phantom := named("blamed"), named("closed"), named("live"), named("twice"),
		named("phantom")
	r.take(blamed.Seen(0, true), closed.Seen(0, true), closed.Opened(minute), live.Seen(0, true), live.Opened(minute),
		twice.Seen(0, true), phantom.Opened(minute), watched(hour))
	r.review(1, r.only(closed))
	before := r.only(closed)

	misdated := twice.Opened(2 * minute)
	misdated[0].Time = pipelinetest.At(9 * minute)
	wrong := fromFile("bad", now, blamed.Opened(minute), closed.Closed(5*minute), live.Opened(minute), misdated,
		phantom.Seen(0, true), named("nobody's").Opened(minute), pipelinetest.Read(0, hour))
	r.takeWrong(wrong)
	r.take(fromFile("600d", now.Add(time.Millisecond), twice.Opened(2*minute)))
	leaves := r.sound("before the retraction")
	r.takeWrong(wrong)
	expect.Alike(t, "leaves after the same import again", leaves, r.sound("after the same import again"))
	expect.Alike(t, "the outcome by the import", drift.Reverted, r.only(closed).Outcome)
	invented := []drift.Incident{r.only(blamed), r.only(phantom)}

	expect.OK(t, r.retract("prod/bad"))
	r.agreesWithReplay()
	note := &drift.RetractionNote{Import: "prod/bad", Reviewer: "auditor", Reason: "wrong files"}
	for _, in := range invented {
		in = expect.Must(r.store.Incident(t.Context(), in.ID))
		expect.Alike(t, in.Resource.Name+" is withdrawn", true, in.Withdrawn)
		expect.Alike(t, "why", note, in.Retraction)
		expect.Alike(t, "its evidence is kept", len(in.Evidence),
			len(expect.Must(r.store.Evidence(t.Context(), cited(in)))))
	}
	expect.Alike(t, "why it was revised back", note, r.only(closed).Retraction)
	expect.Alike(t, "its review", before.Review, r.only(closed).Review)
	expect.Alike(t, "revisions of what came live too", 1, r.only(live).Revision)
	expect.Alike(t, "spans of coverage", 1, len(expect.Must(r.store.Coverage(t.Context()))))
	expect.Alike(t, "resources", 4, expect.Must(r.store.Managed(t.Context(), ""))[0].Resources)
	for name, want := range map[string]error{"prod/bad": pipeline.ErrRetracted, "prod/0": store.ErrNoImport} {
		if err := r.retract(name); !errors.Is(err, want) {
			t.Errorf("retracting %s gave %v, want %v", name, err, want)
		}
	}

	// The rest of the import was still in NATS, and then the same files are imported anew.
	r.restart()
	r.takeWrong(fromFile("bad", now, blamed.Opened(2*minute), pipelinetest.Read(0, 2*hour)))
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	r.agreesWithReplay()
	r.take(fromFile("bad", time.Now(), blamed.Opened(minute), phantom.Seen(0, true), named("nobody's").Opened(minute)))
	r.agreesWithReplay()
	expect.Alike(t, "the ID of what stands again", invented[0].ID, r.only(blamed).ID)
	expect.Alike(t, "imports",
		[]string{"prod/bad retracted=true", "prod/600d retracted=false", "prod/bad-2 retracted=false"}, r.imports())

	r.sql("DELETE FROM retraction_log WHERE true")
	findings, _ := r.audit()
	if !slices.ContainsFunc(findings, func(f string) bool { return strings.HasPrefix(f, "retraction_log: ") }) {
		t.Errorf("an audit misses the removed retraction: %q", findings)
	}
}

func cited(in drift.Incident) (ids []string) {
	for _, c := range in.Evidence {
		ids = append(ids, c.ID)
	}
	return ids
}

func TestAnUnnamedImportIsRetractedByItsArrival(t *testing.T) {
	t.Parallel()
	r, first, second := newRig(t), bucket{Plane: "prod", Name: "first"}, bucket{Plane: "prod", Name: "second"}
	r.take(first.Seen(0, true), second.Seen(0, true), watched(2*hour))
	r.takeWrong(fromFile("", pipelinetest.At(3*hour), first.Opened(minute)))
	r.takeWrong(fromFile("", pipelinetest.At(3*hour+time.Second), pipelinetest.Read(0, hour)))
	r.take(fromFile("", pipelinetest.At(4*hour), second.Opened(minute)))
	// This is joined with the wrong import's span, which would otherwise go on counting.
	r.takeWrong(fromFile("", pipelinetest.At(4*hour), pipelinetest.Read(hour/2, 2*hour)))

	expect.OK(t, r.retract("prod/2026-03-02T11:30:00Z..2026-03-02T12:30:00Z"))
	r.agreesWithReplay()
	expect.Alike(t, "spans of coverage", 1, len(expect.Must(r.store.Coverage(t.Context()))))
	expect.Alike(t, "imports", []string{
		"prod/2026-03-02T12:00:00Z..2026-03-02T12:00:00Z retracted=true",
		"prod/2026-03-02T13:00:00Z..2026-03-02T13:00:00Z retracted=false",
	}, r.imports())
	r.take(fromFile("600d", time.Now(), first.Opened(minute), pipelinetest.Read(0, 2*hour)))
	r.agreesWithReplay()
}

func TestARetractionIsFinishedAfterACutAnywhere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for insert := range cuts(2, 4) {
		b, id := bucket{Plane: "prod", Name: fmt.Sprint("bucket-", insert)}, fmt.Sprint(insert)
		r.take(b.Seen(0, true), watched(hour))
		r.takeWrong(fromFile(id, time.Now(), b.Opened(minute)))
		r.sound("before a cut")
		r.tap.applied.Store(insert%8 > 3)
		r.tap.fuse.Store(insert)
		err := r.retract("prod/" + id)
		r.tap.fuse.Store(0)
		r.restart()
		r.sound("after a cut at insert " + id)
		expect.OK(t, r.pipeline.FinishRecorrelation(t.Context(), func(pipeline.Progress) {}))
		r.agreesWithReplay()
		if err == nil {
			expect.Alike(t, "inserts that were failed, at least", true, insert > 5)
			return
		}
	}
}
