// Package review records verdicts on incidents. NATS gives reviews their one
// order, and ClickHouse holds a copy that can be made again from there.
package review

import (
	"errors"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// The limits of one submission. Those of text are in characters.
const (
	MaxIncidents = 500
	MaxNote      = 4000
	MaxTicket    = 2000
	MaxReviewer  = 200
)

// The reasons for which a submission is refused. Nothing of it is then
// recorded, and the error's text is fit to show to the reviewer.
var (
	ErrInvalid   = errors.New("the review is not valid")
	ErrNotFound  = errors.New("there is no such incident")
	ErrForbidden = errors.New("you may not review this")
	ErrOwnChange = errors.New("nobody can clear their own change")
	ErrConflict  = errors.New("the incident has changed since you saw it")
)

// A Request names an incident as the reviewer saw it.
type Request struct {
	Incident string
	Revision int
	// After is the sequence of its latest review, or 0 if it had none.
	After uint64
}

// On returns the request for an incident as it was read.
func On(in drift.Incident) Request {
	r := Request{Incident: in.ID, Revision: in.Revision}
	if latest := in.Review.Latest; latest != nil {
		r.After = latest.Sequence
	}
	return r
}

// A Judgement is what a reviewer says.
type Judgement struct {
	Verdict      drift.Verdict
	Note, Ticket string
	// Reviewer is used only without sign-in.
	Reviewer string
}
