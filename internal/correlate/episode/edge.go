package episode

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// An Ending is how and when an episode ended.
type Ending struct {
	drift.Edge
	Outcome drift.Outcome
	// Exact means that a call or an edit dates it. A status or an Event only bounds it.
	Exact    bool
	Citation drift.Citation
}

// Edge returns the bounds that evidence gives.
//
// Rule "clock error": they are wider by what stays uncertain of the evidence's clock.
func Edge(e drift.Evidence, earliest, latest time.Time, why string) drift.Edge {
	return drift.Edge{
		Earliest: drift.Earlier(earliest, latest).Add(-e.ClockError()),
		Latest:   latest.Add(e.ClockError()),
		Evidence: e.ID,
		Why:      why,
	}
}

// Between returns an end that lies between two times.
func Between(e drift.Evidence, outcome drift.Outcome, earliest, latest time.Time, why string) Ending {
	return Ending{Edge: Edge(e, earliest, latest, why), Outcome: outcome, Citation: Citation(e, why)}
}

// Citation points to evidence, and says what it shows.
func Citation(e drift.Evidence, says string) drift.Citation {
	return drift.Citation{ID: e.ID, Time: e.Time, Says: says}
}
