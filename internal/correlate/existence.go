package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// noteExistence follows an external resource that vanishes and is made again.
func (f *fold) noteExistence(e drift.Evidence, was drift.Observation, since time.Time) {
	o := f.Last
	if !f.Ready || f.deleting() {
		return
	}
	switch ep := f.current(catalog.Exists); {
	case o.Missing && !was.Missing:
		f.vanished(e, since, "the provider found that the resource does not exist")
	case ep != nil && !ep.Shown.IsZero() && ep.Attempt.IsZero() && !o.Missing && !o.Failing() && !o.Paused && f.Remaking.IsZero():
		f.end(ep, bounded(e, drift.Undone, f.reachBack(e.Time), e.Time, "the provider found the resource again"))
	}

	if o.CreateAttempt.After(was.CreateAttempt) && f.Remaking.IsZero() {
		f.Remaking = e.Time
		if o.Listed {
			f.Remaking = drift.Later(since, drift.Earlier(o.CreateAttemptTime().Add(-f.reconcile), e.Time))
		}
		const says = "the provider set about making the resource again"
		// Being pointed at another name, too, makes a provider create.
		if f.Renamed.Before(since.Add(-f.reconcile)) {
			f.vanished(e, since, says)
		}
		for _, ep := range f.remade() {
			ep.Attempt = f.Remaking
			ep.Presumed = new(bounded(e, drift.Reverted, f.Remaking.Add(-f.slack), e.Time.Add(f.reach), says+", and reported no failure"))
			ep.cite(e, says)
		}
	}
	if !f.Remaking.IsZero() && o.Ready.True() && !o.Failing() && (!was.Ready.True() || o.Listed) {
		for _, ep := range f.remade() {
			f.end(ep, bounded(e, drift.Reverted, f.Remaking.Add(-f.slack), e.Time, "the resource was ready again, after the provider had made it anew"))
		}
		f.Remaking = time.Time{}
		if since = e.Time; o.Listed {
			since = drift.Later(o.CreateAttemptTime(), o.Ready.Since)
		}
		f.excuse(since.Add(f.reconcile))
	}
}

// vanished opens an episode of absence, unless a call has shown it already. To
// its provider, a part is absent when its setting is.
func (f *fold) vanished(e drift.Evidence, since time.Time, says string) {
	known := f.where(func(ep *episode) bool {
		return (ep.Key == catalog.Exists || ep.Declared && f.kind.Part()) && (ep.End == nil || ep.End.Exact && !ep.End.Latest.Before(since.Add(-f.slack)))
	})
	if len(known) == 0 {
		ep := f.start(e, catalog.Exists, catalog.Present, catalog.Absent, f.found(e, catalog.Exists, says))
		f.lend(e, []*episode{ep})
		known = append(known, ep)
	}
	for _, ep := range known {
		if ep.End == nil && ep.Shown.IsZero() && f.Last.Missing {
			ep.Shown = e.Time
			ep.cite(e, says)
		}
	}
}

// remade returns the episodes that making the resource anew ends.
func (f *fold) remade() []*episode {
	return f.where(func(ep *episode) bool {
		return ep.End == nil && !ep.Absorbed && !f.kind.Lasting(ep.Key) && (ep.Declared || !f.kind.Part()) &&
			(len(ep.Changes) == 0 || !ep.Touched.After(drift.Later(f.Remaking, f.Last.CreateAttemptTime()).Add(time.Second)))
	})
}

// gone takes in the end of the managed resource. Unless the provider is known
// to have deleted the real one, its drift stands.
func (f *fold) gone(e drift.Evidence, since time.Time) {
	f.Gone = e.Time
	f.acquit(since) // what the spec was in a gap is not known
	f.movedOn(e.Time)
	if !f.Last.Deleting.IsZero() {
		since = f.Last.Deleting
	}
	deleted := f.provedDeleted()
	for _, ep := range f.open() {
		switch {
		case f.orphaning() || f.Last.Failing() || f.kind.Part() && !ep.enforced():
			ep.Presumed = nil
			ep.cite(e, "the managed resource was deleted, and the real one left")
		case !deleted:
			ep.Presumed = nil
			ep.cite(e, "the managed resource went with no sign that the real one was deleted, as when its finalizer or CRD is removed")
		default:
			f.end(ep, bounded(e, drift.Removed, since, e.Time, "the resource was deleted with its managed resource"))
		}
	}
}

// provedDeleted reports whether evidence shows that the external resource is gone.
// The end of the managed resource does not, since anyone can take its finalizer off.
func (f *fold) provedDeleted() bool {
	onlySetting := f.kind.Part() && len(f.claim.Values) == 1
	absent := func(ep *episode) bool {
		return ep.Value == catalog.Absent && (ep.Key == catalog.Exists || onlySetting && ep.Declared)
	}
	return f.Deleted || f.Last.Missing || f.Last.Ready.Reason == "Deleting" || slices.ContainsFunc(f.open(), absent)
}
