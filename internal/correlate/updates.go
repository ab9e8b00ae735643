package correlate

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// More repeats than this behind one Event are a loop, however far apart.
	maxUndated = 10
	// A provider begins a new Event when it restarts, so only the last few recur.
	maxCounters = 8
)

// A counter is the last state of an Event, whose repeats raise its count.
type counter struct {
	Name  string    `json:"name"`
	Count int       `json:"count"`
	Time  time.Time `json:"time"`
}

// event takes in an Event of the resource.
func (f *fold) event(e drift.Evidence) {
	reason := e.Event.Reason
	if reason == drift.ReasonUpdated || reason == drift.ReasonCreated {
		f.noteOperation(e.Time)
	}
	if reason == drift.ReasonDeleted {
		f.Deleted = true
	}
	if reason != drift.ReasonUpdated && reason != drift.ReasonCannotUpdate {
		return
	}
	repeats, since := f.count(e)
	switch {
	case repeats <= 0 || !f.Ready || f.deleting():
	case reason == drift.ReasonUpdated:
		f.updated(e, repeats, since)
		f.noteStreak(e.Time)
		if f.Halted.IsZero() && !e.Event.Listed { // a list may yet show what came before it
			f.Passes = f.Passes.with(e.Time)
		}
	case !f.async():
		// For upjet this only repeats the failure of an update that it has announced.
		f.failed(e)
	}
}

// count returns how many repeats of an Event are new, and since when.
func (f *fold) count(e drift.Evidence) (repeats int, since time.Time) {
	event := e.Event
	repeats, since = max(event.Count, 1), event.First
	if i := slices.IndexFunc(f.Counters, func(c counter) bool { return c.Name == event.Name }); i >= 0 {
		repeats, since = repeats-f.Counters[i].Count, f.Counters[i].Time
		if repeats <= 0 && !event.Last.After(since.Add(f.slack)) {
			return 0, since
		}
		repeats = max(repeats, 1) // a count goes back when etcd is restored
		f.Counters = slices.Delete(f.Counters, i, i+1)
	} else if since.Before(f.First.Truncate(time.Second)) {
		repeats = 1 // the others may be from before the watch
	}
	f.Counters = append(f.Counters[max(len(f.Counters)+1-maxCounters, 0):], counter{event.Name, max(event.Count, 1), e.Time})
	return repeats, since
}

// updated takes in the provider's word that it has updated the resource, or begun to.
func (f *fold) updated(e drift.Evidence, repeats int, since time.Time) {
	writesBack := f.writesBack(e.Time)
	f.updateOver(e.Time)
	if f.async() {
		defer func() { f.Updating = e.Time }()
	}
	f.findLoop()
	looping := f.Loop != nil && e.Time.Sub(f.Loop.Last)/time.Duration(repeats) <= f.loopGap()
	explained := f.attempted(e, looping) || writesBack
	if f.excused(e.Time) {
		explained, f.Excused = true, drift.Earlier(f.Excused, e.Time.Add(f.reconcile))
	}
	// A jump in the count stands for updates whose Events were lost.
	missed := max(repeats-1-f.Explained-f.revertsBetween(since, e.Time), 0)
	f.Explained = 0
	dense := missed+1 >= loopLength && e.Time.Sub(since)/time.Duration(missed) <= f.loopGap()
	switch {
	case looping && explained && missed == 0:
		f.Loop.Last = e.Time
		return
	case looping, dense, missed > maxUndated:
		f.loop(since, e.Time, missed+1)
		f.findLoop()
		return
	}
	for i := range missed {
		says := fmt.Sprintf("the count of the provider's update Event rose by %d at once", repeats)
		ep := f.start(e, unseen, catalog.Unknown, catalog.Unknown, edge(e, f.reachBack(since), e.Time, says))
		ep.Anchor, ep.Undated = fmt.Sprint(e.ID, "+", i), true
		f.end(ep, bounded(e, drift.Reverted, since, e.Time, says))
	}
	if !explained {
		f.attempt(e, f.unexplained(e, "the provider updated the resource with no spec change behind it"))
	}
}

// writesBack reports whether an update follows on one that began with late
// initialization. That one undid what was copied, and this one applies it, too soon
// to be a poll.
func (f *fold) writesBack(at time.Time) bool {
	afterCopy := !f.Updating.IsZero() && f.Updating.Sub(f.LateInitialized).Abs() <= f.reconcile
	return afterCopy && at.Sub(f.Updating) < f.poll/2
}

func (f *fold) unexplained(e drift.Evidence, says string) *episode {
	f.movedOn(e.Time)
	return f.start(e, unseen, catalog.Unknown, catalog.Unknown, f.found(e, unseen, says))
}

