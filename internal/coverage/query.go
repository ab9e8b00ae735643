package coverage

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Query says what to survey.
type Query struct {
	// Period begins with the record if its From is zero, and ends at Now at the latest.
	Period drift.Span
	// Now is the present, or the end of a recording. Only what came after a period
	// shows whether a silence at its end was lag or a gap, and whether a gap has ended.
	Now time.Time
	// ControlPlanes limits the survey to these, and to the accounts and regions of
	// their resources. Nil means all.
	ControlPlanes []string
	// Horizon is the time before which retention has removed incidents, if it has.
	Horizon time.Time
}

// Selects reports whether the query is about a control plane.
func (q Query) Selects(controlPlane string) bool {
	return q.ControlPlanes == nil || slices.Contains(q.ControlPlanes, controlPlane)
}

// elapsed returns the part of the period that has passed, which may have no length.
func (q Query) elapsed() drift.Span {
	period := q.Period
	if period.Until.IsZero() || period.Until.After(q.Now) {
		period.Until = q.Now
	}
	period.Until = drift.Later(period.Until, period.From)
	return period
}

// narrow returns what is relevant to the query's control planes.
func (q Query) narrow(evidence []drift.Evidence, managed []Managed) ([]drift.Evidence, []Managed) {
	if q.ControlPlanes == nil {
		return evidence, managed
	}
	managed = slices.DeleteFunc(slices.Clone(managed), func(m Managed) bool { return !q.Selects(m.ControlPlane) })
	return slices.DeleteFunc(slices.Clone(evidence), func(e drift.Evidence) bool {
		switch {
		case e.Call != nil:
			return !needs(managed, allRegions(e.Call.Scope())) // a trail may span regions
		case e.Coverage == nil:
			return true
		case e.Coverage.Scope.Source == drift.SourceKubernetes:
			return !q.Selects(e.Coverage.Scope.ControlPlane)
		}
		return !needs(managed, e.Coverage.Scope)
	}), managed
}

// needs reports whether a part of an audit log may hold the calls of any of some resources.
func needs(managed []Managed, log drift.Scope) bool {
	return slices.ContainsFunc(managed, func(m Managed) bool { return !m.NoLog && m.logScope().MayEqual(log) })
}

// MayBeIn reports whether any of some resources may be in an account and region of its own cloud.
func MayBeIn(managed []Managed, account, region string) bool {
	return slices.ContainsFunc(managed, func(m Managed) bool {
		return !m.NoLog && m.logScope().MayEqual(Managed{Cloud: m.Cloud, Account: account, Region: region}.logScope())
	})
}
