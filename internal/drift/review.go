package drift

import "time"

// A Review is someone's judgement of one revision of an incident. It is never
// changed: a later one takes its place.
type Review struct {
	// Sequence orders all reviews of an installation, from 1 up.
	Sequence     uint64    `json:"sequence"`
	Time         time.Time `json:"time"`
	Incident     string    `json:"incident"`
	ControlPlane string    `json:"controlPlane"`
	Revision     int       `json:"revision"`
	// Digest is the ReviewDigest of the reviewed revision. An incident whose digest has
	// changed since is due for another review.
	Digest   string  `json:"substance"`
	Verdict  Verdict `json:"verdict"`
	Note     string  `json:"note,omitempty"`
	Ticket   string  `json:"ticket,omitempty"`
	Reviewer string  `json:"reviewer"`
	// Authenticated means that the reviewer's name comes from a sign-in.
	Authenticated bool `json:"authenticated"`
	// Ended is when an Attested window ended, by the reviewer's word. An Accepted one
	// may stay open until AcceptedUntil.
	Ended         time.Time `json:"ended,omitzero"`
	AcceptedUntil time.Time `json:"acceptedUntil,omitzero"`
}

// A Verdict is what a review found.
type Verdict string

// The verdicts.
const (
	Authorized    Verdict = "authorized"
	Unauthorized  Verdict = "unauthorized"
	FalsePositive Verdict = "false_positive"
	NeedsFollowUp Verdict = "needs_follow_up"
)

// Verdicts lists them all.
func Verdicts() []Verdict { return []Verdict{Authorized, Unauthorized, FalsePositive, NeedsFollowUp} }

// What an attestation has in place of a verdict. It is a reviewer's word on an open
// window, and changes neither the window nor the verdict.
const (
	Attested Verdict = "attested"
	Accepted Verdict = "accepted"
)

// IsAttestation reports whether a review with this verdict is an attestation.
func (v Verdict) IsAttestation() bool { return v == Attested || v == Accepted }

// Clears reports whether the verdict says that nobody need act.
func (v Verdict) Clears() bool { return v == Authorized || v == FalsePositive || v.IsAttestation() }
