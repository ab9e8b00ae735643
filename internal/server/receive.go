package server

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline/receipt"
)

// receive takes the collectors' messages until the term ends. A batch in hand may
// be finished until draining ends.
func (svc *service) receive(term, draining context.Context, sink drift.Sink) error {
	checked := receipt.Receiver(receipt.Options{
		Store: svc.store, Bus: svc.bus, Sink: sink, Reset: svc.pipeline.Reset, Log: svc.Log,
	})
	take := func(traced context.Context, messages []bus.Message) error {
		err := checked.Take(trace.ContextWithSpan(draining, trace.SpanFromContext(traced)), messages)
		svc.stuck.Store(err != nil)
		return err
	}
	return svc.bus.Receive(term, bus.Receiver{Begin: checked.Begin, Take: take})
}

// take is the sink at the end of receive.
func (svc *service) take(ctx context.Context, batch []drift.Evidence) error {
	began := time.Now()
	err := svc.pipeline.Offer(ctx, batch)
	svc.Log.DebugContext(ctx, "took a batch", "evidence", len(batch), "took", time.Since(began), "error", err)
	return err
}
