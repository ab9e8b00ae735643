package correlate

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// noteSpec takes in a change to what is declared.
func (f *fold) noteSpec(e drift.Evidence, was drift.Observation, before catalog.State, since time.Time) {
	o := f.Last
	remaking := !f.Remaking.IsZero() || o.CreateAttempt.After(was.CreateAttempt)
	replaced := f.Ready && was.ExternalName != "" && o.ExternalName != was.ExternalName
	if replaced {
		f.Former, f.Replaced = f.identityOf(was).With(catalog.Identity{Names: f.Former}).Names, e.Time
	}
	if !remaking && (replaced || f.Ready && o.ProviderConfig != was.ProviderConfig) {
		f.Renamed = e.Time
		f.excuse(e.Time.Add(f.reach))
	}
	// A list does not show an edit that was taken back, but its generation does.
	if o.ForProvider != was.ForProvider || o.Listed && o.Generation > was.Generation+1 {
		f.specChanged(e, was, before, since)
	}
	for _, ep := range f.open() {
		if !ep.Absorbed {
			continue
		}
		// Someone may take over a field without changing it.
		if edit := editOf(e, was, f.field(ep.Key)); edit.Editor != drift.EditorProvider && edit.Time.After(ep.Touched) && owns(o, edit.Manager, edit.Field) {
			f.adopt(e, ep, edit, edit.Manager+" declared the value that the provider had copied")
		}
	}
}

func (f *fold) specChanged(e drift.Evidence, was drift.Observation, before catalog.State, since time.Time) {
	if !f.excused(e.Time) {
		f.Retracted = nil
	}
	keys := catalog.Keys(before.Declared, f.state.Declared)
	for _, ep := range f.open() {
		keys = append(keys, ep.Key) // a collection that is declared anew says which members are absent
	}
	edits, byProvider := map[catalog.Key]bool{}, 0
	for _, key := range keys {
		old, want := before.Declared.Get(key), f.state.Declared.Get(key)
		if old == want || edits[key] {
			continue
		}
		edits[key] = true
		edit := editOf(e, was, f.field(key))
		// Without managedFields, a field that appears may be the provider's doing.
		copied := edit.Editor == drift.EditorProvider || edit.Manager == "" && old == catalog.Unknown && f.Last.Allows("LateInitialize")
		if copied {
			byProvider++
		}
		if old != catalog.Unknown && !old.Same(before.Observed.Get(key)) {
			f.Retracted = made(f.Retracted)
			f.Retracted[key] = old
		}
		ep, late := f.current(key), copied && old == catalog.Unknown
		if late && ep == nil {
			ep = f.copied(e, key, want, before, since)
		}
		if ep != nil {
			f.redeclared(e, ep, want, edit, late)
		}
	}

	// Events can overtake the edit that they follow from, and a list hides when it was.
	applied := f.acquit(drift.Earlier(since, drift.Later(e.Time.Add(-f.slack), lastEdit(f.Last)))) && f.Halted.IsZero() && f.Last.Generation <= was.Generation+1
	if byProvider > 0 {
		f.LateInitialized = e.Time
	}
	// Late initialization is over within its pass. An edit waits its turn.
	if applied || byProvider > 0 && byProvider == len(edits) {
		f.excuse(e.Time.Add(f.reconcile))
	} else {
		f.excuse(e.Time.Add(f.reach))
	}
	f.Explained += int(max(f.Last.Generation-was.Generation, 1))
}

// redeclared takes in the new declared value of a setting that has drifted.
func (f *fold) redeclared(e drift.Evidence, ep *episode, want catalog.Value, edit drift.Edit, copied bool) {
	switch key := ep.Key; {
	case copied && (want.Same(ep.Value) || ep.Value == catalog.Unknown):
		ep.End, ep.Presumed, ep.Absorbed, ep.Declared, ep.Touched = nil, nil, true, false, e.Time
		ep.note(edit)
		ep.cite(e, "the provider copied the drifted "+f.kind.Path(key)+" into the spec")
	case want.Same(ep.Value):
		f.adopt(e, ep, edit, "the spec was changed to the drifted value")
	default:
		ep.Absorbed, ep.Declared, ep.Touched = false, want != catalog.Unknown, e.Time
		if ep.Declared {
			ep.Want = want
		}
		ep.note(edit)
		ep.cite(e, "the declared "+f.kind.Path(key)+" was changed")
	}
}

// copied returns the episode that late initialization gives away, if it copies
// a value that was not there before.
func (f *fold) copied(e drift.Evidence, key catalog.Key, value catalog.Value, before catalog.State, since time.Time) *episode {
	if ep := f.last(key, since.Add(-f.slack)); ep != nil && value.Same(ep.Value) {
		return ep // the provider's write back was dated a moment too early
	}
	old := before.Observed.Get(key)
	if !f.Ready || !f.kind.Lists(key) || old == catalog.Unknown || old.Same(value) || f.excused(e.Time) || !f.Remaking.IsZero() ||
		f.claimed(key, drift.Span{From: f.reachBack(e.Time), Until: e.Time}) {
		return nil
	}
	ep := f.start(e, key, old, value, f.found(e, key, "the provider copied a new value into the spec"))
	f.lend(e, []*episode{ep})
	return ep
}

// adopt ends an episode at the edit that declared its value.
func (f *fold) adopt(e drift.Evidence, ep *episode, edit drift.Edit, says string) {
	end := bounded(e, drift.Adopted, e.Time.Add(-time.Second), e.Time, says)
	if e.Observation.Listed {
		// A manager's time is that of its last write, which may not be this one.
		end.Earliest, end.Latest = drift.Earlier(f.Blind.From, edit.Time), drift.Earlier(edit.Time.Add(time.Second), e.Time)
	}
	if end.Latest.Before(ep.Start.Earliest) {
		f.drop(ep) // the call wrote what the spec said by then
		return
	}
	if len(ep.Interim) > 0 && end.Latest.Before(ep.Touched) {
		end.Latest, end.Outcome = ep.Touched, drift.Undone // only the last call made it so
	}
	end.Exact = true
	ep.note(edit)
	f.end(ep, end)
}

// field names a setting as managedFields do.
func (f *fold) field(key catalog.Key) string {
	return drift.FieldForProvider + "." + managedPath(f.kind.Path(key))
}

func (f *fold) excuse(until time.Time) { f.Excused = drift.Later(f.Excused, until) }

// excused reports whether a spec change explains an update. One that the
// provider could not apply does so for as long as it cannot.
func (f *fold) excused(at time.Time) bool {
	return !at.After(f.Excused) || !f.Halted.IsZero() && !f.Excused.Before(f.Halted)
}
