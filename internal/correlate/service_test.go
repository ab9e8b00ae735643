package correlate_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A service keeps one resource's incidents as the reporter does.
type service struct {
	rules    correlate.Rules
	id       drift.ResourceID
	coverage coverage.Map
	evidence []drift.Evidence
	last     correlate.Result
	stored   map[string]drift.Incident

	resumed, revisions, largest int
}

func (s *service) take(batch []drift.Evidence) {
	touched := false
	for _, e := range batch {
		if e.Coverage == nil {
			s.evidence, touched = append(s.evidence, e), true
			continue
		}
		for _, news := range s.coverage.Add(e) {
			touched = touched ||
				slices.ContainsFunc(s.last.Awaits, func(w drift.Wait) bool { return w.Span.Overlaps(news) })
		}
	}
	if !touched && (s.last.Due.IsZero() || s.coverage.Now(plane).Before(s.last.Due)) {
		return
	}
	horizon := s.correlate(batch)
	for range provider.MaxRounds {
		s.rules.Inferred = &provider.Inferred{}
		s.rules.Inferred.Add(s.last.Inferences...)
		if !s.rules.Inferred.AnyOutdated(s.last.Lookups) {
			break
		}
		horizon = s.correlate(batch)
	}
	inScope := slices.DeleteFunc(slices.Collect(maps.Values(s.stored)), func(i drift.Incident) bool {
		return i.Window.End != nil && i.Window.End.Latest.Before(horizon)
	})
	for _, revision := range correlate.Revise(inScope, s.last.Incidents, origin()) {
		if s.stored == nil {
			s.stored = map[string]drift.Incident{}
		}
		s.stored[revision.ID] = revision
		s.revisions++
	}
}

// correlate returns the horizon of the snapshot that it went on from, if one served.
func (s *service) correlate(batch []drift.Evidence) (horizon time.Time) {
	from := s.last.Snapshot
	if from != nil && !slices.ContainsFunc(batch, func(e drift.Evidence) bool {
		return e.Coverage == nil && e.Time.Before(from.Time)
	}) {
		text, _ := json.Marshal(from)
		var stored drift.Snapshot
		_ = json.Unmarshal(text, &stored)
		recent := slices.DeleteFunc(slices.Clone(s.evidence), func(e drift.Evidence) bool {
			return e.Time.Before(from.Time)
		})
		if result, ok := s.rules.Resource(s.id, &stored, recent, &s.coverage); ok {
			s.last, s.resumed, s.largest = result, s.resumed+1, max(s.largest, len(text)+len(recent))
			return from.Horizon
		}
	}
	s.last, _ = s.rules.Resource(s.id, nil, s.evidence, &s.coverage)
	return time.Time{}
}

func (s *service) standing() []drift.Incident {
	return slices.DeleteFunc(slices.Collect(maps.Values(s.stored)), func(i drift.Incident) bool { return !i.Stands() })
}

func sameIncidents() cmp.Options {
	return cmp.Options{
		cmpopts.IgnoreTypes(drift.Record{}), cmpopts.EquateEmpty(),
		cmpopts.SortSlices(func(a, b drift.Incident) bool { return a.ID < b.ID }),
	}
}

// delayed returns evidence in batches, with calls minutes late, and now and then hours.
func delayed(evidence []drift.Evidence, r *rand.Rand) [][]drift.Evidence {
	arrival := map[string]time.Time{}
	for _, e := range evidence {
		arrival[e.ID] = e.Time
		if e.Call != nil {
			arrival[e.ID] = e.Time.Add(time.Duration(
				r.Int64N(int64([]time.Duration{5 * time.Minute, 5 * time.Minute, 5 * time.Hour}[r.IntN(3)]))))
		}
	}
	evidence = slices.SortedStableFunc(slices.Values(evidence), func(a, b drift.Evidence) int {
		return arrival[a.ID].Compare(arrival[b.ID])
	})
	var batches [][]drift.Evidence
	for len(evidence) > 0 {
		n := min(1+r.IntN(8), len(evidence))
		batches, evidence = append(batches, evidence[:n]), evidence[n:]
	}
	return batches
}
