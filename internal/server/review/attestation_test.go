package review_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func (r *rig) testAttestation(t *testing.T, service *review.Service) {
	const actor, reviewer = "oncall@example.com", "reviewer@example.com"
	in, closed := incident("attested", drift.Actor{Name: actor}), r.incident(t, "closed")
	in.Outcome, in.Window.End, in.Changes[0].Time = drift.Unenforced, nil, pipelinetest.At(time.Minute)
	r.revise(t, in)
	submit := func(name, id string, j review.Judgement) error {
		_, err := service.Submit(as(t, name), j, j.On(r.read(t, id)))
		return err
	}
	ended := func(at time.Time) review.Judgement {
		return review.Judgement{Verdict: drift.Attested, Ended: at, Note: "Checked in the console", Ticket: "infra#12"}
	}
	past, future := pipelinetest.At(time.Hour), time.Now().Add(time.Hour)
	for saying, j := range map[string]review.Judgement{
		"say when":               ended(time.Time{}),
		"still to come":          ended(future),
		"before its last change": ended(pipelinetest.At(time.Second)),
		"give the reason":        {Verdict: drift.Attested, Ended: past, Note: " "},
		"say until when":         {Verdict: drift.Accepted, Note: "known"},
		"run out already":        {Verdict: drift.Accepted, AcceptedUntil: past, Note: "known"},
		"only with attested":     {Verdict: drift.Authorized, Ended: past},
		"only with accepted":     {Verdict: drift.Attested, Ended: past, AcceptedUntil: future, Note: "both"},
	} {
		refused(t, submit(reviewer, in.ID, j), review.ErrInvalid, saying)
	}
	refused(t, submit(reviewer, closed.ID, ended(past)), review.ErrInvalid, "not open")
	refused(t, submit(actor, in.ID, ended(past)), review.ErrOwnChange, "your call")

	expect.OK(t, submit(actor, in.ID, finds(drift.Unauthorized)))
	unseen := ended(past).On(r.read(t, in.ID))
	first, err := service.Submit(as(t, reviewer), ended(past), unseen)
	expect.OK(t, err)
	again, err := service.Submit(as(t, reviewer), ended(past), unseen)
	expect.OK(t, err)
	expect.Equal(t, "a repeat", first, again)
	_, err = service.Submit(as(t, reviewer), ended(past.Add(time.Hour)), unseen)
	refused(t, err, review.ErrConflict, "attested")

	got := r.read(t, in.ID)
	expect.Equal(t, "status", drift.ReviewStatus{
		State: "unauthorized", Latest: got.Review.Latest, Attestation: &first[0], Attested: true,
	}, got.Review)
	expect.Equal(t, "the end", past, first[0].Ended)
	expect.Equal(t, "the window", in.Window, got.Window)
	refused(t, submit(actor, in.ID, finds(drift.NeedsFollowUp)), review.ErrDisplaces, "your change")

	in.Changes = append(in.Changes, drift.Change{EventID: "later", Time: past.Add(time.Hour)})
	r.revise(t, in)
	expect.Equal(t, "attested after another change", false, r.read(t, in.ID).Review.Attested)
}
