package coverage

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// firstWatch returns when a control plane was first watched, or zero if none was.
func (s survey) firstWatch() (first time.Time) {
	for _, f := range s.feeds {
		if f.scope == planeScope(f.scope.ControlPlane) && len(f.read) > 0 {
			first = drift.Earlier(cmp.Or(first, f.read[0].From), f.read[0].From)
		}
	}
	return first
}

// firstRead returns when any source was first read, or zero if none was.
func firstRead(evidence []drift.Evidence) (first time.Time) {
	for _, e := range evidence {
		if e.Coverage != nil && e.Coverage.Problem == "" {
			first = drift.Earlier(cmp.Or(first, e.Coverage.From), e.Coverage.From)
		}
	}
	return first
}

// existedBy returns the control planes that are known to have existed by a time.
func (s survey) existedBy(t time.Time) (names []string) {
	for _, f := range s.feeds {
		reported := union(f.read, f.failures.spans(0), f.losses.spans(0))
		if f.scope.Source == drift.SourceKubernetes && len(reported) > 0 && !reported[0].From.After(t) {
			names = append(names, f.scope.ControlPlane)
		}
	}
	for scope, spans := range s.managed {
		if scope.Source == drift.SourceKubernetes && len(spans) > 0 && !spans[0].From.After(t) {
			names = append(names, scope.ControlPlane)
		}
	}
	return names
}

// expect notes that some control planes had to be watched from a time on, until
// their retirement. Their known resources are not enough to go by: one that came
// and went before the first watch has left no trace.
func (s survey) expect(names []string, from time.Time) {
	for _, name := range names {
		until := drift.Earlier(cmp.Or(s.collectors[name], s.now), s.now)
		s.expected[planeScope(name)] = drift.Spans(nil).With(drift.Span{From: from, Until: until})
	}
}

// generalSpots returns the blind spots that belong to no one control plane.
func (s survey) generalSpots(period drift.Span, horizon time.Time) (spots []BlindSpot) {
	add := func(span drift.Span, cause Cause, detail string) {
		spots = append(spots, BlindSpot{Scope: planeScope(""), Span: span, Cause: cause, Detail: detail})
	}
	if len(s.expected) == 0 {
		add(drift.Span{From: period.From, Until: cmp.Or(s.firstWatch(), s.now)}, NotWatched,
			"the record had not begun: no collector had watched a control plane")
	}
	if !period.From.IsZero() && period.From.Before(horizon) {
		add(drift.Span{From: period.From, Until: horizon}, Expired,
			"retention has removed the incidents that ended in this time")
	}
	return spots
}

// cut returns the parts of blind spots that lie in a period, in the order of time.
func cut(spots []BlindSpot, period drift.Span) (within []BlindSpot) {
	instant := period.From.Equal(period.Until)
	for _, spot := range spots {
		spot.From, spot.Until = drift.Later(spot.From, period.From), drift.Earlier(spot.Until, period.Until)
		if spot.From.Before(spot.Until) || instant && spot.From.Equal(spot.Until) {
			within = append(within, spot)
		}
	}
	// The same date for both ends is easily meant as that whole day.
	if instant {
		within = append(within, BlindSpot{
			Scope: planeScope(""), Span: period, Cause: EmptyPeriod,
			Detail: "the period has no length, or has not begun",
			Remedy: "choose a period that ends after it begins; a date means its first moment",
		})
	}
	slices.SortStableFunc(within, func(a, b BlindSpot) int { return a.From.Compare(b.From) })
	return within
}

// readUntil returns the end of what every current source has read. The time since
// then is no blind spot yet, but may still turn out to be one.
func (s survey) readUntil() time.Time {
	furthest := map[drift.Scope]time.Time{}
	for _, f := range s.feeds {
		if source := f.source(s.now); source.State == Current {
			furthest[f.scope] = drift.Later(furthest[f.scope], source.ReadUntil)
		}
	}
	until := s.now
	for _, t := range furthest {
		until = drift.Earlier(until, t)
	}
	return until
}

// sourcesAt returns the sources as they stood at an earlier time.
func (s survey) sourcesAt(t time.Time, evidence []drift.Evidence, managed []Managed) []Source {
	if !t.Before(s.now) {
		return s.sources()
	}
	sources := s.collectors.survey(evidence, managed, t).sources()
	for i, source := range sources {
		if source.State != Current || !source.ReadUntil.Before(t) {
			continue
		}
		// What looked like ordinary lag at the time may have been the start of a gap.
		j := slices.IndexFunc(s.feeds, func(f *feed) bool {
			return f.scope == source.Scope && f.channel == source.Channel
		})
		if len(s.readOrLagging(s.feeds[j]).Gaps(drift.Span{From: source.ReadUntil, Until: t})) > 0 {
			sources[i].State = Silent
		}
		if sources[i].State == Silent && !source.Retired.IsZero() {
			sources[i].State = Retired
		}
	}
	return sources
}
