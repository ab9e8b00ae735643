package drift

import "time"

// A ReviewStatus is where an incident stands with its reviewers.
type ReviewStatus struct {
	State ReviewState `json:"state"`
	// Latest is the last verdict under the incident's ID or a former one.
	Latest *Review `json:"latest,omitempty"`
	// Attestation is the last of those. Attested means that it holds: it has not
	// run out, and neither new evidence nor a call for follow-up has come since.
	Attestation *Review `json:"attestation,omitempty"`
	Attested    bool    `json:"attested,omitzero"`
}

// A ReviewState is the verdict that stands, or what stands in its place, or why nothing does.
type ReviewState string

// The states besides the verdicts.
const (
	Unreviewed ReviewState = "unreviewed"
	// Reopened means that the incident was materially revised after its review, or that its acceptance ran out.
	Reopened ReviewState = "reopened"
	// Approved means that a standing approval covers it.
	Approved ReviewState = "approved"
)

// ReviewStates lists them all: those that await a review, the verdicts, and what stands in for one.
func ReviewStates() []ReviewState {
	states := []ReviewState{Unreviewed, Reopened}
	for _, verdict := range Verdicts() {
		states = append(states, ReviewState(verdict))
	}
	return append(states, Approved, ReviewState(Attested), ReviewState(Accepted))
}

// Awaits reports whether an incident in this state awaits a review. So does one that has no state.
func (s ReviewState) Awaits() bool { return s == Unreviewed || s == Reopened || s == "" }

// Status returns where the incident stands at a time, given the reviews under its
// present and former IDs in any order. The SQL view reviewed_revisions must agree.
func (i Incident) Status(reviews []Review, now time.Time) (status ReviewStatus) {
	var verdict, attestation Review
	for _, r := range reviews {
		switch {
		case r.Verdict.IsAttestation() && r.Sequence >= attestation.Sequence:
			attestation, status.Attestation = r, &r
		case !r.Verdict.IsAttestation() && r.Sequence >= verdict.Sequence:
			verdict, status.Latest = r, &r
		}
	}
	digest := ""
	if len(reviews) > 0 {
		digest = i.ReviewDigest()
	}
	judged := status.Latest != nil && verdict.Digest == digest
	// A policy does not overrule a person who objected, even to an earlier revision.
	disputed := status.Latest != nil && !verdict.Verdict.Clears()
	followUp := verdict.Verdict == NeedsFollowUp
	revoked := followUp && verdict.Sequence > attestation.Sequence
	current := status.Attestation != nil && attestation.Digest == digest && !revoked
	expired := current && attestation.Verdict == Accepted && !now.Before(attestation.AcceptedUntil)
	status.Attested = current && !expired

	switch {
	case expired && verdict.Time.Before(attestation.AcceptedUntil):
		status.State = Reopened
	case status.Attested && (!judged || followUp):
		status.State = ReviewState(attestation.Verdict)
	case judged:
		status.State = ReviewState(verdict.Verdict)
	case i.Approved(now) && !disputed:
		status.State = Approved
	case len(reviews) == 0:
		status.State = Unreviewed
	default:
		status.State = Reopened
	}
	return status
}
