package correlate

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// observe takes in an observation of the resource itself.
func (f *fold) observe(e drift.Evidence) {
	o, was, before := *e.Observation, f.Last, f.state
	first, since := f.LastSeen.IsZero(), f.since(e)
	if o.Gone && o.ForProvider == "" {
		o, o.Gone = was, true
	}
	o.AtProvider = cmp.Or(o.AtProvider, was.AtProvider)
	f.Last, f.LastSeen, f.Gone = o, e.Time, time.Time{}
	f.read()
	f.pace = f.paceAt(e.Time)
	f.Exists = f.Exists || o.Ready.True() || o.AtProvider != ""

	f.noteRestraints(e, was, first, since)
	f.noticedByStatus(e, was)
	f.Streak = nil
	if o.CreateAttempt.After(was.CreateAttempt) {
		f.Deleted = false
		f.noteCreation(o.CreateAttemptTime())
	}
	if o.Failing() && !was.Failing() && f.async() && !o.Listed {
		f.Learner.Operations = nil // its call failed, so any that was logged is another's
	}
	switch {
	case o.Gone:
		f.noteSpec(e, was, before, since)
		f.gone(e, since)
	case first:
		f.firstSight(e)
	default:
		f.noteSpec(e, was, before, since)
		// A new resource's status differs from the old one's, and has not moved.
		anew := !f.Remaking.IsZero() || f.Renamed.After(e.Time.Add(-f.reconcile)) || o.CreateAttempt.After(was.CreateAttempt)
		f.noteExistence(e, was, since)
		if !anew {
			f.noteStatus(e, before, since)
		} else if o.Listed && o.Ready.True() && f.Remaking.IsZero() {
			f.compare(e, before, since, "the drift was there when the watch resumed, on a resource that had been made anew")
		}
	}
	f.notePass(was, first, since)
	if o.Ready.True() && !f.Ready {
		f.Ready = true
		if !first {
			f.excuse(e.Time.Add(f.reconcile)) // some providers finish a creation with updates
		}
	}
}

// firstSight finds the drift that was there before anyone watched.
func (f *fold) firstSight(e drift.Evidence) {
	if !f.Last.Ready.True() || f.deleting() {
		return
	}
	// A spec that the provider has had no chance to apply is not drift.
	edited := lastEdit(f.Last)
	if edited.After(f.Created.Add(f.slack)) && edited.After(cmp.Or(f.Halted, e.Time).Add(-f.reconcile)) {
		f.excuse(e.Time.Add(f.reach))
		return
	}
	f.compare(e, f.state, f.Created, "the drift was there when the resource was first observed, so it may be as old as the resource")
}

// compare finds drift in a status that has no earlier one to be held against.
func (f *fold) compare(e drift.Evidence, before catalog.State, since time.Time, says string) {
	var found []*episode
	for _, key := range catalog.Keys(f.state.Declared, f.state.Observed) {
		want, value := f.declared(key), f.state.Observed.Get(key)
		if want == catalog.Unknown || value == catalog.Unknown || want != before.Declared.Get(key) || value.Resembles(want) || f.state.Left(key) {
			continue
		}
		if ep := f.last(key, e.Time.Add(-f.reach)); ep != nil {
			f.show(e, ep, value)
			continue
		}
		// Providers fill in zeros for what they do not read.
		if (value.Zero() && !f.kind.Lists(key) && !key.Member()) || f.claimed(key, drift.Span{Until: e.Time}) {
			continue
		}
		ep := f.start(e, key, want, value, edge(e, since, e.Time, says))
		f.show(e, ep, value)
		found = append(found, ep)
	}
	f.lend(e, found)
}

// noteStatus follows the settings that moved in atProvider.
func (f *fold) noteStatus(e drift.Evidence, before catalog.State, since time.Time) {
	moved := map[catalog.Key]catalog.Value{}
	settled := false
	for _, key := range catalog.Differing(before.Observed, f.state.Observed) {
		if old, value := before.Observed.Get(key), f.observed(key, before); old != value && value != catalog.Unknown {
			moved[key], settled = old, settled || value.Same(f.declared(key))
		}
	}
	if len(moved) > 0 && (settled || e.Time.After(f.Updating.Add(f.slack))) {
		f.updateOver(e.Time)
	}

	var found []*episode
	for _, key := range catalog.Keys(catalog.Settings{Values: moved}) {
		old, value := moved[key], f.observed(key, before)
		if value.Same(f.Written.Get(key)) {
			delete(moved, key) // no later call can be its cause
		}
		if ep := f.current(key); ep != nil {
			f.follow(e, ep, value, since)
		} else if ep := f.last(key, since.Add(-f.staleness())); ep != nil && value.Same(ep.Value) && ep.Shown.IsZero() {
			// Some providers publish what they saw only after they have put it right.
			f.show(e, ep, value)
			continue
		} else if f.leaves(key, old, value, before, e.Time) {
			want := f.declared(key)
			if want == catalog.Unknown {
				want = old
			}
			ep := f.start(e, key, want, value, f.found(e, key, "atProvider showed the drift"))
			f.show(e, ep, value)
			found = append(found, ep)
		}
		delete(f.Written.Values, key)
	}
	f.lend(e, found)
	if len(moved) > 0 {
		f.Moved, f.MovedAt = moved, e.Time
	}
	for _, ep := range f.open() {
		if ep.Deferred != nil && before.Pending && !f.state.Pending {
			f.end(ep, bounded(e, ep.Deferred.Outcome, drift.Later(ep.Deferred.Earliest, f.reachBack(e.Time)), e.Time, "atProvider no longer shows a change as pending"))
		}
	}
}

