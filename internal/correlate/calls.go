package correlate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A call is a piece of CloudTrail evidence with its effect on the resource.
type call struct {
	drift.Evidence
	catalog.Effect
	provider bool
}

func (c call) second() drift.Span {
	from := c.Time.Truncate(time.Second)
	return drift.Span{From: from, Until: from.Add(time.Second)}
}

func (c call) edge() drift.Edge {
	who := cmp.Or(c.Call.Actor.Name, "someone")
	if c.provider {
		who = "the control plane"
	}
	return edge(c.Evidence, c.second().From, c.second().Until, fmt.Sprintf("%s called %s in this second", who, c.Call.Name))
}

func (c call) ending(outcome drift.Outcome) ending {
	at := c.edge()
	return ending{Edge: at, Outcome: outcome, Exact: true, Cited: citation(c.Evidence, at.Why)}
}

// calls takes in the calls of one second.
func (f *fold) calls(batch []drift.Evidence) {
	view := catalog.View{Identity: f.Names.identity(), State: f.state, Written: f.Written, Own: f.claim}
	for _, part := range f.Parts {
		if part.holds(call{Evidence: batch[0]}.second()) {
			view.Parts = append(view.Parts, part.Claim)
		}
	}
	var drifts, restores []call
	for _, e := range batch {
		if place(e).Before(f.Created) {
			continue
		}
		effect, about := f.kind.Effect(*e.Call, view)
		if !about {
			f.noteCandidateElsewhere(e, view)
			continue
		}
		f.matched = append(f.matched, e.ID)
		c := call{e, effect, f.isProvider(e)}
		f.noteCandidate(c)
		if f.onFormer(c, view) {
			// What is no longer managed cannot drift, but drift that it was left with can end.
			c.Rest, c.Writes = nil, slices.DeleteFunc(c.Writes, func(w catalog.Write) bool {
				ep := f.current(w.Key)
				return ep == nil || !ep.Start.Latest.Before(f.Replaced) || !f.restores(w, c)
			})
		}
		if f.abandoned(c) {
			c.Rest, c.Writes = nil, slices.DeleteFunc(c.Writes, func(w catalog.Write) bool { return f.current(w.Key) == nil || !f.restores(w, c) })
		}
		switch {
		case place(e).Before(f.Judged):
		case c.provider || !slices.ContainsFunc(c.Writes, func(w catalog.Write) bool { return !f.restores(w, c) }) && c.Rest == nil:
			restores = append(restores, c)
		default:
			drifts = append(drifts, c)
		}
	}

	// Which came first is not known. A provider with no other cause to write was
	// reverting. In any other case the drift may have come last, and so it stands.
	if len(drifts) == 0 || len(restores) == 0 || f.seenFirst(drifts[0]) || !f.busy(restores) {
		f.apply(drifts)
		f.apply(restores)
		return
	}
	f.apply(restores)
	f.apply(drifts)
	for _, c := range restores {
		for _, w := range c.Writes {
			if ep := f.current(w.Key); ep != nil && ep.Declared && !w.Pending && ep.Touched.Equal(c.second().Until) {
				ep.Presumed = new(c.ending(f.outcomeOf(c)))
			}
		}
	}
}

// busy reports whether calls that restore values may have a cause before their second.
func (f *fold) busy(restores []call) bool {
	at := restores[0].second().From
	return slices.ContainsFunc(restores, func(c call) bool { return !c.provider }) ||
		at.Before(f.First) || f.excused(at) || f.Wrote.After(at.Add(-f.reconcile)) && f.looping(at) ||
		slices.ContainsFunc(f.Episodes, func(ep *episode) bool {
			return ep.enforced() && len(ep.Changes) > 0 && (ep.End == nil || !ep.End.Exact && !ep.End.Latest.Before(at))
		})
}

// seenFirst reports whether Kubernetes has already shown what a call did.
func (f *fold) seenFirst(c call) bool {
	return slices.ContainsFunc(c.Writes, func(w catalog.Write) bool { return f.awaiting(w, c) != nil })
}

// awaiting returns the episode that Kubernetes began for want of this very write.
func (f *fold) awaiting(w catalog.Write, c call) *episode {
	since := c.second().From.Add(-f.slack)
	ep := f.last(w.Key, since)
	if ep == nil || len(ep.Changes) > 0 || ep.Start.Latest.Before(since) || w.Value.Same(ep.Want) {
		return nil
	}
	return ep
}

