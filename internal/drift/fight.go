package drift

import (
	"cmp"
	"slices"
	"time"
)

// A Repeat marks an incident whose change came back soon after the provider had
// reverted it. The incidents of such a series are its rounds.
type Repeat struct {
	// Of is the ID of the first round, which has no Repeat. Since is its earliest start.
	Of    string    `json:"of"`
	Since time.Time `json:"since"`
	// Round counts from that one, and so is at least 2.
	Round int `json:"round"`
	// Fight means that the series is by now known to be a fight.
	Fight bool `json:"fight,omitzero"`
	// GapSeconds is how long after this round's end another would still belong to the series.
	GapSeconds int64 `json:"gapSeconds"`
}

// InFight reports whether the incident is a round of a series that is known to be a fight.
func (i Incident) InFight() bool { return i.Repeat != nil && i.Repeat.Fight && i.Stands() }

// RepeatKey is the same for the incidents that can be rounds of one series. Unlike
// the ID of a first round, it does not change when the audit log arrives.
func (i Incident) RepeatKey() string {
	return ShortHash(append([]string{string(i.Resource.ID()), string(i.Severity)}, i.Paths()...)...)
}

// Paths returns those of the incident's fields.
func (i Incident) Paths() []string {
	paths := make([]string, len(i.Fields))
	for n, field := range i.Fields {
		paths[n] = field.Path
	}
	return paths
}

// A Fight is automation making one change again and again, and the provider reverting
// it each time. It is a finding about incidents, each of which keeps its own window.
type Fight struct {
	// ID is that of the first round.
	ID       string   `json:"id"`
	Resource Resource `json:"resource"`
	Fields   []string `json:"fields"`
	Severity Severity `json:"severity"`
	// Actor is the name behind the last round that has one.
	Actor  string `json:"actor,omitempty"`
	Rounds int    `json:"rounds"`
	// First is the earliest start of the first round, and Last the latest start of the last.
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Ongoing means that a round is open, or that another may yet follow.
	Ongoing bool `json:"ongoing"`
}

// Fight returns the fight as far as this round of it shows, as of a time.
func (i Incident) Fight(now time.Time) Fight {
	fight := Fight{
		ID: i.Repeat.Of, Resource: i.Resource, Fields: i.Paths(), Severity: i.Severity, Rounds: i.Repeat.Round,
		First: i.Repeat.Since, Last: i.Window.Start.Latest, Ongoing: !now.After(i.NextRoundBy(now)),
	}
	if i.Actor != nil {
		fight.Actor = i.Actor.Name
	}
	return fight
}

// NextRoundBy returns the time by which another round must begin to follow on this one.
func (i Incident) NextRoundBy(now time.Time) time.Time {
	return i.Window.Longest(now).Until.Add(time.Duration(i.Repeat.GapSeconds) * time.Second)
}

// Fights returns the fights among incidents that are in the order of their starts.
func Fights(incidents []Incident, now time.Time) []Fight {
	var fights []Fight
	places := map[string]int{}
	for _, in := range incidents {
		if !in.InFight() {
			continue
		}
		fight := in.Fight(now)
		if place, known := places[fight.ID]; known {
			fight.Actor = cmp.Or(fight.Actor, fights[place].Actor)
			fights[place] = fight
		} else {
			places[fight.ID], fights = len(fights), append(fights, fight)
		}
	}
	slices.SortFunc(fights, func(a, b Fight) int { return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.ID, b.ID)) })
	return fights
}
