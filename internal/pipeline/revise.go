package pipeline

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// revise returns the revisions that bring a resource's stored incidents up to date.
func revise(stored, current []drift.Incident, horizon, at time.Time) []drift.Incident {
	// How the last revision came about is no difference that calls for another.
	plain := slices.Clone(stored)
	for i := range plain {
		plain[i].Retrospective, plain[i].Retraction, plain[i].KeptDigest = false, nil, ""
	}
	revisions := reviseUnsettled(plain, current, horizon, at)
	keepDigests(stored, revisions)
	return revisions
}

// keepDigests lets a review stand when a revision only redacts a key that the
// reviewed one showed.
func keepDigests(stored, revisions []drift.Incident) {
	if len(revisions) == 0 {
		return
	}
	byID := make(map[string]*drift.Incident, len(stored))
	for i := range stored {
		byID[stored[i].ID] = &stored[i]
	}
	for i, in := range revisions {
		for _, id := range append([]string{in.ID}, in.FormerIDs...) {
			old := byID[id]
			if old == nil || !old.Stands() {
				continue
			}
			redacted := redact.Incident(*old)
			redacted.KeptDigest = ""
			if digest := in.ReviewDigest(); redacted.ReviewDigest() == digest && old.ReviewDigest() != digest {
				revisions[i].KeptDigest = old.ReviewDigest()
			}
		}
	}
}

// reviseUnsettled is correlate.Revise for a resource whose evidence before a horizon may
// have expired. What ended by then is final: it is neither withdrawn for want
// of evidence nor made again from what is left.
func reviseUnsettled(stored, current []drift.Incident, horizon, at time.Time) []drift.Incident {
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
