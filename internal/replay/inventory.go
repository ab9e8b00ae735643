package replay

import (
	"cmp"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/summary"
)

// CountManaged counts the resources of a period as the service's inventory does, in one
// control plane or, if that is empty, in all. A zero end is no bound.
func (r Report) CountManaged(period drift.Span, controlPlane string) (resources int) {
	for _, found := range r.Resources {
		plane := found.Resource.ControlPlane
		if found.Managed.From.IsZero() || cmp.Or(controlPlane, plane) != plane {
			continue
		}
		began := period.Until.IsZero() || !found.Managed.From.After(period.Until)
		deleted, retired := found.Managed.Until, r.index.rules.Planes[plane].Retired
		ended := cmp.Or(deleted, period.From).Before(period.From) || cmp.Or(retired, period.From).Before(period.From)
		drifted := slices.ContainsFunc(found.Incidents, func(in drift.Incident) bool {
			return summary.Includes(period, in)
		})
		if began && !ended || drifted {
			resources++
		}
	}
	return resources
}
