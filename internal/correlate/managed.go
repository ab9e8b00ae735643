package correlate

import "github.com/driftwindow/driftwindow/internal/coverage"

// Managed says where and when there were resources, for a survey of coverage.
func (r Report) Managed() []coverage.Managed {
	var managed []coverage.Managed
	for _, found := range r.Resources {
		if found.Managed.From.IsZero() {
			continue
		}
		x := found.External
		managed = append(managed, coverage.Managed{
			ControlPlane: found.Resource.ControlPlane, Account: x.Account, Region: x.Region,
			OutsideAWS: x.Service == "", Span: found.Managed, Resources: 1,
		})
	}
	return managed
}
