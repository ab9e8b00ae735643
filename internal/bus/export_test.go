package bus

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Consume is Receive for a sink that has no use for envelopes.
func (b *Bus) Consume(ctx context.Context, handle drift.Sink) error {
	return b.Receive(ctx, Receiver{Take: func(ctx context.Context, messages []Message) error {
		return handle(ctx, evidenceIn(messages))
	}})
}
