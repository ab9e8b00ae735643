package correlate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// editOf returns who changed a field between two observations.
func editOf(e drift.Evidence, was drift.Observation, field string) drift.Edit {
	o := *e.Observation
	// The owner of the field wrote it. A removed field has none, but its remover's entry has changed.
	score := func(w drift.Writer) int {
		switch {
		case w.Status:
			return 0
		case slices.Contains(w.Fields, field):
			return 3
		case slices.ContainsFunc(w.Fields, func(f string) bool { return strings.HasPrefix(f, field+".") }):
			return 2
		case !slices.ContainsFunc(was.Writers, func(old drift.Writer) bool {
			return !old.Status && old.Manager == w.Manager && old.Time.Equal(w.Time) && slices.Equal(old.Fields, w.Fields)
		}):
			return 1
		}
		return 0
	}
	edit := drift.Edit{Time: e.Time, Field: field, Editor: drift.EditorOther}
	if len(o.Writers) > 0 {
		best := slices.MaxFunc(o.Writers, func(a, b drift.Writer) int { return cmp.Or(cmp.Compare(score(a), score(b)), a.Time.Compare(b.Time)) })
		if score(best) > 0 {
			edit.Manager, edit.Editor = best.Manager, editor(o, best.Manager)
			if (o.Listed || len(was.Writers) == 0) && !best.Time.IsZero() {
				edit.Time = drift.Earlier(best.Time, e.Time)
			}
		}
	}
	edit.Flagged = edit.Editor == drift.EditorOther
	return edit
}

// owns reports whether a manager owns a field itself.
func owns(o drift.Observation, manager, field string) bool {
	return slices.ContainsFunc(o.Writers, func(w drift.Writer) bool { return w.Manager == manager && slices.Contains(w.Fields, field) })
}

func editor(o drift.Observation, manager string) drift.Editor {
	switch manager {
	case "argocd-controller", "argocd-application-controller", "kustomize-controller", "helm-controller", "fleetagent", "configsync.gke.io":
		return drift.EditorGitOps
	case "crossplane":
		return drift.EditorComposition
	case "provider", "crossplane-aws-provider":
		return drift.EditorProvider
	}
	switch {
	case strings.HasPrefix(manager, "apiextensions.crossplane.io/"), strings.HasPrefix(manager, "managed.crossplane.io/"):
		return drift.EditorComposition // or a reference that was resolved
	case !strings.HasPrefix(manager, "kubectl") && slices.ContainsFunc(o.Writers, func(w drift.Writer) bool { return w.Status && w.Manager == manager }):
		return drift.EditorProvider
	}
	return drift.EditorOther
}

// managedPath cuts a field's path to the two levels that observations keep.
func managedPath(path string) string {
	path, member, _ := strings.Cut(strings.TrimSuffix(path, "]"), "[")
	if path == "tags" || path == "labels" {
		return path + "." + member
	}
	names := strings.SplitN(path, ".", 3)
	return strings.Join(names[:min(len(names), 2)], ".")
}

func writesSpec(w drift.Writer) bool {
	return !w.Status && slices.ContainsFunc(w.Fields, func(f string) bool { return strings.HasPrefix(f, drift.FieldForProvider) })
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
func lastEdit(o drift.Observation) time.Time {
	var latest time.Time
	for _, w := range o.Writers {
		if writesSpec(w) && editor(o, w.Manager) != drift.EditorProvider {
			latest = drift.Later(latest, w.Time)
		}
	}
	return latest
}
