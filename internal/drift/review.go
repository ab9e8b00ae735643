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

// A ReviewStatus is where an incident stands with its reviewers.
type ReviewStatus struct {
	State ReviewState `json:"state"`
	// Latest is the last review under the incident's ID or a former one.
	Latest *Review `json:"latest,omitempty"`
}

// A ReviewState is the verdict that stands, or why none does.
type ReviewState string

// The states besides the verdicts.
const (
	Unreviewed ReviewState = "unreviewed"
	// Reopened means that the incident was materially revised after its review.
	Reopened ReviewState = "reopened"
)
