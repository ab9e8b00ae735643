package pipeline

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// A touch is news for a resource.
type touch struct {
	// since is the earliest moment of which there is news, or zero for no moment in particular.
	since time.Time
	// urgent news cannot be put off.
	urgent bool
}

func (t touch) with(other touch) touch {
	if t.since.IsZero() || !other.since.IsZero() && other.since.Before(t.since) {
		t.since = other.since
	}
	t.urgent = t.urgent || other.urgent
	return t
}

// voids reports whether the news is older than a state's snapshot.
func (t touch) voids(state store.State) bool {
	return state.Snapshot != nil && !t.since.IsZero() && t.since.Before(state.Snapshot.Time)
}

// touches are resources to correlate.
type touches map[drift.ResourceID]touch

func (t touches) add(id drift.ResourceID, news touch) { t[id] = t[id].with(news) }

func (t touches) join(others touches) {
	for id, news := range others {
		t.add(id, news)
	}
}

func (t touches) urgent() (ids []drift.ResourceID) {
	for id, news := range t {
		if news.urgent {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
