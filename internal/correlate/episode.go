package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// unseen is the setting of drift that shows only in the provider's update.
const unseen catalog.Key = "(unknown)"

// An incident lists so many calls, edits and citations for each setting.
const maxListed = 100

// An episode is a time in which one setting was not as it should be.
type episode struct {
	Key catalog.Key `json:"key"`
	// Anchor is the evidence that began it, from which an incident has its ID.
	Anchor string `json:"anchor"`
	// Want is the declared value or, if none is Declared, the previous one.
	Want  catalog.Value `json:"want"`
	Value catalog.Value `json:"value"`
	// Interim holds the values that it had before Value.
	Interim  []drift.JSON `json:"interim,omitempty"`
	Declared bool         `json:"declared,omitzero"`
	// Added means that the call which began it gave a value, and did not remove one.
	Added bool `json:"added,omitzero"`

	Start drift.Edge `json:"start"`
	End   *ending    `json:"end,omitempty"`
	// Presumed is the end if a poll goes by and nothing speaks against it.
	Presumed *ending `json:"presumed,omitempty"`

	// Touched is when it was last written or first found, Shown when atProvider
	// showed it, and Attempt when the provider last set about reverting it.
	Touched time.Time `json:"touched"`
	Shown   time.Time `json:"shown,omitzero"`
	Attempt time.Time `json:"attempt,omitzero"`
	// Late means that AWS put off the change, and Deferred that it put off the revert.
	Late     bool    `json:"late,omitzero"`
	Deferred *ending `json:"deferred,omitempty"`
	Absorbed bool    `json:"absorbed,omitzero"`
	// Undated means that nothing but a jump in an Event's count shows it.
	Undated bool `json:"undated,omitzero"`
	Live    bool `json:"live,omitzero"`

	Changes     []drift.Change   `json:"changes,omitempty"`
	MoreChanges int              `json:"moreChanges,omitzero"`
	Edits       []drift.Edit     `json:"edits,omitempty"`
	Cited       []drift.Citation `json:"cited,omitempty"`
}

// An ending is how and when an episode ended.
type ending struct {
	drift.Edge
	Outcome drift.Outcome `json:"outcome"`
	// Exact means that a call or an edit dates it. Kubernetes only bounds it.
	Exact bool           `json:"exact,omitzero"`
	Cited drift.Citation `json:"cited"`
}

// edge returns the bounds that evidence gives, widened by the error of its clock.
func edge(e drift.Evidence, earliest, latest time.Time, why string) drift.Edge {
	earliest, latest = drift.Earlier(earliest, latest).Add(-e.ClockError()), latest.Add(e.ClockError())
	return drift.Edge{Earliest: earliest, Latest: latest, Evidence: e.ID, Why: why}
}

// bounded returns an end that Kubernetes showed, for the reason that it says.
func bounded(e drift.Evidence, outcome drift.Outcome, earliest, latest time.Time, says string) ending {
	return ending{Edge: edge(e, earliest, latest, says), Outcome: outcome, Cited: citation(e, says)}
}

func citation(e drift.Evidence, says string) drift.Citation {
	return drift.Citation{ID: e.ID, Time: e.Time, Says: says}
}

func (ep *episode) cite(e drift.Evidence, says string) {
	if len(ep.Cited) < maxListed {
		ep.Cited = append(ep.Cited, citation(e, says))
	}
}

// become changes the drifted value. The worst of an incident may be an earlier one.
func (ep *episode) become(value catalog.Value) {
	if old := ep.Value.JSON(); ep.Value != catalog.Unknown && ep.Value != value && !slices.Contains(ep.Interim, old) && len(ep.Interim) < maxListed {
		ep.Interim = append(ep.Interim, old)
	}
	ep.Value = value
}

func (ep *episode) note(edit drift.Edit) {
	if len(ep.Edits) < maxListed {
		ep.Edits = append(ep.Edits, edit)
	}
}

// enforced reports whether the provider may be expected to put the setting back.
func (ep *episode) enforced() bool { return ep.Declared || ep.Key.Opaque() }

// suspect reports whether nothing but an update speaks for the episode.
func (ep *episode) suspect() bool { return ep.Key == unseen && len(ep.Changes) == 0 }

// unread reports whether the episode stands for a call of unknown effect.
func (ep *episode) unread() bool { return ep.Key.Opaque() && ep.Key != unseen }

// start opens an episode.
func (f *fold) start(e drift.Evidence, key catalog.Key, want, value catalog.Value, start drift.Edge) *episode {
	ep := &episode{
		Key: key, Anchor: e.ID, Want: want, Value: value, Declared: f.declared(key) != catalog.Unknown,
		Start: start, Touched: start.Latest, Live: !e.Origin.Historical(),
	}
	for _, field := range []string{drift.FieldPaused, drift.FieldPolicies} {
		if edit, ok := f.Restraints[field]; ok {
			ep.note(edit)
		}
	}
	f.Episodes = append(f.Episodes, ep)
	return ep
}

func (f *fold) end(ep *episode, end ending) {
	end.Earliest = drift.Later(end.Earliest, ep.Start.Earliest)
	// What ends before the horizon would be taken for reported already.
	end.Latest = drift.Later(drift.Later(end.Latest, end.Earliest), f.Horizon)
	ep.End = &end
}

func (f *fold) drop(gone ...*episode) {
	f.Episodes = slices.DeleteFunc(f.Episodes, func(ep *episode) bool { return slices.Contains(gone, ep) })
}

// where returns the episodes that meet a condition, oldest first.
func (f *fold) where(keep func(*episode) bool) []*episode {
	var kept []*episode
	for _, ep := range f.Episodes {
		if keep(ep) {
			kept = append(kept, ep)
		}
	}
	return kept
}

func (f *fold) open() []*episode { return f.where(func(ep *episode) bool { return ep.End == nil }) }

// last returns a setting's latest episode if it lasted until a time or is open.
func (f *fold) last(key catalog.Key, until time.Time) *episode {
	for _, ep := range slices.Backward(f.Episodes) {
		if ep.Key == key {
			if ep.End == nil || !ep.End.Latest.Before(until) {
				return ep
			}
			break
		}
	}
	return nil
}

// current returns a setting's open episode.
func (f *fold) current(key catalog.Key) *episode {
	if ep := f.last(key, time.Time{}); ep != nil && ep.End == nil {
		return ep
	}
	return nil
}

// absorb lets episodes that were found together stand for the vaguer ones that
// show the same drift. They keep their settings, and gain what the others knew.
func (f *fold) absorb(found []*episode, vague []*episode) {
	if len(found) == 0 {
		return
	}
	for _, ep := range found {
		for _, other := range vague {
			switch {
			case len(ep.Changes) > 0:
			case len(other.Changes) > 0:
				ep.Start, ep.Anchor = other.Start, other.Anchor
			default:
				ep.Start.Earliest = drift.Earlier(ep.Start.Earliest, other.Start.Earliest)
			}
			ep.Changes, ep.Cited = slices.Concat(ep.Changes, other.Changes), slices.Concat(ep.Cited, other.Cited)
			ep.Attempt, ep.Live = drift.Later(ep.Attempt, other.Attempt), ep.Live || other.Live
			if other.End != nil && (other.End.Exact || ep.Shown.IsZero()) {
				f.end(ep, *other.End)
			}
		}
	}
	f.drop(vague...)
}
