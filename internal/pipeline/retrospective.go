package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// markRetrospective marks the revisions that only take another view of the past:
// all that they cite was stored before the rules last changed.
func (w *writer) markRetrospective(ctx context.Context, revisions []drift.Incident) error {
	if w.head.RulesChanged.IsZero() {
		return nil
	}
	var live []*drift.Incident // nobody is paged for the others anyway
	for i, in := range revisions {
		if !in.Historical {
			live = append(live, &revisions[i])
		}
	}
	old, err := w.citingOnlyBefore(ctx, live, w.head.RulesChanged)
	for _, in := range old {
		in.Retrospective = true
	}
	return err
}

// citingOnlyBefore keeps the revisions of which all evidence was stored before a time.
func (w *writer) citingOnlyBefore(
	ctx context.Context, revisions []*drift.Incident, t time.Time,
) ([]*drift.Incident, error) {
	// Most cite something that happened later, and need no query.
	revisions = slices.DeleteFunc(revisions, func(in *drift.Incident) bool {
		return slices.ContainsFunc(in.Evidence, func(c drift.Citation) bool { return c.Time.After(t) })
	})
	var cited []string
	for _, in := range revisions {
		for _, c := range in.Evidence {
			cited = append(cited, c.ID)
		}
	}
	live, atAll, err := w.Store.StoredSince(ctx, cited, t)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(revisions, func(in *drift.Incident) bool {
		// What a backfill finds is news if a watch shows it to be still open.
		stillOpen := !in.Historical && in.Window.End == nil
		isLater := func(c drift.Citation) bool { return live[c.ID] || stillOpen && atAll[c.ID] }
		return slices.ContainsFunc(in.Evidence, isLater)
	}), nil
}
