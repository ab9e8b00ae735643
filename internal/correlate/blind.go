package correlate

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// longestUpdate is upjet's deadline for an update, during which it does not poll.
const longestUpdate = time.Hour

// since returns the earliest time at which an observed state can have come about.
func (f *fold) since(e drift.Evidence) time.Time {
	if !e.Observation.Listed || f.LastSeen.IsZero() {
		return e.Time
	}
	from := f.LastSeen
	if after := e.Observation.After; !after.IsZero() {
		from = after
	} else if gaps := f.watched.Gaps(drift.Span{From: from, Until: e.Time}); len(gaps) > 0 {
		from = gaps[len(gaps)-1].From
	}
	f.blind(drift.Span{From: from, Until: e.Time})
	return from
}

// blind notes a period in which the provider did not look, or was not seen to.
func (f *fold) blind(span drift.Span) {
	if span.From.After(f.Blind.Until.Add(f.reach)) {
		f.Blind = span
	}
	f.Blind = f.Blind.Hull(span)
}

// updateOver notes that an update which may have kept the provider busy is over.
func (f *fold) updateOver(at time.Time) {
	if took := at.Sub(f.Updating); took > f.reconcile && took <= longestUpdate {
		f.blind(drift.Span{From: f.Updating, Until: at})
	}
	f.Updating = time.Time{}
}

// reachBack returns the earliest time of the poll before the one at a given time.
func (f *fold) reachBack(at time.Time) time.Time {
	if !f.trusted {
		return drift.Later(f.Passes.before(at), f.Created)
	}
	for {
		earliest, from := at.Add(-f.reach), at
		if !f.Blind.Until.Before(earliest) || f.Last.Paused || f.Last.Failing() {
			from = drift.Earlier(from, f.Blind.From)
		}
		for i := 1; i < len(f.watched); i++ {
			if !f.watched[i].From.Before(earliest) {
				from = drift.Earlier(from, f.watched[i-1].Until)
				break
			}
		}
		if !from.Before(at) {
			return drift.Later(earliest, f.Created)
		}
		at = from
	}
}

// found bounds the start of drift that the provider has just come upon.
func (f *fold) found(e drift.Evidence, key catalog.Key, says string) drift.Edge {
	earliest := f.reachBack(e.Time)
	switch {
	case f.stated == 0:
		says += "; the poll interval is not known, so it may be as old as the last proof that the setting was right"
	case !f.trusted:
		says += "; the provider was seen to poll more slowly than every " + f.stated.String() +
			", so it may be as old as the last proof that the setting was right"
	case earliest.Before(e.Time.Add(-f.reach)):
		says += ", and the poll before had found nothing; a pause, a failure, a long update or a gap in the watch lies between them"
	default:
		says += ", and the poll before had found nothing"
	}
	if previous := f.last(key, earliest); previous != nil && previous.End != nil {
		earliest = drift.Later(earliest, previous.End.Earliest)
	}
	return edge(e, earliest, e.Time, says)
}

// noteRestraints follows what keeps the provider from enforcing the spec.
func (f *fold) noteRestraints(e drift.Evidence, was drift.Observation, first bool, since time.Time) {
	o := f.Last
	if first {
		was = drift.Observation{}
		if o.Paused || o.Failing() {
			since = drift.Earlier(cmp.Or(o.Synced.Since, f.Created), since)
		}
	}
	if o.Paused != was.Paused {
		f.restrain(e, was, drift.FieldPaused, o.Paused, "reconciliation was paused or resumed")
	}
	if !slices.Equal(o.Policies, was.Policies) {
		f.restrain(e, was, drift.FieldPolicies, !o.Allows("Update") || !o.Allows("Create"), "the management policies were changed")
	}

	if o.Paused || o.Failing() || was.Paused || was.Failing() {
		if was.Paused || was.Failing() {
			since = f.Halted
		}
		f.blind(drift.Span{From: since, Until: e.Time})
	}
	switch halted := o.Paused || o.Failing() || !o.Allows("Update"); {
	case halted && f.Halted.IsZero():
		f.Halted = since
		if !o.Failing() && !f.Excused.After(since.Add(f.reconcile)) {
			f.Excused = time.Time{} // no edit is waiting, only a pass was ending
		}
	case !halted && !f.Halted.IsZero():
		if f.excused(e.Time) {
			f.excuse(e.Time.Add(f.reconcile))
		}
		f.blind(drift.Span{From: f.Halted, Until: e.Time}) // drift that only an update shows has waited
		f.Halted, f.Resumed = time.Time{}, e.Time
	}

	for _, ep := range f.open() {
		switch {
		case !ep.enforced():
		case o.Failing() && !was.Failing():
			ep.cite(e, "the provider reported a failure")
		case was.Failing() && !o.Failing() && ep.Key == unseen:
			ep.Presumed = new(bounded(e, drift.Reverted, ep.Attempt.Add(-f.reconcile), e.Time.Add(f.reconcile), "the provider's update stopped failing"))
		}
	}
}

func (f *fold) restrain(e drift.Evidence, was drift.Observation, field string, restrains bool, says string) {
	edit := editOf(e, was, field)
	if delete(f.Restraints, field); restrains {
		f.Restraints[field] = edit
	}
	for _, ep := range f.open() {
		if restrains || !f.LastSeen.Equal(f.First) {
			ep.note(edit)
			ep.cite(e, says)
		}
	}
}

// abandoned reports whether a call came after the control plane's retirement, with
// no watch to show that it ran on. Its resources may be another's by then.
func (f *fold) abandoned(c call) bool {
	if f.plane.Retired.IsZero() || c.Time.Before(f.plane.Retired) {
		return false
	}
	gaps := f.watched.Gaps(c.second())
	f.Unwatched = hull(f.Unwatched, gaps)
	return gaps.Duration() == time.Second
}
