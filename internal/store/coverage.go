package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/settings"
)

// Logging is the subject of the calls that stop and start trails.
const Logging correlate.Subject = "driftwindow:logging"

// Feed names what coverage reports must share in order to be joined: everything
// but their times.
func Feed(e drift.Evidence) string {
	c, o := e.Coverage, e.Origin
	return fmt.Sprintf("%q %t %t", []string{
		string(c.Scope.Source), c.Scope.ControlPlane, c.Scope.GroupKind, c.Scope.Account, c.Scope.Region,
		string(o.Channel), o.Collector, c.Problem,
	}, c.Lost, o.Backfill)
}

type spanRow struct {
	Feed         string    `ch:"feed"`
	From         time.Time `ch:"span_from"`
	Until        time.Time `ch:"span_until"`
	Source       string    `ch:"source"`
	ControlPlane string    `ch:"control_plane"`
	Kind         string    `ch:"kind"`
	Account      string    `ch:"account"`
	Region       string    `ch:"region"`
	Channel      string    `ch:"channel"`
	Collector    string    `ch:"collector"`
	Problem      string    `ch:"problem"`
	Lost         bool      `ch:"lost"`
	Body         string    `ch:"body"`
}

func spanRowOf(e drift.Evidence) (spanRow, error) {
	body, err := encode(e)
	c := e.Coverage
	return spanRow{
		Feed: Feed(e), From: storable(c.From), Until: storable(c.Until),
		Source: string(c.Scope.Source), ControlPlane: c.Scope.ControlPlane, Kind: c.Scope.GroupKind,
		Account: c.Scope.Account, Region: c.Scope.Region,
		Channel: string(e.Origin.Channel), Collector: e.Origin.Collector,
		Problem: c.Problem, Lost: c.Lost, Body: body,
	}, err
}

// Coverage returns a report for each unbroken span.
func (s *Store) Coverage(ctx context.Context) ([]drift.Evidence, error) {
	return bodies[drift.Evidence](ctx, s, query{name: "coverage"})
}

// Fleet returns the fleet of the rules that were recorded last, so that every
// reporter judges coverage by the same one.
func (s *Store) Fleet(ctx context.Context) (settings.Fleet, error) {
	rulings, err := bodies[ledger.Ruling](ctx, s, query{name: "ruling"})
	if len(rulings) == 0 {
		return nil, err
	}
	return rulings[0].Fleet, err
}

// Survey says what was watched in a period and what was not. Given a control
// plane, it keeps to that one and to the accounts and regions of its resources.
func (s *Store) Survey(ctx context.Context, controlPlane string, within drift.Span) (coverage.Report, error) {
	report, elsewhere, err := s.survey(ctx, controlPlane, within)
	if err != nil {
		return coverage.Report{}, err
	}
	if report.Loops, err = s.Loops(ctx, controlPlane, within); err != nil {
		return coverage.Report{}, err
	}
	report.Unmatched, err = s.Unmatched(ctx, within)
	report.Unmatched = slices.DeleteFunc(report.Unmatched, func(u coverage.Unmatched) bool { return elsewhere(u.Account, u.Region) })
	return report, err
}

// watched is Survey without the loops and the unmatched writes, which take long to count.
func (s *Store) watched(ctx context.Context, controlPlane string, within drift.Span) (coverage.Report, error) {
	report, _, err := s.survey(ctx, controlPlane, within)
	return report, err
}

// survey also returns the test for where the control plane has no resources.
func (s *Store) survey(ctx context.Context, controlPlane string, within drift.Span) (_ coverage.Report, elsewhere func(account, region string) bool, _ error) {
	evidence, err := s.Coverage(ctx)
	if err != nil {
		return coverage.Report{}, nil, err
	}
	filed, err := s.Filed(ctx, map[correlate.Subject]time.Time{Logging: {}})
	if err != nil {
		return coverage.Report{}, nil, err
	}
	managed, err := s.Managed(ctx, controlPlane)
	if err != nil {
		return coverage.Report{}, nil, err
	}
	fleet, err := s.Fleet(ctx)
	if err != nil {
		return coverage.Report{}, nil, err
	}
	roster := fleet.Roster()
	_, unheard := roster.Unheard(evidence)[controlPlane]
	elsewhere = func(account, region string) bool {
		may := func(a, b string) bool { return a == b || a == "" || b == "" }
		return controlPlane != "" && !slices.ContainsFunc(managed, func(m coverage.Managed) bool {
			return may(m.Account, account) && may(m.Region, region)
		})
	}
	foreign := func(scope drift.Scope) bool {
		if scope.Source == drift.SourceKubernetes {
			return controlPlane != "" && scope.ControlPlane != controlPlane
		}
		return elsewhere(scope.Account, scope.Region)
	}
	// One that never reported is missed since the record began, which only the others show.
	if !unheard {
		evidence = slices.DeleteFunc(evidence, func(e drift.Evidence) bool { return foreign(e.Coverage.Scope) })
	}
	for _, e := range filed[Logging] {
		if !elsewhere(e.Call.Account, "") { // a trail may span regions
			evidence = append(evidence, *e)
		}
	}
	// The whole roster counts, since another's collector may have read this one's accounts.
	report := roster.Survey(evidence, managed, within)
	hidden := func(scope drift.Scope) bool {
		return (unheard || scope.Source == drift.SourceKubernetes) && foreign(scope)
	}
	report.Sources = slices.DeleteFunc(report.Sources, func(s coverage.Source) bool { return hidden(s.Scope) })
	report.BlindSpots = slices.DeleteFunc(report.BlindSpots, func(s coverage.BlindSpot) bool { return hidden(s.Scope) })
	return report, elsewhere, nil
}
