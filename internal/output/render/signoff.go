package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/output/summary"
)

// openItemsShown is how many open items a terminal lists.
const openItemsShown = 20

// SignedScope names a statement's period and control plane.
func SignedScope(s signoff.PeriodStatement) string {
	return summary.PeriodName(s.Period) + " in " + cmp.Or(s.ControlPlane, "all control planes")
}

// Signer names who signed, and says so if that name was only typed.
func Signer(s signoff.SignOff) string {
	if s.Authenticated {
		return s.Reviewer
	}
	return s.Reviewer + " (not signed in)"
}

// ListedSignOff writes a sign-off as one entry of a list.
func ListedSignOff(w io.Writer, s signoff.ListedSignOff) error {
	var p page
	p.hang(cell(s.ID, 16)+gap, Signed(s))
	return p.flush(w)
}

// Signed says in a sentence or two who signed what, and whether it has changed since.
func Signed(s signoff.ListedSignOff) string {
	said := fmt.Sprintf("%s signed off %s on %s UTC, with %s, of which %d open and %d awaiting review, and %s.",
		Signer(s.SignOff), SignedScope(s.PeriodStatement), Clock(s.Time), Count(s.Totals.Incidents, "incident"),
		s.Totals.Open,
		s.Totals.AwaitingReview, Count(s.Coverage.BlindSpots, "blind spot"))
	if s.Changed == nil {
		return said
	}
	return said + " " + ChangedSince(*s.Changed)
}

// ChangedSince says in a sentence how much has changed since a sign-off.
func ChangedSince(c signoff.ChangeCount) string {
	var parts []string
	if c.Incidents > 0 {
		parts = append(parts, Count(c.Incidents, "incident"))
	}
	if c.BlindSpots > 0 {
		parts = append(parts, Count(c.BlindSpots, "blind spot"))
	}
	if c.UnlistedSpots {
		parts = append(parts, "blind spots that were too many to list")
	}
	if c.Resources != 0 {
		parts = append(parts, fmt.Sprintf("the number of resources, by %+d", c.Resources))
	}
	if parts == nil {
		return "Nothing has changed since the sign-off."
	}
	return "Changed since the sign-off: " + strings.Join(parts, ", ") + "."
}

// PeriodStatement writes what a reviewer signs.
func PeriodStatement(w io.Writer, s signoff.PeriodStatement) error {
	var p page
	p.hang("Period     ", Clock(s.Period.From)+" to "+Clock(s.Period.Until)+" UTC, in "+
		cmp.Or(s.ControlPlane, "all control planes"))
	p.totals(s.Totals)
	p.hang("Watched    ", Statement(s.Coverage))
	if len(s.OpenItems) > 0 {
		p.heading("Open items (UTC)")
	}
	for _, item := range s.OpenItems[:min(len(s.OpenItems), openItemsShown)] {
		p.hang(gap, fmt.Sprintf("%s  %s  %s, %s, %s", item.Incident, Clock(item.Began), item.Severity, item.Outcome,
			item.Review))
		p.hang(gap+gap, place(item.Resource))
	}
	if more := len(s.OpenItems) - openItemsShown; more > 0 {
		p.line(gap, fmt.Sprintf("and %d more in --output json", more))
	}
	if len(s.BlindSpots) > 0 {
		p.heading("Blind spots (UTC)")
	}
	for _, spot := range s.BlindSpots {
		p.hang(gap, describeSpot(spot))
	}
	return p.flush(w)
}

func (p *page) totals(t summary.PeriodTotals) {
	shares := func(all []summary.Share) string {
		var parts []string
		for _, share := range all {
			parts = append(parts, fmt.Sprint(share.Incidents, " ", share.Name))
		}
		return strings.Join(parts, ", ")
	}
	p.hang("Scope      ", fmt.Sprintf("%s, %d with an incident", Count(t.Resources, "managed resource"), t.Affected))
	p.hang("Incidents  ",
		fmt.Sprintf("%d: %d still open, %d overdue, %d awaiting review", t.Incidents, t.Open, t.Overdue,
			t.AwaitingReview))
	if t.Incidents > 0 {
		p.hang("Severity   ", shares(t.BySeverity()))
		p.hang("Reviews    ", shares(t.ByReview()))
		p.hang("Exposed    ", Seconds(t.ExposedSeconds)+" at most, over all resources")
	}
}

func describeSpot(spot signoff.Spot) string {
	return fmt.Sprintf("%s, %s to %s: %s", ScopeName(spot.Scope), Clock(spot.From), Clock(spot.Until), spot.Detail)
}

// Changes writes what has changed in a period since it was signed.
func Changes(w io.Writer, c signoff.Changes) error {
	var p page
	p.line()
	p.hang("", ChangedSince(c.Count))
	for _, change := range c.Incidents {
		p.hang(gap, IncidentChange(change))
	}
	for _, spot := range c.BlindSpots {
		state := "new blind spot: "
		if spot.Closed {
			state = "no longer a blind spot: "
		}
		p.hang(gap, state+describeSpot(spot.Spot))
	}
	if c.Count.Any() {
		p.heading("As it stands now")
		p.totals(c.Totals)
	}
	return p.flush(w)
}

// IncidentChange words one incident's change since a sign-off.
func IncidentChange(c signoff.IncidentChange) string {
	return fmt.Sprintf("%s %s, %s: %s", c.Incident, c.Kind, place(c.Resource), strings.Join(c.What, "; "))
}