// observed returns a setting's value in atProvider, which leaves out a
// collection when its last member goes.
func (f *fold) observed(key catalog.Key, before catalog.State) catalog.Value {
	if !f.state.Observed.Has(key) && key.Member() && before.Observed.Has(key) {
		return catalog.Absent
	}
	return f.state.Observed.Get(key)
}

// staleness is how old the state may be that a provider publishes.
func (f *fold) staleness() time.Duration {
	if f.async() {
		return f.slack
	}
	return f.reconcile
}

// leaves reports whether a move in atProvider is drift.
func (f *fold) leaves(key catalog.Key, old, value catalog.Value, before catalog.State, at time.Time) bool {
	moved := old != catalog.Unknown && !old.Same(value) && !old.RedactedOtherwise(value)
	if !f.Ready || f.deleting() || !moved || f.state.Left(key) ||
		f.claimed(key, drift.Span{From: f.reachBack(at), Until: at}) {
		return false
	}
	if want := f.declared(key); want != catalog.Unknown {
		retracted, ok := f.Retracted[key]
		return old.Same(want) && want == before.Declared.Get(key) && (!ok || retracted != value || !f.excused(at))
	}
	return f.kind.Lists(key) && !f.kind.Part() && !f.excused(at) && !value.Same(f.Written.Get(key))
}

func (f *fold) show(e drift.Evidence, ep *episode, value catalog.Value) {
	if ep.Late {
		ep.Late, ep.Start.Latest = false, e.Time
		ep.Start.Why += ", and AWS had applied it when atProvider showed it"
	}
	if ep.Shown.IsZero() {
		ep.Shown = e.Time
	}
	if ep.End == nil {
		ep.Presumed = nil
	}
	// A status that was read before the last call must not replace that call's value.
	if len(ep.Changes) == 0 || e.Time.After(ep.Touched.Add(f.staleness())) {
		ep.become(value)
	}
	ep.cite(e, "atProvider shows "+f.kind.Path(ep.Key)+" drifted")
}

// follow takes in a move of a setting that has drifted.
func (f *fold) follow(e drift.Evidence, ep *episode, value catalog.Value, since time.Time) {
	switch {
	case ep.Absorbed:
	case !value.Same(ep.Want):
		if ep.Shown.IsZero() {
			f.announced(e, []*episode{ep}) // AWS may take longer than a poll to apply a call
		}
		f.show(e, ep, value)
	case e.Observation.Undated:
		// The state gives no latest time, so only an update or a call can end the window.
		if !ep.Shown.IsZero() && !ep.Attempt.IsZero() {
			end := f.cleared(e, ep, since)
			end.Latest = e.Time.Add(f.reach)
			f.end(ep, end)
		}
	case !ep.Shown.IsZero():
		// Only what was shown to have drifted is shown to be back. Otherwise this
		// may be a late word on an earlier drift.
		f.end(ep, f.cleared(e, ep, since))
	}
}

// cleared bounds the end of an episode whose setting atProvider shows restored.
func (f *fold) cleared(e drift.Evidence, ep *episode, since time.Time) ending {
	const says = "atProvider showed the setting restored"
	looked := drift.Later(ep.Shown.Add(-f.staleness()), f.reachBack(e.Time))
	switch {
	case ep.Deferred != nil:
		return bounded(e, ep.Deferred.Outcome, drift.Later(looked, ep.Deferred.Earliest), e.Time, says+", some time after the call that AWS put off")
	case !ep.Declared || !f.Last.Allows("Update"):
		return bounded(e, drift.Undone, looked, e.Time, says+", though the control plane does not enforce it")
	case ep.Attempt.IsZero() || e.Observation.Listed:
		return bounded(e, drift.Reverted, drift.Earlier(looked, since), e.Time, says)
	}
	// An update that is over may still have been put off by AWS, so only the observation bounds it above.
	return bounded(e, drift.Reverted, ep.Attempt.Add(-f.staleness()), e.Time, says+", after the provider's update")
}

// lend gives drift that Kubernetes has just shown to the calls of unknown effect
// that came while it can have begun, and to the update that announced it.
func (f *fold) lend(e drift.Evidence, found []*episode) {
	if len(found) == 0 {
		return
	}
	calls := f.where(func(ep *episode) bool {
		return ep.unread() && (ep.End == nil || !ep.End.Latest.Before(e.Time.Add(-f.staleness()))) && !ep.Touched.Before(found[0].Start.Earliest)
	})
	if len(calls) > len(found) {
		// Some call did something else, which must not end with this drift.
		calls = slices.DeleteFunc(calls, func(call *episode) bool {
			return !slices.ContainsFunc(found, func(ep *episode) bool { return call.Key.NamedAfter(ep.Key) })
		})
	}
	f.absorb(found, calls)
	if found[0].Key != catalog.Exists { // what is missing is made, not updated
		f.announced(e, found)
	}
}

// announced lets declared drift that atProvider has just shown explain the update before it.
func (f *fold) announced(e drift.Evidence, shown []*episode) {
	recent := cmp.Or(e.Observation.After, e.Time).Add(-f.staleness())
	if e.Observation.Listed && !f.async() {
		recent = recent.Add(-f.reach) // its status keeps what it has put right until the next poll
	}
	declared := slices.DeleteFunc(slices.Clone(shown), func(ep *episode) bool { return !ep.Declared })
	f.absorb(declared, f.where(func(ep *episode) bool {
		return ep.suspect() && !ep.Undated && (!ep.Attempt.Before(recent) || ep.End == nil && !f.Halted.IsZero())
	}))
}
