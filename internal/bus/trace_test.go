package bus_test

import (
	"context"
	"errors"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestABatchContinuesOneTraceAndLinksToTheOthers(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	spans := tracetest.NewSpanRecorder()
	b.Trace(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	heartbeat := drift.Coverage{
		Scope: drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "prod"}, Span: drift.Span{Until: time.Now()},
	}
	for _, batch := range [][]drift.Evidence{{heartbeat.Evidence(drift.ChannelWatch)}, calls("a"), calls("b")} {
		if err := b.Sink("prod")(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var within trace.SpanContext
	err := b.Consume(ctx, func(ctx context.Context, _ []drift.Evidence) error {
		within = trace.SpanContextFromContext(ctx)
		stop()
		return nil
	})
	ended := spans.Ended()
	if !errors.Is(err, context.Canceled) || len(ended) != 4 {
		t.Fatalf("Consume returned %v after %d spans, want three publications and a batch", err, len(ended))
	}
	id := func(i int) trace.SpanID { return ended[i].SpanContext().SpanID() }
	if batch := ended[3]; batch.Parent().SpanID() != id(1) || within.SpanID() != id(3) ||
		within.TraceID() != ended[1].SpanContext().TraceID() {
		t.Errorf("the batch's parent is %s and it was handled in %s, want the first call's %s and %s",
			batch.Parent().SpanID(), within.SpanID(), id(1), id(3))
	}
	if links := ended[3].Links(); len(links) != 2 || links[0].SpanContext.SpanID() != id(0) ||
		links[1].SpanContext.SpanID() != id(2) {
		t.Errorf("the links are %v, want %s and %s", links, id(0), id(2))
	}
}
