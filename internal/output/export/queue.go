package export

import (
	"strconv"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// queueCells give how the changes were made, the approval and the last attestation.
func queueCells(in drift.Incident, exception drift.Exception) []cell {
	var attestation drift.Review
	var holds, authenticated string
	if last := in.Review.Attestation; last != nil {
		attestation = *last
		holds, authenticated = strconv.FormatBool(in.Review.Attested), strconv.FormatBool(last.Authenticated)
	}
	return []cell{
		{"roles", list(distinct(in, func(c drift.Change) string { return c.Actor.Role }))},
		{"channels", list(distinct(in, func(c drift.Change) string { return string(c.Actor.Channel) }))},
		{"approved_by", exception.ApprovedBy},
		{"attestation", string(attestation.Verdict)}, {"attestation_holds", holds},
		{"attested_end", stamp(attestation.Ended)}, {"accepted_until", stamp(attestation.AcceptedUntil)},
		{"attested_by", attestation.Reviewer}, {"attester_authenticated", authenticated},
		{"attestation_time", stamp(attestation.Time)},
		{"attestation_note", attestation.Note}, {"attestation_ticket", attestation.Ticket},
	}
}
