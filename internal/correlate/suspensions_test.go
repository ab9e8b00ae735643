package correlate_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestManyPausesKeepTheStateSmallAndAreNotUnderstated(t *testing.T) {
	const pauses = 100
	bucket := pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	evidence := bucket.Seen(0, true)
	var paused drift.Spans
	for i := range pauses {
		from := time.Duration(i+1) * time.Hour
		o := *bucket.Seen(from, true)[0].Observation
		o.Paused = true
		evidence = append(evidence, o.Evidence(pipelinetest.At(from), drift.ChannelWatch),
			bucket.Seen(from+time.Minute, true)[0])
		paused = paused.With(drift.Span{From: pipelinetest.At(from), Until: pipelinetest.At(from + time.Minute)})
	}
	var kept drift.Spans
	for _, s := range replay.All(pipelinetest.Rules(t), evidence, time.Time{}).Resources[0].History.Suspensions {
		kept = kept.With(s.Span)
	}
	expect.Alike(t, "spans", 32, len(kept))
	expect.Alike(t, "pauses left out", nil, paused.Without(kept))
}
