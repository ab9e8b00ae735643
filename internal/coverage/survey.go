package coverage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Survey finds the sources and the blind spots of a period. It needs the evidence
// that is Relevant, from before and after the period too. Order and repeats make
// no difference.
func (r ExpectedCollectors) Survey(all []drift.Evidence, managed []Managed, q Query) Report {
	evidence, managed := q.narrow(all, managed)
	s, period := r.survey(evidence, managed, q.Now), q.elapsed()
	s.neverReported = r.NeverReported(all)
	maps.DeleteFunc(s.neverReported, func(name string, _ time.Time) bool { return !q.Selects(name) })

	report := Report{Period: period, Sources: s.sourcesAt(period.Until, evidence, managed)}
	if first := s.firstWatch(); !first.IsZero() {
		report.RecordBegins = drift.Later(first, q.Horizon)
	}
	start, begins := period.From, report.RecordBegins
	// A control plane that has never reported is missed since any other source began.
	if begins.IsZero() && len(s.neverReported) > 0 {
		begins = firstRead(all)
	}
	if start.IsZero() && !begins.After(period.Until) {
		start = begins
	}
	s.expect(slices.Concat(q.ControlPlanes, s.existedBy(period.Until), slices.Collect(maps.Keys(s.neverReported))),
		start)
	// With no source at all, the report says already that nothing is watched.
	if !begins.IsZero() {
		report.Sources = append(report.Sources,
			s.neverReported.sources(drift.Span{From: start, Until: period.Until})...)
		slices.SortStableFunc(report.Sources, func(a, b Source) int { return compareScopes(a.Scope, b.Scope) })
	}

	spots := s.generalSpots(period, q.Horizon)
	for _, scope := range s.scopes() {
		spots = append(spots, s.blindSpots(scope)...)
	}
	for _, f := range s.feeds {
		spots = append(spots, s.omissionSpots(f)...)
	}
	for i, spot := range spots {
		if spot.Ongoing || !spot.Until.Before(s.now) {
			spots[i].Ongoing, spots[i].Until = true, s.now
		}
		spots[i].Remedy = remedy(spots[i])
	}
	report.BlindSpots = cut(spots, period)
	if until := s.readUntil(); until.Before(period.Until) {
		report.ReadUntil = until
	}
	for _, m := range managed {
		if s.lifetime(m).Overlaps(period) {
			report.NoAuditLog = report.NoAuditLog || m.NoLog
			report.UnknownAccounts = report.UnknownAccounts || !m.NoLog && m.Account == ""
		}
	}
	report.Shortfalls = s.shortfalls(managed, spots)
	report.EverythingWatched = len(report.Shortfalls) == 0
	return report
}

// A survey is all that had been reported by one moment.
type survey struct {
	now                       time.Time
	collectors, neverReported ExpectedCollectors
	feeds                     []*feed
	stops                     []stop
	// managed is when each scope had resources, and expected when it had to be read regardless.
	managed, expected map[drift.Scope]drift.Spans
}

func (r ExpectedCollectors) survey(evidence []drift.Evidence, managed []Managed, now time.Time) survey {
	s := survey{
		now: now, collectors: r, feeds: feedsOf(evidence, now), stops: stopsOf(evidence, now),
		managed: map[drift.Scope]drift.Spans{}, expected: map[drift.Scope]drift.Spans{},
	}
	for _, m := range managed {
		scopes := []drift.Scope{planeScope(m.ControlPlane)}
		if !m.NoLog {
			scopes = append(scopes, m.logScope())
		}
		for _, scope := range scopes {
			s.managed[scope] = s.managed[scope].With(s.lifetime(m))
		}
	}
	s.retire(r)
	return s
}

// lifetime returns when resources existed in a control plane that was in service.
func (s survey) lifetime(m Managed) drift.Span {
	until := cmp.Or(m.Span.Until, s.now)
	return drift.Span{From: m.Span.From, Until: drift.Earlier(until, cmp.Or(s.collectors[m.ControlPlane], until))}
}

func (s survey) sources() []Source {
	var sources []Source
	for _, f := range s.feeds {
		if f.scope.GroupKind == "" && (f.worked() || s.failuresMatter(f)) {
			sources = append(sources, f.source(s.now))
		}
	}
	return sources
}

// failuresMatter reports whether the failures of a feed that never worked still matter.
// A queue is no source but while it fails, since it cannot show that nothing is missing.
func (s survey) failuresMatter(f *feed) bool {
	if f.channel.IsQueue() {
		return f.failing(s.now)
	}
	return len(f.failures) > 0 && !s.identified(f)
}

