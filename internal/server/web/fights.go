package web

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// OngoingFights are the gravest few of those that have not ended.
func (o *overview) OngoingFights() []drift.Fight {
	fights := slices.DeleteFunc(slices.Clone(o.Coverage.Fights), func(f drift.Fight) bool { return !f.Ongoing })
	slices.SortStableFunc(fights, func(a, b drift.Fight) int { return b.Severity.Rank() - a.Severity.Rank() })
	return fights[:min(len(fights), briefsShown)]
}

// FirstRound is the ID of the incident with which this one's series began, which may be its own.
func (d *incidentView) FirstRound() string {
	if d.Repeat != nil {
		return d.Repeat.Of
	}
	return d.ID
}
