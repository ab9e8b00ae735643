package pipeline

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// RecordUnchecked stores coverage whatever its dates, as the first release did.
func (p *Pipeline) RecordUnchecked(ctx context.Context, spans []drift.Evidence) error {
	return p.step(ctx, func(w *writer) error { return w.recordCoverage(ctx, spans) })
}
