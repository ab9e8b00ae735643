// Package signoff is a reviewer's signature under a period, and what has changed in the period since.
package signoff

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/summary"
)

// MaxListed limits each list of a statement. Its totals count all.
const MaxListed = 1000

// ErrChanged means that a period is no longer as the reviewer read it.
var ErrChanged = errors.New("the period has changed since you read it: read it again, and then sign")

// ErrUnknownPlane keeps a mistyped name out of the ledger.
var ErrUnknownPlane = errors.New("nothing is known of this control plane in the period: " +
	"check its name with reporter coverage")

// A SignOff is a statement that someone has signed. It is never changed or removed.
type SignOff struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Reviewer signed, under a name that was only typed unless Authenticated.
	Reviewer      string `json:"reviewer"`
	Authenticated bool   `json:"authenticated"`
	Note          string `json:"note,omitempty"`
	LastReview    uint64 `json:"lastReview" doc:"The sequence of the last review that it takes in."`
	PeriodStatement
}

// A PeriodStatement is where a period stands.
type PeriodStatement struct {
	Period       drift.Span           `json:"period"`
	ControlPlane string               `json:"controlPlane,omitempty" doc:"It is left out if the statement is of all."`
	Totals       summary.PeriodTotals `json:"totals"`
	OpenItems    []OpenItem           `json:"openItems" nullable:"false" doc:"The gravest first, up to 1,000."`
	Coverage     coverage.Summary     `json:"coverage"`
	BlindSpots   []Spot               `json:"blindSpots" nullable:"false" doc:"The earliest first, up to 1,000."`
	// UnlistedSpots is a digest of the blind spots past that limit, by which a later change of them is noticed.
	UnlistedSpots string `json:"unlistedSpots,omitempty"`
}

// An OpenItem is an incident whose window is open, or that awaits a review or a follow-up.
type OpenItem struct {
	Incident string            `json:"incident"`
	Revision int               `json:"revision"`
	Resource drift.Resource    `json:"resource"`
	Severity drift.Severity    `json:"severity"`
	Outcome  drift.Outcome     `json:"outcome"`
	Began    time.Time         `json:"began" doc:"The earliest that its window can have opened."`
	Open     bool              `json:"open"`
	Review   drift.ReviewState `json:"review"`
}

// OpenItemOf describes an incident as it stands.
func OpenItemOf(in drift.Incident) OpenItem {
	return OpenItem{
		Incident: in.ID, Revision: in.Revision, Resource: in.Resource, Severity: in.Severity, Outcome: in.Outcome,
		Began: in.Window.Start.Earliest, Open: in.Window.End == nil, Review: in.Review.State,
	}
}

// Digest changes with anything that a reviewer reads of a statement.
func (s PeriodStatement) Digest() string {
	s.Coverage.UnreadSeconds = 0                         // which shrinks with every heartbeat
	text, _ := json.Marshal(s, json.Deterministic(true)) // all of it was decoded, or counted
	return drift.ShortHash(string(text))
}

// Includes reports whether a revision of an incident is among those that a statement is of.
func (s PeriodStatement) Includes(in drift.Incident) bool {
	ofPlane := s.ControlPlane == "" || s.ControlPlane == in.Resource.ControlPlane
	return ofPlane && summary.Includes(s.Period, in)
}

// Within reports whether a signed period lies in another, whose zero end is no bound.
func Within(signed, period drift.Span) bool {
	return !signed.From.Before(period.From) && (period.Until.IsZero() || !signed.Until.After(period.Until))
}

// A ListedSignOff is a sign-off, with how much has changed since if that was worked out.
type ListedSignOff struct {
	SignOff
	Changed *ChangeCount `json:"changed,omitempty"`
}

// A ChangeCount says how much of a period has changed since it was signed.
type ChangeCount struct {
	Incidents  int `json:"incidents"`
	BlindSpots int `json:"blindSpots"`
	// UnlistedSpots means that blind spots have changed of which the sign-off has only a digest.
	UnlistedSpots bool `json:"unlistedSpots,omitzero"`
	// Resources is how many more the period is now known to have had, or how many fewer.
	Resources int `json:"resources"`
}

// Any reports whether anything has changed.
func (c ChangeCount) Any() bool { return c != ChangeCount{} }
