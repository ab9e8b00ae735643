package web

import (
	"fmt"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/text"
)

// A typedAttestation is what the form for an open window held.
type typedAttestation struct {
	review.Judgement
	When    string
	Refused bool
}

func (s pageServer) attest(req pageRequest) (page, error) {
	f, err := req.postedForm()
	if err != nil {
		return page{}, err
	}
	typed := typedAttestation{Judgement: f.Judgement, When: req.PostForm.Get("when"), Refused: true}
	if f.Verdict == drift.Accepted {
		f.AcceptedUntil, err = text.ParseEnd(typed.When, req.now)
	} else {
		f.Verdict = drift.Attested
		f.Ended, err = text.ParseMoment(typed.When, req.now)
	}
	if err != nil {
		s.refuse(&f, fmt.Errorf("%w: %w", review.ErrInvalid, err))
	} else {
		s.submit(req, &f, f.on)
	}
	if f.Refusal == "" {
		return page{redirect: incidentURL(f.on[0].Incident) + backQuery(req.back()) + "#review"}, nil
	}
	return s.refused(req, f, func(req pageRequest, f form) (page, error) {
		// What was typed goes back into its own form, and not into that for a verdict.
		f.Judgement, f.Attestation = review.Judgement{}, typed
		return s.incidentPage(req, f)
	}), nil
}

// SeenForAttestation is Seen for the form of an open window.
func (e entry) SeenForAttestation() string {
	r := review.Judgement{Verdict: drift.Attested}.On(e.Incident)
	return fmt.Sprintf(seenFormat, r.Revision, r.After, r.Incident)
}

// Attestation gives the last one in words, if the window is open.
func (e entry) Attestation() string {
	if !e.Open {
		return ""
	}
	return render.Attestation(e.Review)
}
