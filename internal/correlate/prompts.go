package correlate

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// prompts are a collector's answers to requests to reconcile the resource. They are
// kept apart from the episodes, for two reasons: they must not move any window, and
// one sorts before the call that it is about if they share a second.
type prompts struct {
	// Answers are those that no incident has cited for good yet.
	Answers []drift.Prompted

	res      *resource
	episodes *episodes
}

func (p *prompts) add(e drift.Evidence) {
	p.Answers = slices.DeleteFunc(p.Answers, func(answer drift.Prompted) bool {
		old := answer.Time.Before(e.Time.Add(-p.res.timing.MaxPollGap))
		return old && !p.episodes.Any(func(ep *episode.Episode) bool {
			mayRevert := ep.Declared && answer.Acted() && !answer.Time.Before(ep.Start.Earliest)
			return isAbout(answer, ep.Changes) || mayRevert
		})
	})
	p.Answers = p.Answers[max(len(p.Answers)+1-episode.MaxListed, 0):]
	p.Answers = append(p.Answers, drift.Prompted{Evidence: e.ID, Time: e.Time, PromptAnswer: e.Prompt.PromptAnswer})
}

// cite gives an incident the answers about its changes, and any other prompt within
// its window, since a reconcile takes in all that is declared.
func (p *prompts) cite(incident *drift.Incident) {
	window := incident.Window
	declared := slices.ContainsFunc(incident.Fields, func(field drift.Field) bool { return field.Declared })
	for _, answer := range p.Answers {
		begun := !answer.Time.Before(window.Start.Earliest)
		ended := window.End != nil && answer.Time.After(window.End.Latest)
		if isAbout(answer, incident.Changes) || declared && answer.Acted() && begun && !ended {
			citation := drift.Citation{ID: answer.Evidence, Time: answer.Time, Says: answer.String()}
			incident.Prompts, incident.Evidence = append(incident.Prompts, answer), append(incident.Evidence, citation)
		}
	}
	if len(incident.Prompts) > 0 {
		slices.SortStableFunc(incident.Evidence, func(a, b drift.Citation) int { return a.Time.Compare(b.Time) })
	}
}

func isAbout(answer drift.Prompted, changes []drift.Change) bool {
	return slices.ContainsFunc(changes, func(c drift.Change) bool { return c.EventID == answer.Change })
}