// identified reports whether a feed failed before its collector could tell the
// account, and the channel has since been read under the account's own scope.
func (s survey) identified(f *feed) bool {
	return slices.ContainsFunc(s.feeds, func(other *feed) bool {
		joined := feed{lastGood: other.lastGood, failures: f.failures}
		return other.worked() && other.channel == f.channel && f.scope.MayEqual(other.scope) && !joined.failing(s.now)
	})
}

// scopes returns everything that was read or should have been.
func (s survey) scopes() []drift.Scope {
	scopes := slices.AppendSeq(slices.Collect(maps.Keys(s.managed)), maps.Keys(s.expected))
	for _, f := range s.feeds {
		scopes = append(scopes, f.scope)
	}
	for _, stop := range s.stops {
		scopes = append(scopes, stop.call.Scope())
	}
	slices.SortFunc(scopes, compareScopes)
	return slices.Compact(scopes)
}

// An explanation is a cause that accounts for whatever is missing within its spans.
type explanation struct {
	cause  Cause
	spans  drift.Spans
	detail func(drift.Span) string
}

func fixedDetail(text string) func(drift.Span) string { return func(drift.Span) string { return text } }

// explainGaps gives each missing period the first explanation that covers it.
func explainGaps(scope drift.Scope, missing drift.Spans, explanations []explanation) []BlindSpot {
	var spots []BlindSpot
	for _, explanation := range explanations {
		rest := missing.Without(explanation.spans)
		for _, span := range missing.Without(rest) {
			spots = append(spots,
				BlindSpot{Scope: scope, Span: span, Cause: explanation.cause, Detail: explanation.detail(span)})
		}
		missing = rest
	}
	return spots
}

func (s survey) blindSpots(scope drift.Scope) []BlindSpot {
	if scope.GroupKind != "" {
		return s.kindSpots(scope)
	}
	failure := WatchBroken
	if scope.Source.IsAuditLog() {
		failure = SourceFailing
	}
	feeds := slices.DeleteFunc(slices.Clone(s.feeds), func(f *feed) bool { return !f.scope.MayEqual(scope) })
	stops := slices.DeleteFunc(slices.Clone(s.stops), func(stop stop) bool {
		// A trail may span regions, and the call does not say whether it does.
		return !allRegions(stop.call.Scope()).MayEqual(scope)
	})

	var stopped, read, listed, collected drift.Spans
	var known, failures []explanation
	wanted := s.managed[scope]
	for _, stop := range stops {
		stopped = stopped.With(stop.span)
		known = append(known, explanation{LoggingStopped, drift.Spans{stop.span}, fixedDetail(stop.String())})
		if stop.call.Scope() == scope {
			wanted = wanted.With(stop.span)
		}
	}
	for _, f := range feeds {
		good := s.readOrLagging(f).Without(s.lostBy(f, feeds))
		if f.channel != drift.ChannelLookup { // which needs no trail
			good = good.Without(stopped)
		}
		if f.scope == scope {
			good = union(good, s.unselected(f, "")) // which has a spot of its own
		}
		read, listed = union(read, good), union(listed, s.listed(f))
		// A failure is noticed a little after it begins, and reported until a
		// little before it ends.
		failures = append(failures,
			explanation{failure, f.failures.spans(ordinaryLag(scope.Source)), f.failures.during})
		known = append(known, explanation{EvidenceLost, s.lost(f, feeds), f.losses.during})
		if looked := union(f.read, f.listed); len(looked) > 0 && f.channel != drift.ChannelFile {
			collected = collected.With(drift.Span{From: looked[0].From, Until: cmp.Or(f.retired, s.now)})
		}
		if f.scope == scope {
			wanted = union(wanted, f.read, before(f.failures.spans(0), f.retired), f.losses.spans(0))
			if len(f.read) > 0 && f.channel != drift.ChannelFile {
				wanted = wanted.With(drift.Span{From: f.read[0].From, Until: cmp.Or(f.retired, s.now)})
			}
		}
	}

	// A creationTimestamp is cut to the second, so it can precede by that much
	// a watch that saw the creation.
	missing := slices.DeleteFunc(wanted.Without(read), func(gap drift.Span) bool {
		justBefore := len(read) > 0 && gap.Until.Equal(read[0].From) && gap.Duration() < time.Second
		return justBefore && len(s.managed[scope].Gaps(gap)) == 0
	})
	missing = union(missing, s.expected[scope].Without(read))
	idle := explanation{
		TrailIdle, listed,
		fixedDetail("the trail delivered no log file: either nothing happened or nothing was logged"),
	}
	down := explanation{CollectorDown, collected, fixedDetail("no collector reported: it was stopped or cut off")}
	absence := s.absence(scope, read)
	absence.spans = missing
	return explainGaps(scope, missing,
		slices.Concat(known, []explanation{idle}, failures, []explanation{s.backfilling(feeds), down, absence}))
}

