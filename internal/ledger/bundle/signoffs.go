package bundle

import (
	"maps"
	"slices"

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
func (c *Contents) SignedPeriods(scope Scope) (periods []SignedPeriod, _ error) {
	slices.SortFunc(c.signOffs, func(a, b signoff.SignOff) int { return b.Time.Compare(a.Time) })
	for _, signed := range c.signOffs {
		incidents := signed.IncidentChanges(c.revisions, slices.Concat(slices.Collect(maps.Values(c.reviews))...))
		count := signoff.ChangeCount{Incidents: len(incidents)}
		if scope != nil {
			survey, resources, err := scope(signed.Period, signed.ControlPlane)
			if err != nil {
				return nil, err
			}
			count.BlindSpots = len(signed.SpotChanges(signoff.SpotsOf(survey)))
			count.Resources = resources - signed.Totals.Resources
		}
		periods = append(periods, SignedPeriod{signoff.ListedSignOff{SignOff: signed, Changed: &count}, incidents})
	}
	return periods, nil
}
