package correlate

import (
	"cmp"
	"sort"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// revealedSpec holds the values that the provider has written since the watch broke off.
type revealedSpec struct {
	Values map[catalog.Key]catalog.Value
	// Time is that of the last such write. Any later observation says more.
	Time time.Time
}

func (s revealedSpec) get(key catalog.Key, lastSeen time.Time) (catalog.Value, bool) {
	value, known := s.Values[key]
	return value, known && lastSeen.Before(s.Time)
}

// noteUnseenEdit takes in a call by the provider, which may write what the last known spec does not say.
//
// Rule "unseen edit": in a gap of the watch that shows the spec to have changed, and later calls are judged by it.
func (r *callRules) noteUnseenEdit(c call) {
	if c.Time.Before(r.res.FirstSeen) {
		return
	}
	d := r.declarations
	for _, w := range c.Writes {
		if w.Pending {
			r.grace.noteUnapplied(w.Key, w.Value)
		}
		want := d.value(w.Key)
		removesPart := w.Value == catalog.Absent && (r.res.asPart.Has(w.Key) || d.byPart(w.Key, c.span))
		differs := w.Key != catalog.Exists && w.Value.Comparable(want) && !w.Key.Satisfies(w.Value, want)
		if !removesPart && !differs || !d.concerns(c, w.Key) {
			continue
		}
		gaps := r.waits.awaitWatch(c.span)
		switch {
		case len(gaps) == 0:
		case want == catalog.Unknown:
			d.endPartsWith(w.Key, c.span.From)
		case removesPart && len(r.res.asPart.Values) == 1 && differs:
			r.res.noteDeleting(c.span.From)
		case differs:
			r.reveal(w, c)
		}
	}
}

// anticipateEdit takes in a person's call in a gap of the watch. If it writes a value that the
// spec had before the gap and does not have after it, it may be a change all the same.
func (r *callRules) anticipateEdit(c call) {
	lists := r.declarations.lists
	i := sort.Search(len(lists), func(i int) bool { return lists[i].Time.After(c.span.From) })
	if c.byProvider || i == len(lists) || c.Time.Before(r.res.FirstSeen) {
		return
	}
	next := *lists[i].Observation
	if next.ForProvider == r.res.Last.ForProvider || len(r.res.watched.Gaps(c.span)) == 0 {
		return
	}
	declared := r.res.controller.Settings(next, r.res.kind).Declared
	editedBefore := specWritten(next, lists[i].Time).Before(c.span.Until)
	for _, w := range c.Writes {
		want, ep := declared.Get(w.Key), r.episodes.Current(w.Key)
		wasWanted := w.Key.Satisfies(w.Value, r.declarations.value(w.Key))
		if !wasWanted || !w.Value.Comparable(want) || w.Key.Satisfies(w.Value, want) {
			continue
		}
		// Only the last of several edits is dated, so this call has ended the drift or prolonged it.
		inDoubt := ep != nil && next.Generation > r.res.Last.Generation+1
		if editedBefore || inDoubt {
			r.reveal(catalog.Write{Key: w.Key, Value: want}, c)
		}
		if inDoubt {
			ep.MayHaveEnded = cmp.Or(ep.MayHaveEnded, c.span.From)
		}
	}
}

func (r *callRules) reveal(w catalog.Write, c call) {
	revealed := &r.declarations.Revealed
	if !r.res.LastSeen.Before(revealed.Time) {
		revealed.Values = map[catalog.Key]catalog.Value{}
	}
	revealed.Values[w.Key], revealed.Time = w.Value, drift.Later(c.span.From, r.res.LastSeen.Add(time.Millisecond))
	if ep := r.episodes.Current(w.Key); ep != nil {
		ep.AllowUnseenSpec(w.Value)
	}
}

// endPartsWith takes in that the parts which declare a setting were deleted unseen.
func (d *declarations) endPartsWith(key catalog.Key, at time.Time) {
	for uid, part := range d.Parts {
		if part.Until.IsZero() && len(part.Values) == 1 && part.Has(key) {
			part.Until = at
			d.Parts[uid] = part
		}
	}
}

// noteDeleting takes in that the managed resource was deleted unseen, until an observation says otherwise.
func (r *resource) noteDeleting(at time.Time) { r.Last.Deleting = at }
