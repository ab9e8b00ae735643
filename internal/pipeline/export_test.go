package pipeline

import (
	"context"
	"maps"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// FeedOnce is Offer and Flush with the writer that the pipeline has, and with no second attempt.
func (p *Pipeline) FeedOnce(ctx context.Context, batch []drift.Evidence) error {
	if err := p.writer.ingest(ctx, batch); err != nil {
		return err
	}
	return p.writer.correlateDirty(ctx)
}

// FeedSingly is Offer and Flush with each resource in a chunk of its own.
func FeedSingly(ctx context.Context, p *Pipeline, batch []drift.Evidence) error {
	return p.step(ctx, func(w *writer) error {
		if err := w.ingest(ctx, batch); err != nil {
			return err
		}
		if err := w.correlateChunks(ctx, slices.Chunk(slices.Sorted(maps.Keys(w.dirty)), 1)); err != nil {
			return err
		}
		return w.correlateResources(ctx, nil)
	})
}
