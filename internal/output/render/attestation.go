package render

import "github.com/driftwindow/driftwindow/internal/drift"

// Claim gives what an attestation says of its window. It is empty for a verdict.
func Claim(r drift.Review) string {
	switch r.Verdict {
	case drift.Attested:
		return "ended at " + Clock(r.Ended)
	case drift.Accepted:
		return "accepted until " + Clock(r.AcceptedUntil)
	default:
		return ""
	}
}

// Attestation gives an incident's last attestation as its reviewer's word, or else nothing.
func Attestation(status drift.ReviewStatus) string {
	r := status.Attestation
	if r == nil {
		return ""
	}
	words := Claim(*r) + ", by the word of " + r.Reviewer
	if !r.Authenticated {
		words += " (unauthenticated)"
	}
	if !status.Attested {
		words += ", which no longer holds"
	}
	return words
}
