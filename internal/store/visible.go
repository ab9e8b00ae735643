package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// ErrHidden means that a control plane was asked for by someone who may not see
// it. An empty report would pass for one without blind spots.
var ErrHidden = errors.New("your access does not extend to this control plane")

// VisibleSurvey is Survey for someone who may see only some control planes, or
// all of them if visible is nil.
func (s *Store) VisibleSurvey(ctx context.Context, controlPlane string, visible []string, within drift.Span) (coverage.Report, error) {
	return s.surveyVisible(ctx, s.Survey, controlPlane, visible, within)
}

// VisibleBlindSpots is VisibleSurvey without loops and unmatched writes, and so
// costs the same however many calls the period has.
func (s *Store) VisibleBlindSpots(ctx context.Context, controlPlane string, visible []string, within drift.Span) (coverage.Report, error) {
	return s.surveyVisible(ctx, s.watched, controlPlane, visible, within)
}

type surveyor func(ctx context.Context, controlPlane string, within drift.Span) (coverage.Report, error)

func (s *Store) surveyVisible(ctx context.Context, survey surveyor, controlPlane string, visible []string, within drift.Span) (coverage.Report, error) {
	switch {
	case visible == nil:
		return survey(ctx, controlPlane, within)
	case slices.Contains(visible, controlPlane):
		visible = []string{controlPlane}
	case controlPlane != "" || len(visible) == 0:
		return coverage.Report{}, ErrHidden
	}
	all := coverage.Report{Period: within}
	for _, plane := range visible {
		report, err := survey(ctx, plane, within)
		if err != nil {
			return coverage.Report{}, err
		}
		managed, err := s.Managed(ctx, plane)
		if err != nil {
			return coverage.Report{}, err
		}
		// Survey takes a resource of unknown account to be in any. That must
		// keep a blind spot in the report, but not others' writes.
		report.Unmatched = slices.DeleteFunc(report.Unmatched, func(u coverage.Unmatched) bool {
			return !slices.ContainsFunc(managed, func(m coverage.Managed) bool { return m.Account != "" && m.Account == u.Account })
		})
		for _, setting := range report.Providers {
			if setting.ControlPlane == plane {
				all.Providers = append(all.Providers, setting)
			}
		}
		all.Sources, all.BlindSpots = append(all.Sources, report.Sources...), append(all.BlindSpots, report.BlindSpots...)
		all.UnknownAccounts = all.UnknownAccounts || report.UnknownAccounts
		all.Loops, all.Unmatched = append(all.Loops, report.Loops...), append(all.Unmatched, report.Unmatched...)
	}
	// Control planes can share an account.
	all.Sources, all.BlindSpots, all.Unmatched = once(all.Sources), once(all.BlindSpots), once(all.Unmatched)
	slices.SortStableFunc(all.BlindSpots, func(a, b coverage.BlindSpot) int { return a.From.Compare(b.From) })
	slices.SortStableFunc(all.Loops, func(a, b drift.Loop) int { return a.First.Compare(b.First) })
	slices.SortStableFunc(all.Unmatched, func(a, b coverage.Unmatched) int { return b.Count - a.Count })
	return all, nil
}

func once[T comparable](values []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(values, func(value T) bool {
		repeat := seen[value]
		seen[value] = true
		return repeat
	})
}

// Callers returns the names and ARNs behind a period's calls to some services in
// one account, or in any if it is empty. It reads all evidence of the period.
func (s *Store) Callers(ctx context.Context, account string, eventSources []string, within drift.Span) ([]drift.Actor, error) {
	q := query{name: "callers", params: params{"account": account, "sources": eventSources}}
	maps.Copy(q.params, period(within))
	rows, err := all[struct {
		Name string `ch:"name"`
		ARN  string `ch:"arn"`
	}](ctx, s, q)
	callers := make([]drift.Actor, len(rows))
	for i, row := range rows {
		callers[i] = drift.Actor{Name: row.Name, ARN: row.ARN}
	}
	return callers, err
}
