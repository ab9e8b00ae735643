package coverage_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestABackfillShowsHowFarItHasGot(t *testing.T) {
	partly := read(drift.ChannelLookup, 300, 400)
	partly.Coverage.BackfillGoal = minute(0)
	scope := partly.Coverage.Scope
	for name, c := range map[string]struct {
		later []drift.Evidence
		now   float64
		want  *coverage.Backfill
	}{
		"under way":             {nil, 400, &coverage.Backfill{Goal: minute(0), Reached: minute(300), Percent: 25}},
		"complete":              {[]drift.Evidence{read(drift.ChannelLookup, 0, 400)}, 400, nil},
		"turned off":            {[]drift.Evidence{read(drift.ChannelLookup, 300, 401)}, 401, nil},
		"its collector is down": {nil, 900, nil},
	} {
		t.Run(name, func(t *testing.T) {
			report := coverage.ExpectedCollectors{}.Survey(append(c.later, partly, watched(390, c.now)),
				managedIn(scope.Account, scope.Region, 0),
				coverage.Query{Period: minutes(1, c.now), Now: minute(c.now)})
			if diff := cmp.Diff(c.want, report.Sources[1].Backfill); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			isPending := func(spot coverage.BlindSpot) bool { return spot.Cause == coverage.Backfilling }
			if slices.ContainsFunc(report.BlindSpots, isPending) != (c.want != nil) {
				t.Errorf("the blind spots are %q", describe(report.BlindSpots))
			}
		})
	}
}

func TestThePastThatOnlyCloudTrailShowsIsNeitherUnwatchedNorComplete(t *testing.T) {
	evidence := []drift.Evidence{read(drift.ChannelLookup, 100, 400), watched(390, 400)}
	for period, isRead := range map[drift.Span]bool{minutes(150, 200): true, minutes(10, 50): false} {
		s := coverage.ExpectedCollectors{}.Survey(evidence, nil,
			coverage.Query{Period: period, Now: minute(400)}).Summary()
		if s.AuditLogBeforeRecord != isRead || s.NothingWatched == isRead || s.Complete {
			t.Errorf("%v: got %+v", period, s)
		}
	}
}
