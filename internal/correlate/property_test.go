package correlate_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

var histories = flag.Uint64("histories", 2000, "how many histories the properties share")

// forAll tries a property on its share of the histories, given in hundredths,
// and shows the first that it fails on.
func forAll(
	t *testing.T, from, until uint64,
	property func(w *world, rules correlate.Rules) (fault string, shown []drift.Incident),
) {
	t.Parallel()
	rules, failures := newRules(t, 0), 0
	for seed := *histories * from / 100; seed < *histories*until/100; seed++ {
		w := simulate(seed)
		rules.PollInterval = w.poll
		fault, shown := property(w, rules)
		if fault == "" {
			continue
		}
		failures++
		if failures <= 3 {
			t.Errorf("history %d (classic=%v, poll=%s): %s\n%s\nincidents:\n%s",
				seed, w.classic, w.poll, fault, strings.Join(w.log, "\n"), strings.Join(briefs(shown), "\n"))
		}
	}
	if failures > 0 {
		t.Errorf("%d histories fail", failures)
	}
}

func (x *exposure) String() string {
	if x.end.IsZero() {
		return fmt.Sprintf("%s from %s", x.setting, x.start.Sub(origin()))
	}
	return fmt.Sprintf("%s from %s to %s", x.setting, x.start.Sub(origin()), x.end.Sub(origin()))
}

func (x *exposure) in(i drift.Incident) bool {
	return slices.ContainsFunc(i.Changes, func(c drift.Change) bool { return slices.Contains(x.calls, c.EventID) })
}

func holds(e drift.Edge, at time.Time) bool { return !at.Before(e.Earliest) && !at.After(e.Latest) }

// covered reports whether no moment of an exposure lies outside every window.
func (x *exposure) covered(incidents []drift.Incident, now time.Time) bool {
	var windows drift.Spans
	for _, i := range incidents {
		windows = windows.With(i.Window.Longest(now))
	}
	until := x.end
	if until.IsZero() {
		until = now
	}
	return len(windows.Gaps(drift.Span{From: x.start, Until: until})) == 0
}

// withFewerFlags takes the principal, the interval or both out of the rules of some histories.
func withFewerFlags(w *world, rules correlate.Rules) correlate.Rules {
	if w.rand.IntN(2) == 0 {
		rules.ProviderPrincipals = nil
	}
	if w.rand.IntN(3) == 0 {
		rules.PollInterval = 0
	}
	return rules
}

func TestNoFlagsUnderstateNothing(t *testing.T) {
	forAll(t, 0, 25, func(w *world, rules correlate.Rules) (string, []drift.Incident) {
		rules.ProviderPrincipals, rules.PollInterval = nil, 0
		incidents := replay.All(rules, w.evidence, w.now).Incidents
		for _, x := range w.exposures {
			if !slices.ContainsFunc(incidents, x.in) || !x.covered(incidents, w.now) {
				return fmt.Sprint("understated: ", x), incidents
			}
		}
		for _, i := range incidents {
			if !slices.ContainsFunc(w.exposures, func(x *exposure) bool { return x.in(i) }) {
				return "invented: " + brief(i), incidents
			}
		}
		return "", nil
	})
}

func TestStartsHoldTheTruthUnderAnUnknownInterval(t *testing.T) {
	forAll(t, 40, 65, func(w *world, rules correlate.Rules) (string, []drift.Incident) {
		rules.PollInterval = 0
		incidents := replay.All(rules,
			slices.DeleteFunc(w.evidence, func(e drift.Evidence) bool { return e.Call != nil }), w.now).Incidents
		for _, i := range incidents {
			if !slices.ContainsFunc(w.exposures, func(x *exposure) bool { return holds(i.Window.Start, x.start) }) {
				return "no drift began within the start of " + brief(i), incidents
			}
		}
		return "", nil
	})
}