func (f *fold) apply(calls []call) {
	for _, c := range calls {
		for _, w := range c.Writes {
			if root := cmp.Or(f.Edited[w.Replaces], w.Replaces); root != "" && root != w.Key && (f.claim.Has(root) || f.claimed(root, c.second())) {
				f.Edited[w.Key] = root
			}
		}
		if c.provider {
			f.noticedByCall(c)
			f.provided(c)
		} else {
			f.noteChange(c)
			f.changed(c)
		}
		for _, w := range c.Writes {
			if w.Key == catalog.Exists {
				f.Deleted = w.Value == catalog.Absent
			}
			if !c.OnParent || f.claim.Has(w.Key) || f.Edited[w.Key] != "" {
				f.Written.Values[w.Key] = w.Value
			}
		}
		if c.Rest != nil {
			f.Written.Values[c.Rest.Key] = c.Rest.Value
		}
		maps.Copy(f.Written.IDs, c.IDs)
	}
}

// wanted returns the value whose writing is no change: the declared one, or
// where none is declared the one before.
func (f *fold) wanted(key catalog.Key, c call) catalog.Value {
	if value := f.declared(key); value != catalog.Unknown {
		return value
	}
	// Kubernetes may have shown the episode's end before the call that made it.
	if ep := cmp.Or(f.current(key), f.endable(key, c)); ep != nil {
		return ep.Want
	}
	if value, ok := f.Written.Values[key]; ok {
		return value
	}
	if value, ok := f.Moved[key]; ok && !f.MovedAt.Before(c.second().From.Add(-f.slack)) {
		return value // atProvider may be showing this call already
	}
	return f.state.Observed.Get(key)
}

func (f *fold) restores(w catalog.Write, c call) bool {
	want := f.wanted(w.Key, c)
	if ep := f.current(w.Key); ep != nil && want == catalog.Unknown && w.Key.Member() {
		// What it was is not known, so putting a member in and taking it out undo each other.
		return ep.Added && w.Value == catalog.Absent || ep.Value == catalog.Absent && w.Value == catalog.Present
	}
	return w.Value.Same(want)
}

// changed takes in a call by anyone but the control plane.
func (f *fold) changed(c call) {
	if !f.Exists {
		return
	}
	var begun []*episode
	mattered := false
	write := func(w catalog.Write) {
		episodes := len(f.Episodes)
		mattered = f.write(c, w) || mattered
		begun = append(begun, slices.DeleteFunc(slices.Clone(f.Episodes[episodes:]), func(ep *episode) bool { return !ep.enforced() })...)
	}
	for _, w := range c.Writes {
		write(w)
	}
	if c.Rest != nil && !mattered {
		write(*c.Rest)
	}
	// A prompt revert can show in Kubernetes before the second of its cause is over.
	f.absorb(begun, f.where(func(ep *episode) bool {
		vague := ep.Key == unseen || ep.Key == catalog.Exists && f.kind.Part()
		return vague && len(ep.Changes) == 0 && !ep.Undated && !ep.Start.Latest.Before(c.second().From)
	}))
}

// write takes in one manual write, and reports whether it is accounted for.
func (f *fold) write(c call, w catalog.Write) bool {
	if f.state.Left(w.Key) {
		return true
	}
	ep := f.awaiting(w, c)
	switch {
	case ep != nil:
		ep.Start, ep.Anchor = c.edge(), c.ID
	case w.Key == catalog.Exists && w.Value == catalog.Absent && f.deleting():
		f.endAll(c, drift.Removed)
		return true
	case f.restores(w, c):
		return f.restore(c, w, drift.Undone)
	}
	if ep = cmp.Or(ep, f.current(w.Key)); ep == nil {
		if f.deleting() || c.OnParent && !f.claim.Has(w.Key) && f.Edited[w.Key] == "" || f.claimed(w.Key, c.second()) {
			return true
		}
		want := f.wanted(w.Key, c)
		if want == catalog.Unknown && w.Value == catalog.Present && (w.Key.Member() || f.kind.Lasting(w.Key)) {
			want = catalog.Absent
		}
		ep = f.start(c.Evidence, w.Key, want, w.Value, c.edge())
		ep.Late, ep.Added = w.Pending, w.Value != catalog.Absent
	} else if !ep.Declared && len(ep.Changes) > 0 && w.Value.Same(ep.Value) {
		return true // as it was a moment ago
	}

	if ep.Presumed != nil && ep.Presumed.Exact {
		ep.Start.Latest = c.second().Until // the call before may have been reverted in its own second
	}
	ep.become(w.Value)
	ep.Touched, ep.Presumed, ep.Deferred = c.second().Until, nil, nil
	ep.Live = ep.Live || !c.Origin.Historical()
	if len(ep.Changes) >= maxListed {
		ep.MoreChanges++
		return true
	}
	ep.Changes = append(ep.Changes, drift.Change{EventID: cmp.Or(c.Call.EventID, c.ID), EventName: c.Call.Name, EventSource: c.Call.Source, Time: c.Time, Actor: c.Call.Actor})
	ep.cite(c.Evidence, c.edge().Why)
	return true
}

