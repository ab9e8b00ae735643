package coverage

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// omissionSpots returns the blind spots that CloudTrail itself made in a feed.
// They can be of one service, and so overlap each other and the scope's other spots.
func (s survey) omissionSpots(f *feed) []BlindSpot {
	type group struct {
		report drift.Coverage
		spans  drift.Spans
	}
	var groups []*group
	byProblem := map[string]*group{}
	for _, e := range f.omissions {
		problem := e.Coverage.Problem
		if byProblem[problem] == nil {
			byProblem[problem] = &group{report: *e.Coverage}
			groups = append(groups, byProblem[problem])
		}
		byProblem[problem].spans = byProblem[problem].spans.With(s.lasting(f, *e.Coverage))
	}

	var spots []BlindSpot
	for _, g := range groups {
		// No channel has the parameters that one lacks.
		cause, missing := ParametersOmitted, g.spans
		if g.report.Omission == drift.OmittedBySelectors {
			cause, missing = NotLogged, missing.Without(s.loggedElsewhere(f, g.report.Service))
		}
		for _, span := range missing {
			spots = append(spots, BlindSpot{
				Scope: f.scope, Service: g.report.Service, Span: span, Cause: cause, Detail: g.report.Problem,
			})
		}
	}
	return spots
}

// lasting returns a report's span. Reports trail the clock, so selectors that
// held for as far as a trail has been listed are not known to have changed.
func (s survey) lasting(f *feed, report drift.Coverage) drift.Span {
	state := f.source(s.now).State
	live := report.Omission == drift.OmittedBySelectors && (state == Current || state == Idle)
	if live && !report.Until.Before(f.lastGood.Coverage.Until) {
		return drift.Span{From: report.From, Until: drift.Later(report.Until, s.now)}
	}
	return report.Span
}

// unselected returns when a feed's selectors left out a service or, given none, all writes.
func (s survey) unselected(f *feed, service string) (spans drift.Spans) {
	for _, e := range f.omissions {
		if c := e.Coverage; c.Omission == drift.OmittedBySelectors && (c.Service == "" || c.Service == service) {
			spans = spans.With(s.lasting(f, *c))
		}
	}
	return spans
}

// loggedElsewhere returns when another channel had the calls that a feed's selectors left out.
func (s survey) loggedElsewhere(f *feed, service string) (spans drift.Spans) {
	feeds := slices.DeleteFunc(slices.Clone(s.feeds), func(other *feed) bool { return other.scope != f.scope })
	for _, other := range feeds {
		if other.channel != f.channel {
			spans = union(spans,
				s.readOrLagging(other).Without(union(s.lostBy(other, feeds), s.unselected(other, service))))
		}
	}
	return spans
}

// unconfirmed reports whether each current source of a scope may leave out calls.
func (s survey) unconfirmed(scope drift.Scope) bool {
	return !slices.ContainsFunc(s.feeds, func(f *feed) bool {
		confirmed := f.lastRead.Coverage != nil && f.lastRead.Coverage.Unconfirmed == ""
		return confirmed && f.scope.MayEqual(scope) && f.source(s.now).State == Current
	})
}

func omissionRemedy(spot BlindSpot) string {
	const lookup = "read the period with collector run --lookup-events --since, to which selectors do not apply"
	switch {
	case spot.Cause == ParametersOmitted:
		return "ask the caller what the call changed, and compare the service's resources with their specs"
	case spot.Ongoing:
		return drift.SelectorsRemedy + "; with --since it also reads the past"
	}
	return lookup
}
