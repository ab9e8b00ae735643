package pipeline

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// A dirtyMark says that a resource has new evidence or coverage, and must be correlated.
type dirtyMark struct {
	// since is the earliest moment that is affected, or zero for no moment in particular.
	since time.Time
	// urgent marks come from live evidence or from coverage, and cannot be put off.
	urgent bool
}

func (t dirtyMark) with(other dirtyMark) dirtyMark {
	if t.since.IsZero() || !other.since.IsZero() && other.since.Before(t.since) {
		t.since = other.since
	}
	t.urgent = t.urgent || other.urgent
	return t
}

// invalidates reports whether the mark is older than a state's snapshot.
func (t dirtyMark) invalidates(state store.State) bool {
	return state.Snapshot != nil && !t.since.IsZero() && t.since.Before(state.Snapshot.Time)
}

// A dirtySet holds the resources to correlate.
type dirtySet map[drift.ResourceID]dirtyMark

func (t dirtySet) add(id drift.ResourceID, mark dirtyMark) { t[id] = t[id].with(mark) }

func (t dirtySet) join(others dirtySet) {
	for id, mark := range others {
		t.add(id, mark)
	}
}

func (t dirtySet) urgent() (ids []drift.ResourceID) {
	for id, mark := range t {
		if mark.urgent {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
