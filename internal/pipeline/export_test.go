package pipeline

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// TakeOnce is Take with the writer that the pipeline has, and with no second attempt.
func (p *Pipeline) TakeOnce(ctx context.Context, batch []drift.Evidence) error {
	if err := p.writer.take(ctx, batch); err != nil {
		return err
	}
	return p.writer.settle(ctx)
}
