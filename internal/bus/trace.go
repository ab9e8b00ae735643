package bus

import (
	"context"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// tracedIDs is how many pieces of evidence a span names.
const tracedIDs = 32

// Trace has evidence traced from here on. It must come before Sink and Consume.
func (b *Bus) Trace(provider trace.TracerProvider) {
	b.tracer = provider.Tracer("github.com/driftwindow/driftwindow/internal/bus")
}

// A carrier keeps a trace's context in NATS headers, whose names, unlike those
// of HTTP, are case-sensitive.
type carrier struct{ nats.Header }

func (carrier) Keys() []string { return propagation.TraceContext{}.Fields() }

func inject(ctx context.Context, msg *nats.Msg) {
	propagation.TraceContext{}.Inject(ctx, carrier{msg.Header})
}

func extract(msg jetstream.Msg) trace.SpanContext {
	return trace.SpanContextFromContext(
		propagation.TraceContext{}.Extract(context.Background(), carrier{msg.Headers()}))
}

// traced does some work on a batch within a span.
func (b *Bus) traced(
	ctx context.Context, operation string, batch []drift.Evidence, work func(context.Context) error,
	options ...trace.SpanStartOption,
) error {
	ctx, span := b.tracer.Start(ctx, operation+" evidence", options...)
	defer span.End()
	if span.IsRecording() {
		var ids []string
		for _, e := range batch {
			if e.Coverage == nil && len(ids) < tracedIDs {
				ids = append(ids, e.ID)
			}
		}
		span.SetAttributes(
			attribute.String("messaging.system", "nats"), attribute.String("messaging.operation.name", operation),
			attribute.Int("driftwindow.evidence.count", len(batch)),
			attribute.StringSlice("driftwindow.evidence.ids", ids))
	}
	err := work(ctx)
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	return err
}

// A senderSpans is the spans that published a batch's messages. A span has only one
// parent, so the batch continues one trace and links to the others.
type senderSpans struct {
	parent trace.SpanContext
	weight int
	all    []trace.SpanContext
}

// add prefers as the parent the first sampled message that is more than a heartbeat.
func (l *senderSpans) add(from trace.SpanContext, evidence []drift.Evidence) {
	if !from.IsValid() || slices.ContainsFunc(l.all, from.Equal) {
		return
	}
	weight := 1
	if slices.ContainsFunc(evidence, func(e drift.Evidence) bool { return e.Coverage == nil }) {
		weight++
	}
	if from.IsSampled() {
		weight += 2
	}
	if weight > l.weight {
		l.parent, l.weight = from, weight
	}
	l.all = append(l.all, from)
}

func (l *senderSpans) links() []trace.Link {
	var links []trace.Link
	for _, from := range l.all {
		if !from.Equal(l.parent) {
			links = append(links, trace.Link{SpanContext: from})
		}
	}
	return links
}
