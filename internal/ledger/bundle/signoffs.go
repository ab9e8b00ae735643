package bundle

import (
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
)

// A SignedPeriod is a sign-off, with the incidents that the bundle shows to have changed since.
type SignedPeriod struct {
	signoff.ListedSignOff
	Incidents []signoff.IncidentChange
}

// A Scope returns what was watched of a period and how many resources it had, in one
// control plane or, if that is empty, in all.
type Scope func(period drift.Span, controlPlane string) (survey coverage.Report, resources int, _ error)

// SignedPeriods returns the sign-offs, the latest first, once all rows have been added.
// Without a scope it counts only the changes of incidents.
func (c *Contents) SignedPeriods(scope Scope, now time.Time) (periods []SignedPeriod, _ error) {
	slices.SortFunc(c.signOffs, func(a, b signoff.SignOff) int { return b.Time.Compare(a.Time) })
	reviews := slices.Concat(slices.Collect(maps.Values(c.reviews))...)
	for _, signed := range c.signOffs {
		incidents := signed.IncidentChanges(c.revisions, reviews, now)
		count := signoff.ChangeCount{Incidents: len(incidents)}
		if scope != nil {
			survey, resources, err := scope(signed.Period, signed.ControlPlane)
			if err != nil {
				return nil, err
			}
			listed, unlisted := signed.SpotChanges(signoff.SpotsOf(survey))
			count.BlindSpots, count.UnlistedSpots = len(listed), unlisted
			count.Resources = resources - signed.Totals.Resources
		}
		periods = append(periods, SignedPeriod{signoff.ListedSignOff{SignOff: signed, Changed: &count}, incidents})
	}
	return periods, nil
}
