package receipt

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const problemImportLost = "NATS lost a part of an import; run the same collector import again"

// afterImportLoss returns the evidence of an import that lacks an earlier message. Its
// facts stay as they are, so that importing it again adds only what is missing.
func afterImportLoss(evidence []drift.Evidence) []drift.Evidence {
	evidence = slices.Clone(evidence)
	for i, e := range evidence {
		if c := e.Coverage; c != nil && c.Problem == "" {
			evidence[i] = drift.Coverage{Scope: c.Scope, Span: c.Span, Problem: problemImportLost}.Evidence(
				e.Origin.Channel)
			evidence[i].Origin = e.Origin
		}
	}
	return evidence
}
