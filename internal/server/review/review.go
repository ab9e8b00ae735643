// Package review records verdicts on incidents. NATS gives reviews their one
// order, and ClickHouse holds a copy that can be made again from there.
package review

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/access"
)

// The limits of one submission. Those of text are in characters.
const (
	MaxIncidents = 500
	MaxNote      = 4000
	MaxTicket    = 2000
	MaxReviewer  = 200
	maxID        = 64
)

// The reasons for which a submission is refused. Nothing of it is then
// recorded, and the error's text is fit to show to the reviewer.
var (
	ErrInvalid   = errors.New("the review is not valid")
	ErrNotFound  = errors.New("there is no such incident")
	ErrForbidden = errors.New("you may not review this")
	ErrOwnChange = errors.New("nobody can clear their own change")
	ErrDisplaces = errors.New("nobody can replace another person's verdict on their own change")
	ErrConflict  = errors.New("the incident has changed since you saw it")
)

// The ways in which a sound submission can fail.
var (
	ErrAway    = errors.New("NATS cannot be reached, so nothing was recorded: try again")
	ErrUnsure  = errors.New("NATS did not confirm the review: look at the incident before you submit it again")
	ErrDelayed = errors.New("the review is in NATS, and not yet in ClickHouse: " +
		"look at the incident once that answers, and submit it again only if it is missing")
	ErrLost = errors.New("NATS lost the review before it was stored: submit it again")
)

// Status returns the HTTP status for one of this package's errors, else 0.
func Status(err error) int {
	switch {
	case errors.Is(err, ErrInvalid):
		return http.StatusUnprocessableEntity
	case errors.Is(err, ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, ErrForbidden), errors.Is(err, ErrOwnChange), errors.Is(err, ErrDisplaces):
		return http.StatusForbidden
	case errors.Is(err, ErrConflict):
		return http.StatusConflict
	case errors.Is(err, ErrAway), errors.Is(err, ErrUnsure), errors.Is(err, ErrDelayed), errors.Is(err, ErrLost):
		return http.StatusServiceUnavailable
	}
	return 0
}

// A Request names an incident as the reviewer saw it.
type Request struct {
	Incident string
	Revision int
	// After is the sequence of its latest verdict or, in an attestation, of its latest attestation. It is 0 for none.
	After uint64
}

// On returns the request for a verdict on an incident as it was read.
func On(in drift.Incident) Request { return Judgement{}.On(in) }

// A Judgement is what a reviewer says.
type Judgement struct {
	Verdict      drift.Verdict
	Note, Ticket string
	// Reviewer is used only without sign-in.
	Reviewer string
	// Ended goes with the verdict Attested, and AcceptedUntil with Accepted.
	Ended, AcceptedUntil time.Time
}

// On returns the request for this judgement of an incident as it was read.
func (j Judgement) On(in drift.Incident) Request {
	r := Request{Incident: in.ID, Revision: in.Revision}
	if latest := j.replaces(in); latest != nil {
		r.After = latest.Sequence
	}
	return r
}

// replaces returns the review whose place the judgement would take. Verdicts and attestations stand side by side.
func (j Judgement) replaces(in drift.Incident) *drift.Review {
	if j.Verdict.IsAttestation() {
		return in.Review.Attestation
	}
	return in.Review.Latest
}

// byReviewer is by, for a principal who must be a reviewer.
func (j Judgement) byReviewer(p access.Principal) (Judgement, error) {
	if !p.Reviewer {
		return j, fmt.Errorf("%w: your role is viewer", ErrForbidden)
	}
	return j.by(p)
}

// by returns the judgement as it is recorded for a principal.
func (j Judgement) by(p access.Principal) (Judgement, error) {
	if p.Authenticated {
		j.Reviewer = ""
	}
	// A browser sends a note's line ends as CRLF.
	j.Note = strings.TrimSpace(strings.ReplaceAll(j.Note, "\r\n", "\n"))
	j.Ticket, j.Reviewer = strings.TrimSpace(j.Ticket), strings.TrimSpace(j.Reviewer)
	j.Ended, j.AcceptedUntil = drift.Instant(j.Ended), drift.Instant(j.AcceptedUntil)
	if !slices.Contains(drift.Verdicts(), j.Verdict) && !j.Verdict.IsAttestation() {
		return j, fmt.Errorf("%w: the verdict is none of %v", ErrInvalid, drift.Verdicts())
	}
	if err := j.checkAttestation(time.Now()); err != nil {
		return j, err
	}
	for _, field := range []struct {
		name, text string
		limit      int
	}{{"note", j.Note, MaxNote}, {"ticket", j.Ticket, MaxTicket}, {"reviewer's name", j.Reviewer, MaxReviewer}} {
		switch {
		case !utf8.ValidString(field.text):
			return j, fmt.Errorf("%w: the %s is not UTF-8 text", ErrInvalid, field.name)
		case utf8.RuneCountInString(field.text) > field.limit:
			return j, fmt.Errorf("%w: the %s has more than %d characters", ErrInvalid, field.name, field.limit)
		}
	}
	if strings.ContainsFunc(j.Reviewer, unicode.IsControl) {
		return j, fmt.Errorf("%w: the reviewer's name must be one line of text", ErrInvalid)
	}
	if j.Ticket != "" && !link(j.Ticket) && !ticketID(j.Ticket) {
		return j, fmt.Errorf("%w: the ticket must be an ID such as OPS-12, with no space, "+
			"or an http or https link with no user or password", ErrInvalid)
	}
	j.Reviewer = cmp.Or(j.Reviewer, p.Name, "anonymous")
	return j, nil
}

// ticketID takes OPS-12, CHG0001042 and platform/infra#12. Without a colon or an @ it holds no scheme or password.
func ticketID(text string) bool {
	const longest, marks = 100, "-_.#/!"
	isPart := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(marks, r) }
	return len(text) <= longest && strings.TrimFunc(text, isPart) == "" && !strings.HasPrefix(text, "/")
}

func link(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil &&
		!strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}
