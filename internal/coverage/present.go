package coverage

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Shortfall is a reason why not everything is being watched now.
type Shortfall string

// The shortfalls.
const (
	// NoResources means that no managed resource is known, so that a watch proves nothing.
	NoResources Shortfall = "no_resources"
	// NoLiveWatch means that a control plane has resources and no current watch. A file is none.
	NoLiveWatch Shortfall = "no_live_watch"
	// NoLiveTrail means the same of an account and region, and its audit log.
	NoLiveTrail Shortfall = "no_live_trail"
	// SelectorsUnknown means that a trail may leave out calls: its event selectors
	// cannot be read, and its logs have not shown that it takes them all.
	SelectorsUnknown Shortfall = "selectors_unknown"
	// AccountUnknown means that no source can be said to read a resource's calls.
	AccountUnknown Shortfall = "account_unknown"
	// NoAuditLog means that a resource has no audit log that could be read.
	NoAuditLog Shortfall = "not_in_aws"
	// SourceDown means that a source is failing or silent.
	SourceDown Shortfall = "source_down"
	// OngoingBlindSpot means that a blind spot has not ended.
	OngoingBlindSpot Shortfall = "ongoing_blind_spot"
)

// shortfalls returns what keeps drift from being both seen and attributed now.
func (s survey) shortfalls(managed []Managed, spots []BlindSpot) []Shortfall {
	var found []Shortfall
	live := map[drift.Scope]bool{}
	for _, source := range s.sources() {
		live[source.Scope] = live[source.Scope] || source.State == Current
		if source.Retired.IsZero() && (source.State == Failing || source.State == Silent) {
			found = append(found, SourceDown)
		}
	}
	existing := slices.DeleteFunc(slices.Clone(managed), func(m Managed) bool {
		return s.lifetime(m).Until.Before(s.now)
	})
	if len(existing) == 0 {
		found = append(found, NoResources)
	}
	for _, m := range existing {
		if !live[planeScope(m.ControlPlane)] {
			found = append(found, NoLiveWatch)
		}
		switch log := m.logScope(); {
		case m.NoLog:
			found = append(found, NoAuditLog)
		case m.Account == "":
			found = append(found, AccountUnknown)
		case !live[log] && !live[allRegions(log)]:
			found = append(found, NoLiveTrail)
		case s.unconfirmed(log):
			found = append(found, SelectorsUnknown)
		}
	}
	if slices.ContainsFunc(spots, func(spot BlindSpot) bool { return spot.Ongoing }) {
		found = append(found, OngoingBlindSpot)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
