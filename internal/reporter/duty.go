package reporter

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A duty is work that only the leader does. The zero duty is none.
type duty struct {
	// run lasts until ctx ends, and is called again for each term.
	run func(ctx context.Context)
	// revised hears of revisions once they are stored, and must not block.
	revised func([]drift.Incident)
}