// endable returns a setting's episode if a call can end it, or date its end better.
func (f *fold) endable(key catalog.Key, c call) *episode {
	ep := f.last(key, c.second().From.Add(-f.slack))
	if ep == nil || ep.Absorbed && !f.deleting() || ep.End != nil && (ep.End.Exact || ep.Undated) {
		return nil
	}
	return ep
}

// restore ends a setting's episode with a write, and reports whether there was one.
func (f *fold) restore(c call, w catalog.Write, outcome drift.Outcome) bool {
	ep := f.endable(w.Key, c)
	switch {
	case ep == nil:
		return false
	case !w.Pending:
		f.end(ep, c.ending(outcome))
	case ep.Deferred == nil && (ep.End == nil || ep.Shown.IsZero()):
		ep.End, ep.Presumed, ep.Deferred = nil, nil, new(c.ending(outcome))
		ep.cite(c.Evidence, ep.Deferred.Why+", and AWS put off applying it")
	}
	return true
}

func (f *fold) outcomeOf(c call) drift.Outcome {
	switch {
	case !c.provider:
		return drift.Undone
	case f.deleting() && !f.orphaning() && !slices.ContainsFunc(c.Writes, func(w catalog.Write) bool {
		return w.Value != catalog.Absent && w.Value.Same(f.declared(w.Key)) // an update that was under way
	}):
		return drift.Removed
	}
	return drift.Reverted
}

// provided takes in a call by the control plane.
func (f *fold) provided(c call) {
	outcome, writes := f.outcomeOf(c), c.Writes
	if f.Wrote, f.Understood = c.Time, c.Rest == nil; !f.Understood {
		writes = append(slices.Clip(writes), *c.Rest)
	}
	if c.OnParent {
		writes = slices.DeleteFunc(slices.Clone(writes), func(w catalog.Write) bool { return !f.claim.Has(w.Key) && f.Edited[w.Key] == "" })
	}
	for _, w := range writes {
		switch ep := f.endable(w.Key, c); {
		case w.Key == catalog.Exists && w.Value == catalog.Present:
			f.Exists = true
			f.endAll(c, drift.Reverted)
		case w.Key == catalog.Exists && f.deleting():
			f.endAll(c, drift.Removed)
		case ep != nil && ep.unread() && !w.Value.Overlaps(ep.Value):
			// The same call, for other settings.
		case ep != nil && (!w.Value.Same(ep.Value) || outcome == drift.Removed):
			f.restore(c, w, outcome)
		}
	}
	if len(writes) == 0 {
		return
	}

	for _, ep := range f.where(func(ep *episode) bool { return ep.Attempt.After(c.Time.Add(-f.reach)) && !ep.Undated }) {
		recent := ep.End != nil && !ep.End.Latest.Before(c.second().From.Add(-f.slack))
		switch {
		case ep.Key.Opaque() || ep.Key == catalog.Exists && f.kind.Part():
			// What the update was for is not known, so it ends with its last call.
			if ep.End == nil || recent {
				f.end(ep, c.ending(outcome))
			}
		case recent && !ep.End.Exact && ep.Shown.IsZero() && ep.Key != catalog.Exists && c.Rest == nil && outcome == drift.Reverted:
			// The update that seemed to end it was for something else.
			ep.End, ep.Attempt = nil, time.Time{}
		}
	}
}

// endAll ends every episode, as the making or removing of the resource does.
func (f *fold) endAll(c call, outcome drift.Outcome) {
	for _, ep := range slices.Clone(f.Episodes) {
		if (ep.End == nil && !ep.Absorbed || f.endable(ep.Key, c) == ep) && (outcome == drift.Removed || !f.kind.Lasting(ep.Key)) {
			f.end(ep, c.ending(outcome))
		}
	}
}
