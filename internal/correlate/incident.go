package correlate

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/redact"
)

// report adds a group's incident to the result.
func (f *fold) report(g group, now time.Time) {
	incident := drift.Incident{
		ID:       digest(string(f.id), g[0].Anchor, drift.WithoutDigests(string(g[0].Key))),
		Resource: f.Last.Resource, External: f.external(), Window: drift.Window{Start: g.start()},
		Labels: f.plane.Labels, Historical: true, Changes: []drift.Change{},
	}
	for _, ep := range g {
		incident.Changes, incident.Edits = append(incident.Changes, ep.Changes...), append(incident.Edits, ep.Edits...)
		incident.MoreChanges = max(incident.MoreChanges, ep.MoreChanges)
		incident.Evidence = append(incident.Evidence, ep.Cited...)
		if ep.End != nil {
			incident.Evidence = append(incident.Evidence, ep.End.Cited)
		}
		incident.Fields = append(incident.Fields, f.fieldOf(ep))
		incident.Historical = incident.Historical && !ep.Live
	}
	incident.Changes = distinct(incident.Changes, func(a, b drift.Change) int {
		// A false record under a true one's ID must not hide its actor.
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.EventID, b.EventID),
			cmp.Compare(a.EventName, b.EventName), cmp.Compare(a.Actor.ARN, b.Actor.ARN))
	})
	incident.Edits = distinct(incident.Edits, func(a, b drift.Edit) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Field, b.Field)) })
	incident.Evidence = distinct(incident.Evidence, func(a, b drift.Citation) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	incident.Fields = distinct(incident.Fields, func(a, b drift.Field) int { return cmp.Compare(a.Path, b.Path) })

	if end := g.end(); end != nil {
		incident.Window.End, incident.Outcome, incident.Why = &end.Edge, end.Outcome, end.Why
	} else {
		incident.Outcome, incident.Why = f.standing(g, now)
	}
	f.attribute(&incident)
	f.nameOwner(&incident, g)
	f.citePrompts(&incident)
	incident = redact.Incident(incident)
	if incident.Assessment = f.rules.Policy.Assess(incident); !incident.Excepted(now) {
		incident.Exception = nil
	}
	f.incidents = append(f.incidents, incident)
}

func distinct[T any](all []T, compare func(a, b T) int) []T {
	slices.SortStableFunc(all, compare)
	return slices.CompactFunc(all, func(a, b T) bool { return compare(a, b) == 0 })
}

func (f *fold) fieldOf(ep *episode) drift.Field {
	return drift.Field{
		Path: f.kind.Path(ep.Key), Setting: ep.Key.Setting(), Declared: ep.Declared,
		Desired: ep.Want.JSON(), DesiredUnknown: ep.Want == catalog.Unknown,
		Observed: ep.Value.JSON(), ObservedUnknown: ep.Value == catalog.Unknown, Interim: ep.Interim,
	}
}

// attribute names the actor, or says why there is none.
func (f *fold) attribute(incident *drift.Incident) {
	if len(incident.Changes) > 0 {
		incident.Actor, incident.Attribution = &incident.Changes[0].Actor, drift.Attributed
		return
	}
	start, external := incident.Window.Start.Span(), incident.External
	f.Unwatched = hull(f.Unwatched, f.watched.Gaps(start))
	unread := f.coverage.Calls(external.Account, external.Region, external.Service).Gaps(start)
	switch {
	case external.Service == "":
		incident.Attribution = drift.NoTrail
	case len(unread) > 0 || start.From.Before(f.Judged):
		// Calls from before the spec is known were read, perhaps, but not judged.
		incident.Attribution, f.Unread = drift.Awaited, hull(f.Unread, unread)
	default:
		// It may yet turn out that the log left something out of this period.
		incident.Attribution, f.Unread = drift.NoCall, f.Unread.Hull(start)
	}
}

func hull(span drift.Span, more drift.Spans) drift.Span {
	for _, s := range more {
		span = span.Hull(s)
	}
	return span
}

// standing returns the outcome of an open group: the first that applies to any episode.
func (f *fold) standing(g group, now time.Time) (outcome drift.Outcome, why string) {
	order := drift.Outcomes()
	for _, ep := range g {
		if o, w := f.outlook(ep, now); outcome == "" || slices.Index(order, o) < slices.Index(order, outcome) {
			outcome, why = o, w
		}
	}
	return outcome, why
}

func (f *fold) outlook(ep *episode, now time.Time) (drift.Outcome, string) {
	action := "Update"
	if ep.Key == catalog.Exists || f.kind.Part() && ep.Key.Member() && ep.Value == catalog.Absent && !f.kind.ByID() {
		action = "Create"
	}
	switch {
	case !f.Gone.IsZero():
		return drift.Unenforced, "the managed resource is gone, and nothing shows that the real one was deleted"
	case !f.plane.Retired.IsZero():
		return drift.Unenforced, "the control plane was retired, and left the resource as it was"
	case ep.Absorbed:
		return drift.Absorbed, "late initialization copied the change into the spec, so the control plane now enforces it"
	case !ep.enforced():
		return drift.Unenforced, "nothing declares " + f.kind.Path(ep.Key)
	case f.Last.Paused:
		return drift.Paused, "reconciliation is paused"
	case f.Last.Failing() && f.Last.Allows(action):
		return drift.RevertFailing, "the provider's last attempt failed"
	case !f.Last.Allows(action):
		return drift.Unenforced, "the management policies do not allow " + action
	case ep.Deferred != nil:
		return drift.Pending, "AWS has accepted the revert, and applies it later"
	case ep.Presumed == nil && f.patience(ep, now) <= 0:
		return drift.Unenforced, "two poll intervals of reconciling have passed without a revert"
	}
	return drift.Pending, "the provider is expected to revert it at its next poll"
}

// patience returns how much more watched time may pass before no revert is expected.
func (f *fold) patience(ep *episode, now time.Time) time.Duration {
	waited := drift.Span{From: drift.Later(drift.Later(ep.Touched, ep.Shown), f.Resumed), Until: now}
	gaps := f.watched.Gaps(waited)
	f.Unwatched = hull(f.Unwatched, gaps)
	return 2*f.poll - waited.Duration() + gaps.Duration()
}

// due returns when time alone will change an incident.
func (f *fold) due(now time.Time) time.Time {
	var times []time.Time
	for _, ep := range f.open() {
		if quiet, ok := f.quiet(ep); ok {
			times = append(times, quiet.Until.Add(time.Millisecond))
		} else if outcome, _ := f.outlook(ep, now); outcome == drift.Pending && ep.Deferred == nil && ep.Presumed == nil {
			times = append(times, now.Add(f.patience(ep, now)))
		}
	}
	for _, incident := range f.incidents {
		if incident.Window.End == nil && incident.Exception != nil {
			times = append(times, incident.Exception.Expires.Add(time.Millisecond))
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
