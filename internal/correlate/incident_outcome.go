package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// openOutcome returns the outcome of an open group.
//
// Rule "open outcome": it is the first that applies to any episode.
func (r *incidentBuilder) openOutcome(g episode.Group, now time.Time) (outcome drift.Outcome, why string) {
	order := drift.Outcomes()
	revertComes := slices.ContainsFunc(g, (*episode.Episode).Enforced)
	for _, ep := range g {
		if revertComes && ep.Inexact && !ep.Enforced() && ep.State() == episode.Open {
			continue // it may well go with the others
		}
		o, w := r.openReason(ep, now)
		if outcome == "" || slices.Index(order, o) < slices.Index(order, outcome) {
			outcome, why = o, w
		}
	}
	return outcome, why
}

// openReason says why an episode is still open.
func (r *incidentBuilder) openReason(ep *episode.Episode, now time.Time) (drift.Outcome, string) {
	res := r.res
	action, allowed := "Update", res.status.Updates
	partIsMissing := res.kind.Part() && ep.Key.Member() && ep.Value == catalog.Absent && !res.kind.ByID()
	if ep.Key == catalog.Exists || partIsMissing {
		action, allowed = "Create", res.status.Creates
	}
	state := ep.State()
	successor := r.peers.enforcer(ep.Key, now)
	switch {
	case successor != nil && state != episode.Absorbed:
		return r.reasonUnder(successor, ep, now)
	case successor != nil:
		return drift.Absorbed, successor.Last.Resource.String() + " now enforces the change"
	case !res.Gone.IsZero():
		return drift.Unenforced, "the managed resource is gone, and nothing shows that the real one was deleted"
	case !res.plane.Retired.IsZero():
		return drift.Unenforced, "the control plane was retired, and left the resource as it was"
	case state == episode.Absorbed:
		return drift.Absorbed, "late initialization copied the change into the spec, " +
			"so the control plane now enforces it"
	case !ep.Enforced() && ep.Resettable && allowed && !res.notPolled() && r.remainingWait(ep, now) > 0:
		return drift.Pending, "nothing declares " + res.kind.Path(ep.Key) +
			", but the provider may reset it or copy it into the spec at its next poll"
	case !ep.Enforced():
		return drift.Unenforced, "nothing declares " + res.kind.Path(ep.Key)
	case res.Last.Paused:
		return drift.Paused, "reconciliation is paused"
	case !allowed:
		return drift.Unenforced, "the management policies do not allow " + action
	case res.status.Failing:
		return drift.RevertFailing, "the provider's last attempt failed"
	case state == episode.Deferred:
		return drift.Pending, res.cloud.Name() + " has accepted the revert, and applies it later"
	case state == episode.Open:
		remaining := r.remainingWait(ep, now)
		if remaining <= 0 {
			return drift.Unenforced, "two poll intervals of reconciling have passed without a revert"
		}
	}
	return drift.Pending, "the provider is expected to revert it at its next poll"
}

// reasonUnder says why an episode is still open that another object enforces.
func (r *incidentBuilder) reasonUnder(p *peer, ep *episode.Episode, now time.Time) (drift.Outcome, string) {
	name := p.Last.Resource.String()
	remaining := r.remainingWait(ep, now)
	switch {
	case p.status.Failing:
		return drift.RevertFailing, "the provider's last attempt for " + name + " failed"
	case remaining <= 0 && ep.State() == episode.Open:
		return drift.Unenforced, name + " has reconciled for two poll intervals without a revert"
	}
	return drift.Pending, name + " is expected to revert it at its next poll"
}

// remainingWait returns how much more time may pass before no revert is expected.
//
// Rule "two intervals": only time in which the resource is known to have been enforced counts.
func (r *incidentBuilder) remainingWait(ep *episode.Episode, now time.Time) time.Duration {
	waited := drift.Span{From: drift.Later(drift.Later(ep.LastChanged, ep.Shown), r.polling.Resumed), Until: now}
	if successor := r.peers.enforcer(ep.Key, now); successor != nil {
		waited.From = drift.Later(waited.From, successor.EnforcingSince)
	}
	inDoubt := r.waits.awaitWatch(waited).Without(r.res.reconciledBeforeWatch())
	return 2*r.res.timing.Poll - waited.Duration() + inDoubt.Duration()
}
