package signoff_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestChangesOfMoreBlindSpotsThanAreListed(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	survey := coverage.Report{Period: drift.Span{From: start, Until: start.AddDate(0, 3, 0)}}
	for i := range signoff.MaxListed + 5 {
		from := start.Add(time.Duration(i) * time.Hour)
		survey.BlindSpots = append(survey.BlindSpots, coverage.BlindSpot{
			Scope: drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "prod"},
			Span:  drift.Span{From: from, Until: from.Add(time.Minute)},
		})
	}
	signed := signoff.SignOff{PeriodStatement: signoff.PeriodStatement{Period: survey.Period}}
	signed.SetCoverage(survey)
	spots := signoff.SpotsOf(survey)
	longer := slices.Clone(spots)
	longer[signoff.MaxListed+1].Until = longer[signoff.MaxListed+1].Until.Add(time.Second)

	for name, c := range map[string]struct {
		now      []signoff.Spot
		listed   int
		unlisted bool
	}{
		"nothing has changed":       {spots, 0, false},
		"a listed one is gone":      {spots[1:], 1, false},
		"an unlisted one is gone":   {spots[:len(spots)-1], 0, true},
		"an unlisted one is longer": {longer, 0, true},
	} {
		listed, unlisted := signed.SpotChanges(c.now)
		expect.Alike(t, "the listed changes if "+name, c.listed, len(listed))
		expect.Alike(t, "the others if "+name, c.unlisted, unlisted)
	}
}
