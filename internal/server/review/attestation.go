package review

import (
	"fmt"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// clockLead is how far a reviewer's "now" may be ahead of the reporter's.
const clockLead = time.Minute

// checkAttestation checks what an attestation must have, and a verdict must not.
func (j Judgement) checkAttestation(now time.Time) error {
	ends, accepts := j.Verdict == drift.Attested, j.Verdict == drift.Accepted
	var fault string
	switch {
	case ends && j.Ended.IsZero():
		fault = "say when the window ended"
	case accepts && j.AcceptedUntil.IsZero():
		fault = "say until when the window is accepted"
	case !ends && !j.Ended.IsZero():
		fault = "an end goes only with attested, which is recorded apart from a verdict"
	case !accepts && !j.AcceptedUntil.IsZero():
		fault = "a time to accept until goes only with accepted, which is recorded apart from a verdict"
	case j.Ended.After(now.Add(clockLead)):
		fault = "the end, " + utc(j.Ended) + ", is still to come: accept the window until then instead"
	case accepts && !j.AcceptedUntil.After(now):
		fault = "the acceptance would have run out already, at " + utc(j.AcceptedUntil) + ": give a later date"
	case j.Verdict.IsAttestation() && j.Note == "":
		fault = "give the reason in the note, since no evidence shows it"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInvalid, fault)
}

// fitsWindow checks that an attestation does not contradict the evidence.
func (j Judgement) fitsWindow(in drift.Incident) error {
	if !j.Verdict.IsAttestation() {
		return nil
	}
	if in.Window.End != nil || in.Withdrawn {
		return fmt.Errorf("%w: %s is not open, so give it a verdict instead", ErrInvalid, in.ID)
	}
	lastChange := in.Window.Start.Earliest
	for _, change := range in.Changes {
		lastChange = drift.Later(lastChange, change.Time)
	}
	if j.Verdict == drift.Attested && j.Ended.Before(lastChange) {
		return fmt.Errorf("%w: %s cannot have ended at %s, before its last change at %s",
			ErrInvalid, in.ID, utc(j.Ended), utc(lastChange))
	}
	return nil
}

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }
