package pipeline_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestStoredCoverageOfTheFutureHidesNoGap(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// One claim still reaches into the future, and the other did when it arrived.
	claims := map[string]time.Duration{"still": 100 * 365 * 24 * time.Hour, "once": 48 * time.Hour}
	for plane, until := range claims {
		claim := pipelinetest.Watched(plane, 0, until)
		claim[0].Origin.Arrived = pipelinetest.At(time.Hour)
		expect.OK(t, r.pipeline.RecordUnchecked(t.Context(), claim))
	}
	r.restart()

	later := drift.Span{From: pipelinetest.At(24 * time.Hour), Until: pipelinetest.At(24*time.Hour + time.Minute)}
	for plane := range claims {
		b := pipelinetest.Bucket{Plane: plane, Name: "invoices"}
		r.take(b.Seen(0, true), b.Seen(24*time.Hour, false),
			pipelinetest.Watched(plane, 24*time.Hour, 24*time.Hour+time.Minute))
		expect.Alike(t, plane+": the outcome, a minute after the drift", drift.Pending, r.only(b).Outcome)
	}
	var covered []drift.Span
	for _, e := range expect.Must(r.store.Coverage(t.Context())) {
		covered = append(covered, e.Coverage.Span)
	}
	expect.Alike(t, "coverage", []drift.Span{later, later}, covered)
	r.sound("at the end")
}

func TestAStoredStateOfTheFutureBeginsAndEndsNoDrift(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The pipeline stores whatever it is given, as the first release did. The bus now refuses these.
	misdated := func(evidence []drift.Evidence) []drift.Evidence {
		evidence[0].Origin.Arrived = pipelinetest.At(time.Hour)
		return evidence
	}
	const century = 100 * 365 * 24 * time.Hour
	quiet, open := pipelinetest.Bucket{Plane: "prod", Name: "quiet"}, pipelinetest.Bucket{Plane: "prod", Name: "open"}
	r.take(quiet.Seen(0, true), misdated(quiet.Seen(century, false)),
		open.Seen(0, true), open.Seen(20*time.Minute, false), misdated(open.Seen(48*time.Hour, true)),
		pipelinetest.Watched("prod", 0, 21*time.Minute))

	expect.Alike(t, "the number of incidents", 1, len(r.list(drift.Filter{})))
	expect.Alike(t, "the outcome", drift.Pending, r.only(open).Outcome)
	r.sound("at the end")
}
