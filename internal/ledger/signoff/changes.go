package signoff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/summary"
)

// Changes are what has happened to a period since it was signed.
type Changes struct {
	Count ChangeCount `json:"count"`
	// Totals are those of now.
	Totals     summary.PeriodTotals `json:"totals"`
	BlindSpots []SpotChange         `json:"blindSpots" nullable:"false"`
	Incidents  []IncidentChange     `json:"incidents" nullable:"false" doc:"One page of them, by ID."`
	Next       string               `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// An IncidentChange is what has happened to one incident.
type IncidentChange struct {
	Incident string         `json:"incident"`
	Resource drift.Resource `json:"resource"`
	Severity drift.Severity `json:"severity"`
	Kind     ChangeKind     `json:"kind" enum:"added,removed,revised,reviewed,expired"`
	Time     time.Time      `json:"time" doc:"That of its last change."`
	What     []string       `json:"what" nullable:"false"`
}

// A ChangeKind is the greatest change of an incident.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Removed  ChangeKind = "removed"
	Revised  ChangeKind = "revised"
	Reviewed ChangeKind = "reviewed"
	Expired  ChangeKind = "expired"
)

// IncidentChanges says what has happened, from the sign-off until a time, to the incidents of some revisions.
// It needs their reviews under present and former IDs, in any order. It returns the changes by ID.
// The query signoff_changed must find the same incidents.
func (s SignOff) IncidentChanges(
	revisions []drift.Incident, reviews []drift.Review, until time.Time,
) (changes []IncidentChange) {
	revisionsOf, reviewsOf := map[string][]drift.Incident{}, map[string][]drift.Review{}
	for _, in := range revisions {
		revisionsOf[in.ID] = append(revisionsOf[in.ID], in)
	}
	for _, r := range reviews {
		reviewsOf[r.Incident] = append(reviewsOf[r.Incident], r)
	}
	for _, id := range slices.Sorted(maps.Keys(revisionsOf)) {
		change, changed := s.changeOf(revisionsOf[id], reviewsOf, until)
		if changed {
			changes = append(changes, change)
		}
	}
	return changes
}

// changeOf reports false if nothing has happened under one ID that bears on the period.
func (s SignOff) changeOf(
	revisions []drift.Incident, reviewsOf map[string][]drift.Review, until time.Time,
) (IncidentChange, bool) {
	var then, now drift.Incident
	for _, in := range revisions {
		if in.Revision > now.Revision {
			now = in
		}
		if in.Revision > then.Revision && !in.Revised.After(s.Time) {
			then = in
		}
	}
	was, is := then.ID != "" && s.Includes(then), s.Includes(now)
	c := IncidentChange{Incident: now.ID, Resource: now.Resource, Severity: now.Severity, Time: now.Revised}
	switch {
	case !was && !is:
		return IncidentChange{}, false
	case !was:
		c.Kind, c.What = Added, []string{whyAdded(then, now)}
	case !is:
		c.Kind, c.What = Removed, []string{whyRemoved(now)}
	case now.Revision != then.Revision:
		c.Kind, c.What = Revised, differences(then, now)
	}
	var reviews []drift.Review
	for _, id := range append([]string{now.ID}, now.FormerIDs...) {
		reviews = append(reviews, reviewsOf[id]...)
	}
	bySequence := func(a, b drift.Review) int { return cmp.Compare(a.Sequence, b.Sequence) }
	for _, r := range slices.SortedFunc(slices.Values(reviews), bySequence) {
		if r.Sequence > s.LastReview {
			c.add(Reviewed, r.Time, r.Reviewer+" marked it "+strings.ReplaceAll(string(r.Verdict), "_", " "))
		}
	}
	// These send an incident back to the queue with neither a revision nor a review.
	status := now.Status(reviews, until)
	if now.Status(reviews, s.Time).Attested && !status.Attested {
		c.add(Expired, status.Attestation.AcceptedUntil, "the acceptance by "+status.Attestation.Reviewer+" ran out")
	}
	if now.Excepted(s.Time) && !now.Excepted(until) {
		c.add(Expired, now.Exception.Expires, "the exception "+now.Exception.Name+" ran out")
	}
	return c, len(c.What) > 0
}

// add notes one more thing that happened. The first gives the kind.
func (c *IncidentChange) add(kind ChangeKind, at time.Time, what string) {
	c.Kind, c.Time, c.What = cmp.Or(c.Kind, kind), drift.Later(c.Time, at), append(c.What, what)
}

func whyAdded(then, now drift.Incident) string {
	switch {
	case then.Withdrawn:
		return "it had been withdrawn, and stands again"
	case then.ID != "":
		return "its window now reaches into the period"
	case len(now.FormerIDs) > 0:
		return "it takes the place of " + strings.Join(now.FormerIDs, ", ")
	}
	return "it was found after the sign-off"
}

func whyRemoved(now drift.Incident) string {
	switch {
	case now.SupersededBy != "":
		return "it lives on in " + now.SupersededBy
	case now.Withdrawn && now.Retraction != nil:
		return "it was withdrawn, because " + now.Retraction.String()
	case now.Withdrawn:
		return "it was withdrawn"
	}
	return "its window no longer reaches into the period"
}

func differences(then, now drift.Incident) (said []string) {
	for _, aspect := range []struct {
		name string
		of   func(drift.Incident) string
	}{
		{"outcome", func(in drift.Incident) string { return string(in.Outcome) }},
		{"severity", func(in drift.Incident) string { return string(in.Severity) }},
		{"start", func(in drift.Incident) string { return in.Window.Start.Earliest.UTC().Format(time.DateTime) }},
		{"end", endOf},
		{"actor", func(in drift.Incident) string { return cmp.Or(in.Actor, &drift.Actor{}).Name }},
		{"number of calls", func(in drift.Incident) string { return fmt.Sprint(len(in.Changes) + in.MoreChanges) }},
		{"list of fields", fieldsOf},
		{"exception", func(in drift.Incident) string { return cmp.Or(in.Exception, &drift.Exception{}).Name }},
		{"owner", func(in drift.Incident) string { return in.Owner.Name }},
	} {
		if was, is := aspect.of(then), aspect.of(now); was != is {
			said = append(said,
				fmt.Sprintf("the %s was %s, and is %s", aspect.name, cmp.Or(was, "none"), cmp.Or(is, "none")))
		}
	}
	if said == nil {
		return []string{fmt.Sprintf("revision %d differs from revision %d in its details", now.Revision, then.Revision)}
	}
	return said
}

func endOf(in drift.Incident) string {
	if in.Window.End == nil {
		return "open"
	}
	return in.Window.End.Latest.UTC().Format(time.DateTime)
}

func fieldsOf(in drift.Incident) string {
	var paths []string
	for _, f := range in.Fields {
		paths = append(paths, f.Path)
	}
	return strings.Join(paths, ", ")
}
