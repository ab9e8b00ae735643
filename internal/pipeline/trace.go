package pipeline

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// announced is how many of the revisions that are stored together get a span and
// a line in the log. An import can bring thousands.
const announced = 100

// announce tells of revisions that have been stored, within the trace of their batch.
func (w *writer) announce(ctx context.Context, revisions []drift.Incident) {
	if w.Revised != nil && len(revisions) > 0 {
		w.Revised(revisions)
	}
	tracer := trace.SpanFromContext(ctx).TracerProvider().Tracer("github.com/driftwindow/driftwindow/internal/pipeline")
	for _, in := range revisions[:min(len(revisions), announced)] {
		ctx, span := tracer.Start(ctx, "store incident", trace.WithTimestamp(drift.Earlier(in.Revised, time.Now())),
			trace.WithAttributes(
				attribute.String("driftwindow.incident.id", in.ID),
				attribute.Int("driftwindow.incident.revision", in.Revision),
				attribute.String("driftwindow.incident.outcome", string(in.Outcome)),
				attribute.String("driftwindow.incident.severity", string(in.Severity)),
				attribute.String("driftwindow.control_plane", in.Resource.ControlPlane),
			))
		level := slog.LevelInfo
		if in.Historical {
			level = slog.LevelDebug
		}
		w.Log.Log(ctx, level, "stored an incident",
			"incident", in.ID, "revision", in.Revision, "outcome", in.Outcome, "severity", in.Severity, "stands",
			in.Stands())
		span.End()
	}
}