func TestBothSourcesGiveTheTrueWindows(t *testing.T) {
	forAll(t, 0, 40, func(w *world, rules correlate.Rules) (string, []drift.Incident) {
		incidents := replay.All(rules, w.evidence, w.now).Incidents
		for _, x := range w.exposures {
			if !slices.ContainsFunc(incidents, x.in) || !x.covered(incidents, w.now) {
				return fmt.Sprint("understated: ", x), incidents
			}
		}
		for _, i := range incidents {
			var start, end time.Time
			open, outcome := false, i.Outcome
			for _, x := range w.exposures {
				if x.in(i) {
					if start.IsZero() {
						start = x.start
					}
					end, open, outcome = drift.Later(end, x.end), open || x.end.IsZero(), x.outcome
				}
			}
			switch {
			case start.IsZero():
				return "invented: " + brief(i), incidents
			case !holds(i.Window.Start, start), open != (i.Window.End == nil), !open && !holds(*i.Window.End, end):
				return "the bounds miss the truth: " + brief(i), incidents
			case !open && outcome != i.Outcome:
				return fmt.Sprintf("truly %s: %s", outcome, brief(i)), incidents
			}
		}
		return "", nil
	})
}

func TestKubernetesAloneHoldsTheTruth(t *testing.T) {
	forAll(t, 40, 75, func(w *world, rules correlate.Rules) (string, []drift.Incident) {
		report := replay.All(rules, slices.DeleteFunc(w.evidence, func(e drift.Evidence) bool { return e.Call != nil }),
			w.now)
		for _, x := range w.exposures {
			// Updates at every poll, with nothing else to see, are a loop by definition.
			if x.seen && len(report.Loops) == 0 && !x.covered(report.Incidents, w.now) {
				return fmt.Sprint("understated: ", x), report.Incidents
			}
		}
		for _, i := range report.Incidents {
			if !slices.ContainsFunc(w.exposures, func(x *exposure) bool { return holds(i.Window.Start, x.start) }) {
				return "no drift began within the start of " + brief(i), report.Incidents
			}
			if end := i.Window.End; end != nil &&
				!slices.ContainsFunc(w.exposures, func(x *exposure) bool { return holds(*end, x.end) }) {
				return "no drift ended within the end of " + brief(i), report.Incidents
			}
		}
		return "", nil
	})
}

func TestWhatIsExposedAtACutIsOpen(t *testing.T) {
	forAll(t, 75, 87, func(w *world, rules correlate.Rules) (string, []drift.Incident) {
		for _, x := range w.exposures {
			cut := x.start.Add(time.Second + w.within(w.poll)).Truncate(time.Second)
			if !x.end.IsZero() && !x.end.After(cut) {
				continue
			}
			known := slices.DeleteFunc(slices.Clone(w.evidence), func(e drift.Evidence) bool {
				return !e.Time.Before(cut)
			})
			incidents := replay.All(rules, known, time.Time{}).Incidents
			if !slices.ContainsFunc(incidents, func(i drift.Incident) bool { return x.in(i) && i.Window.End == nil }) {
				return fmt.Sprintf("not open at %s: %s", cut.Sub(origin()), x), incidents
			}
		}
		return "", nil
	})
}

func TestOrderAndRepeatsMakeNoDifference(t *testing.T) {
	forAll(t, 87, 92, func(w *world, rules correlate.Rules) (string, []drift.Incident) {
		mixed := slices.Concat(w.evidence, w.evidence[w.rand.IntN(len(w.evidence)):])
		w.rand.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
		index := replay.NewIndex(rules, w.now)
		expect.OK(t, index.Add(t.Context(), mixed))
		return cmp.Diff(replay.All(rules, w.evidence, w.now).Incidents, index.Report().Incidents), nil
	})
}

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

func TestResumingEqualsStartingOverAndNoIDIsLost(t *testing.T) {
	resumed := 0
	forAll(t, 92, 100, func(w *world, rules correlate.Rules) (string, []drift.Incident) {
		rules = withFewerFlags(w, rules)
		s := &service{rules: rules, id: w.object.Resource.ID()}
		for _, batch := range delayed(w.evidence, w.rand) {
			s.take(batch)
		}
		resumed += s.resumed
		for id, incident := range s.stored {
			for hops := 0; incident.SupersededBy != ""; hops++ {
				incident = s.stored[incident.SupersededBy]
				if incident.ID == "" || hops > len(s.stored) {
					return id + " leads nowhere", s.standing()
				}
			}
			if id != incident.ID && !slices.Contains(incident.FormerIDs, id) {
				return id + " is not among the former IDs of its successor", s.standing()
			}
		}
		return cmp.Diff(replay.All(rules, w.evidence, time.Time{}).Incidents, s.standing(), sameIncidents()), nil
	})
	if resumed == 0 {
		t.Error("no snapshot was ever used")
	}
}