// movedOn ends an unseen revert, since the provider takes up nothing else until it is over.
func (f *fold) movedOn(at time.Time) {
	if ep := f.current(unseen); ep != nil && ep.Presumed != nil && !f.Last.Failing() {
		end := *ep.Presumed
		end.Latest = at
		f.end(ep, end)
	}
}

// attempted applies an update to the drift that it is for, and reports whether there is any.
func (f *fold) attempted(e drift.Evidence, looping bool) bool {
	explained := false
	var opaque []*episode
	for _, ep := range f.Episodes {
		switch {
		case ep.End != nil:
			// CloudTrail has dated this revert already.
			explained = explained || ep.End.Exact && ep.End.Outcome == drift.Reverted && ep.Attempt.Before(ep.Touched) && !ep.End.Latest.Before(e.Time.Add(-f.staleness()))
			if explained && ep.Attempt.IsZero() {
				ep.Attempt = e.Time
			}
		case ep.Absorbed || ep.Deferred != nil:
			explained = explained || ep.Deferred != nil || !ep.Touched.Before(e.Time.Add(-f.reach))
		case !f.answers(ep, e.Time), ep.Key.Opaque() && looping:
		case ep.unread():
			opaque = append(opaque, ep)
		case ep.Key != unseen || ep.Presumed == nil || f.Last.Failing() || !f.async():
			explained = true
			f.attempt(e, ep)
		}
	}
	// Over upjet, a revert can be seen to be done before its Event arrives.
	explained = explained || slices.ContainsFunc(f.Episodes, func(ep *episode) bool {
		return ep.End != nil && ep.Declared && ep.Attempt.IsZero() && !ep.Shown.Before(e.Time.Add(-f.slack))
	})
	// The provider may not care about a call of unknown effect, so an update
	// answers one only if it can have no other cause.
	if len(opaque) == 1 && !explained && !f.excused(e.Time) {
		f.attempt(e, opaque[0])
	}
	return explained || len(opaque) > 0
}

// answers reports whether an update at a given time can be for an episode. One that
// the provider has passed over at an earlier poll, it does not care about.
func (f *fold) answers(ep *episode, at time.Time) bool {
	if !f.async() && f.Understood && !f.Wrote.Before(at.Add(-f.slack)) && len(ep.Changes) > 0 && !ep.Key.Opaque() {
		return false // the update's calls are known, and left it standing
	}
	latest := drift.Later(drift.Later(ep.Touched, ep.Shown), drift.Later(ep.Attempt, f.Resumed))
	return ep.enforced() && ep.Key != catalog.Exists && (!latest.Before(f.reachBack(at)) || ep.Declared && !ep.Shown.IsZero() && ep.Attempt.IsZero())
}

func (f *fold) attempt(e drift.Evidence, ep *episode) {
	if ep.Attempt.IsZero() {
		ep.cite(e, "the provider reported an update")
	}
	ep.Attempt = e.Time
	switch {
	case !ep.Shown.IsZero():
		// atProvider will show whether it worked.
	case !f.async():
		f.end(ep, bounded(e, drift.Reverted, e.Time.Add(-f.reconcile), e.Time, "the provider reported its update as done"))
	case ep.Key.Opaque():
		ep.Presumed = new(bounded(e, drift.Reverted, e.Time.Add(-f.slack), e.Time.Add(f.reach), "the provider began an update, and a poll went by without a failure"))
	}
}

// failed takes in the word of a synchronous provider that an update has failed.
func (f *fold) failed(e drift.Evidence) {
	if !f.excused(e.Time) && !f.looping(e.Time) && !slices.ContainsFunc(f.open(), (*episode).enforced) {
		ep := f.unexplained(e, "the provider tried to update the resource with no spec change behind it")
		ep.cite(e, "the provider reported that an update failed")
		ep.Attempt = e.Time
	}
}

// revertsBetween counts the reverts that are known although their Events are not.
func (f *fold) revertsBetween(from, until time.Time) int {
	n := 0
	for _, group := range f.groups() {
		if end := group.end(); end != nil && end.Outcome == drift.Reverted && group.unannounced() && end.Latest.After(from) && end.Latest.Before(until) {
			// Passes that follow each other closely are one incident, and several updates.
			seconds := map[int64]bool{}
			for _, ep := range group {
				seconds[ep.End.Latest.Unix()] = true
			}
			n += len(seconds)
		}
	}
	return n
}

// acquit forgets the updates since a time, which a spec change may have caused,
// and reports whether there were any.
func (f *fold) acquit(since time.Time) bool {
	updates := f.where(func(ep *episode) bool { return ep.suspect() && ep.Start.Latest.After(since) })
	f.drop(updates...)
	return len(updates) > 0
}