// absence accounts for the time in which a scope had no collector at all.
func (s survey) absence(scope drift.Scope, read drift.Spans) explanation {
	if scope.Source.IsAuditLog() {
		detail := scope.Source.Title() + " was not read where resources are managed"
		return explanation{cause: NotRead, detail: fixedDetail(detail)}
	}
	_, neverReported := s.neverReported[scope.ControlPlane]
	return explanation{cause: NotWatched, detail: func(gap drift.Span) string {
		switch {
		case neverReported:
			return "the control plane is in the fleet, and its collector has never reported"
		case len(read) == 0:
			return "no collector has ever watched a control plane of this name"
		case gap.From.Before(read[0].From):
			return "the record had not begun: no collector had watched the control plane yet"
		}
		return "no collector watched the control plane, and no recording of it was imported"
	}}
}

// readOrLagging returns what a feed has read, and what it is yet to read in the
// ordinary course of things: lag is freshness, not a blind spot.
func (s survey) readOrLagging(f *feed) drift.Spans {
	if source := f.source(s.now); source.State == Current {
		return f.read.With(drift.Span{From: source.ReadUntil, Until: s.now})
	}
	return f.read
}

// listed returns when a trail was listed, allowing for the same lag.
func (s survey) listed(f *feed) drift.Spans {
	if f.source(s.now).State == Idle {
		return f.listed.With(drift.Span{From: f.lastGood.Coverage.Until, Until: s.now})
	}
	return f.listed
}

// lostBy returns when a feed's channel lost evidence that may have been its own.
func (s survey) lostBy(f *feed, feeds []*feed) drift.Spans {
	var lost drift.Spans
	for _, other := range feeds {
		if other.channel == f.channel && other.scope.MayEqual(f.scope) {
			lost = union(lost, s.lost(other, feeds))
		}
	}
	return lost
}

// lost returns when a feed lost evidence. A log's reports trail the clock, so
// a loss that reaches as far as its channel has read is not known to have ended.
func (s survey) lost(f *feed, feeds []*feed) drift.Spans {
	lost := f.losses.spans(0)
	if len(lost) == 0 || !f.scope.Source.IsAuditLog() {
		return lost
	}
	last := lost[len(lost)-1]
	lasts := slices.ContainsFunc(feeds, func(other *feed) bool {
		source := other.source(s.now)
		return other.channel == f.channel && source.State == Current && !source.ReadUntil.After(last.Until)
	})
	if lasts {
		return lost.With(drift.Span{From: last.From, Until: s.now})
	}
	return lost
}

// kindSpots returns when one kind was left out of its control plane's watch.
func (s survey) kindSpots(scope drift.Scope) []BlindSpot {
	plane := planeScope(scope.ControlPlane)
	var missing drift.Spans
	var explanations []explanation
	var heartbeat time.Time
	for _, f := range s.feeds {
		switch {
		case f.scope == scope:
			for _, p := range []problems{f.losses, f.failures} {
				missing = union(missing, before(p.spans(0), f.retired))
				explanations = append(explanations, explanation{KindUnwatched, p.spans(0), p.during})
			}
		case f.scope == plane && f.source(s.now).State == Current:
			heartbeat = drift.Later(heartbeat, f.source(s.now).ReadUntil)
		}
	}
	spots := explainGaps(scope, missing, explanations)
	for i, spot := range spots {
		// The problem is repeated with every heartbeat for as long as it lasts.
		spots[i].Ongoing = !heartbeat.IsZero() && !spot.Until.Before(heartbeat)
	}
	return spots
}

func planeScope(controlPlane string) drift.Scope {
	return drift.Scope{Source: drift.SourceKubernetes, ControlPlane: controlPlane}
}

func allRegions(log drift.Scope) drift.Scope {
	log.Region = ""
	return log
}

func union(sets ...drift.Spans) drift.Spans {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b drift.Span) int { return a.From.Compare(b.From) })
	var merged drift.Spans
	for _, span := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Overlaps(span) {
			merged[last] = merged[last].Hull(span)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
