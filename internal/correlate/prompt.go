package correlate

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// prompt takes in a collector's answer to a request to reconcile the resource.
// It is kept apart from the episodes, for two reasons: it must not move any
// window, and it sorts before the call that it is about if they share a second.
func (f *fold) prompt(e drift.Evidence) {
	f.Prompts = slices.DeleteFunc(f.Prompts, func(p drift.Prompted) bool {
		return p.Time.Before(e.Time.Add(-f.reach)) && !slices.ContainsFunc(f.Episodes, func(ep *episode) bool {
			return concerns(p, ep.Changes) || ep.Declared && p.Acted() && !p.Time.Before(ep.Start.Earliest)
		})
	})
	f.Prompts = append(f.Prompts[max(len(f.Prompts)+1-maxListed, 0):], drift.Prompted{Evidence: e.ID, Time: e.Time, PromptAnswer: e.Prompt.PromptAnswer})
}

// citePrompts gives an incident the answers about its changes, and any other
// prompt within its window, since a reconcile takes in all that is declared.
func (f *fold) citePrompts(incident *drift.Incident) {
	window, declared := incident.Window, slices.ContainsFunc(incident.Fields, func(field drift.Field) bool { return field.Declared })
	for _, p := range f.Prompts {
		within := !p.Time.Before(window.Start.Earliest) && (window.End == nil || !p.Time.After(window.End.Latest))
		if concerns(p, incident.Changes) || declared && p.Acted() && within {
			incident.Prompts = append(incident.Prompts, p)
			incident.Evidence = append(incident.Evidence, drift.Citation{ID: p.Evidence, Time: p.Time, Says: p.String()})
		}
	}
	if len(incident.Prompts) > 0 {
		slices.SortStableFunc(incident.Evidence, func(a, b drift.Citation) int { return a.Time.Compare(b.Time) })
	}
}

func concerns(p drift.Prompted, changes []drift.Change) bool {
	return slices.ContainsFunc(changes, func(c drift.Change) bool { return c.EventID == p.Change })
}
