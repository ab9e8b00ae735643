package episode

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Set holds the episodes of one resource that evidence can still change.
type Set struct {
	// All is in the order in which the episodes were found.
	All []*Episode
	// Horizon is the time before which an end is final.
	Horizon time.Time
}

// Add begins an Open episode.
func (s *Set) Add(facts Facts) *Episode {
	ep := &Episode{Facts: facts}
	s.All = append(s.All, ep)
	return ep
}

// End moves an episode to Ended, or dates its end anew.
func (s *Set) End(ep *Episode, end Ending) {
	if deferred := ep.DeferredRevert(); deferred != nil && end.Exact {
		end.Earliest = drift.Earlier(end.Earliest, deferred.Earliest) // the cloud may have applied it unseen
	}
	if presumed := ep.PresumedEnd(); presumed != nil && presumed.Exact {
		end.Earliest = drift.Earlier(end.Earliest, presumed.Earliest) // a write in its own second may have ended it
	}
	end.Earliest = drift.Earlier(end.Earliest, cmp.Or(ep.MayHaveEnded, end.Earliest))
	end.Earliest = drift.Later(end.Earliest, ep.Start.Earliest)
	// What ends before the horizon would be taken for reported already.
	end.Latest = drift.Later(drift.Later(end.Latest, end.Earliest), s.Horizon)
	ep.progress.End = &end
}

// Drop forgets episodes that were reported for good, or turned out to be no drift.
func (s *Set) Drop(gone ...*Episode) {
	s.All = slices.DeleteFunc(s.All, func(ep *Episode) bool { return slices.Contains(gone, ep) })
}

// Any reports whether some episode meets a condition.
func (s *Set) Any(condition func(*Episode) bool) bool { return slices.ContainsFunc(s.All, condition) }

// Where returns the episodes that meet a condition.
func (s *Set) Where(condition func(*Episode) bool) (found []*Episode) {
	for _, ep := range s.All {
		if condition(ep) {
			found = append(found, ep)
		}
	}
	return found
}

// Open returns the episodes that have not ended.
func (s *Set) Open() []*Episode { return s.Where((*Episode).IsOpen) }

// Last returns a setting's latest episode if it lasted until a time, or else nil.
func (s *Set) Last(key catalog.Key, until time.Time) *Episode {
	for _, ep := range slices.Backward(s.All) {
		if ep.Key != key {
			continue
		}
		if ep.LastedUntil(until) {
			return ep
		}
		break
	}
	return nil
}

// Current returns a setting's latest episode if it is open, or else nil.
func (s *Set) Current(key catalog.Key) *Episode {
	if ep := s.Last(key, time.Time{}); ep != nil && ep.IsOpen() {
		return ep
	}
	return nil
}

// Merge lets episodes that were found together stand for the vaguer ones that show
// the same drift. They keep their settings, and gain what the others knew.
func (s *Set) Merge(found, vague []*Episode) {
	if len(found) == 0 {
		return
	}
	for _, ep := range found {
		for _, other := range vague {
			s.merge(ep, other)
		}
	}
	s.Drop(vague...)
}

func (s *Set) merge(ep, other *Episode) {
	switch {
	case ep.HasCall():
	case other.HasCall():
		ep.Start, ep.Anchor, ep.Shared = other.Start, other.Anchor, other.Shared
	default:
		ep.Start.Earliest = drift.Earlier(ep.Start.Earliest, other.Start.Earliest)
	}
	ep.Changes = slices.Concat(ep.Changes, other.Changes)
	ep.MoreChanges += other.MoreChanges
	ep.Citations = slices.Concat(ep.Citations, other.Citations)
	ep.RevertAttempt, ep.Live = drift.Later(ep.RevertAttempt, other.RevertAttempt), ep.Live || other.Live
	end := other.End()
	switch {
	case end == nil, !end.Exact && !ep.Shown.IsZero():
	case !ep.HasCall(), other.HasCall(), !end.Earliest.Before(ep.LastChanged):
		s.End(ep, *end)
	case ep.Shown.IsZero() && !end.Latest.Before(ep.Start.Earliest):
		ep.Presume(*end) // the revert may have come before the call
	}
}
