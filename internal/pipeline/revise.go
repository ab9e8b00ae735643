package pipeline

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// revise is correlate.Revise for a resource whose evidence before a horizon may
// have expired. What ended by then is settled: it is neither withdrawn for want
// of evidence nor made again from what is left.
func revise(stored, current []drift.Incident, horizon, at time.Time) []drift.Incident {
	// Why the last revision was made is no difference that calls for another.
	stored = slices.Clone(stored)
	for i := range stored {
		stored[i].Retrospective, stored[i].Retraction = false, nil
	}
	if horizon.IsZero() {
		return correlate.Revise(stored, current, at)
	}
	settled := make(map[string]bool, len(stored))
	for _, in := range stored {
		settled[in.ID] = ledger.Ended(in, horizon)
	}
	past := func(in drift.Incident) bool {
		is, known := settled[in.ID]
		return ledger.Ended(in, horizon) && (is || !known)
	}
	current = slices.DeleteFunc(slices.Clone(current), past)
	for _, in := range current {
		delete(settled, in.ID) // it turns out to have lasted longer
	}
	stored = slices.DeleteFunc(stored, func(in drift.Incident) bool { return settled[in.ID] })
	return correlate.Revise(stored, current, at)
}
