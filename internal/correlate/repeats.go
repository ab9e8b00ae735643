package correlate

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// WithoutRelisted drops the listed copy of an Event that was also seen as it
// happened. A list dates it by the provider's clock, so a collector's restart
// could otherwise move the end of a window to before what was seen.
func WithoutRelisted(evidence []drift.Evidence) []drift.Evidence {
	type repeat struct {
		uid, name string
		count     int
	}
	repeatOf := func(e *drift.Event) repeat { return repeat{e.Resource.UID, e.Name, e.Count} }
	watched := map[repeat]bool{}
	for _, e := range evidence {
		if e.Event != nil && !e.Event.Listed {
			watched[repeatOf(e.Event)] = true
		}
	}
	return slices.DeleteFunc(evidence, func(e drift.Evidence) bool {
		return e.Event != nil && e.Event.Listed && watched[repeatOf(e.Event)]
	})
}
