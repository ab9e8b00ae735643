package correlate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// editOf returns who changed a field between two observations.
//
// Rule "flagged edit": one that no GitOps tool, composition or provider made went around review.
func (r *resource) editOf(e drift.Evidence, was drift.Observation, field string) drift.Edit {
	o := e.Observation
	edit := drift.Edit{Time: e.Time, Field: field, Editor: drift.EditorOther}
	if w, known := likeliestWriter(o.Writers, was.Writers, field); known {
		edit.Manager, edit.Editor = w.Manager, r.controller.Editor(o.Writers, w.Manager)
		if notSeen := o.Listed || len(was.Writers) == 0; notSeen && !w.Time.IsZero() {
			edit.Time = drift.Earlier(w.Time, e.Time)
		}
	}
	edit.Flagged = edit.Editor == drift.EditorOther
	return edit
}

// likeliestWriter returns the owner of a field. A removed field has none, but its
// remover's entry has changed.
func likeliestWriter(writers, before []drift.Writer, field string) (drift.Writer, bool) {
	likelihood := func(w drift.Writer) int {
		ownsBelow := func(f string) bool { return strings.HasPrefix(f, field+".") }
		unchanged := func(old drift.Writer) bool {
			return !old.Status && old.Manager == w.Manager && old.Time.Equal(w.Time) &&
				slices.Equal(old.Fields, w.Fields)
		}
		switch {
		case w.Status:
			return 0
		case slices.Contains(w.Fields, field):
			return 3
		case slices.ContainsFunc(w.Fields, ownsBelow):
			return 2
		case !slices.ContainsFunc(before, unchanged):
			return 1
		}
		return 0
	}
	if len(writers) == 0 {
		return drift.Writer{}, false
	}
	best := slices.MaxFunc(writers, func(a, b drift.Writer) int {
		return cmp.Or(cmp.Compare(likelihood(a), likelihood(b)), a.Time.Compare(b.Time))
	})
	return best, likelihood(best) > 0
}

// ownsField reports whether the manager of an edit owns its field.
func ownsField(o drift.Observation, edit drift.Edit) bool {
	return slices.ContainsFunc(o.Writers, func(w drift.Writer) bool {
		return w.Manager == edit.Manager && slices.Contains(w.Fields, edit.Field)
	})
}

func writesSpec(w drift.Writer) bool {
	inSpec := func(field string) bool { return field != drift.FieldPaused && field != drift.FieldPolicies }
	return !w.Status && slices.ContainsFunc(w.Fields, inSpec)
}

// specWritten returns a time since which the spec is known to be unchanged.
func specWritten(o drift.Observation, seen time.Time) time.Time {
	if o.Generation == 1 {
		return o.Created
	}
	var latest time.Time
	for _, w := range o.Writers {
		if writesSpec(w) {
			latest = drift.Later(latest, cmp.Or(w.Time, seen))
		}
	}
	return cmp.Or(latest, seen)
}

// lastEdit returns when anyone but the provider last wrote the spec, if that is known.
func (r *resource) lastEdit() (latest time.Time) {
	for _, w := range r.Last.Writers {
		if writesSpec(w) && r.controller.Editor(r.Last.Writers, w.Manager) != drift.EditorProvider {
			latest = drift.Later(latest, w.Time)
		}
	}
	return latest
}
