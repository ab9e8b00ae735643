package review_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func (r *rig) testRepeat(t *testing.T, service *review.Service) {
	reviewer, j := as(t, "reviewer@example.com"), review.Judgement{Verdict: drift.Authorized, Note: "planned\r\n"}
	on, other := review.On(*r.incident(t, "twice")), review.On(*r.incident(t, "once"))
	first, err := service.Submit(reviewer, j, on)
	expect.OK(t, err)
	second, err := service.Submit(reviewer, j, on, other)
	expect.OK(t, err)
	expect.Equal(t, "reviews", []drift.Review{first[0], *r.read(t, "once").Review.Latest}, second)

	_, err = service.Submit(as(t, "second@example.com"), j, on)
	refused(t, err, review.ErrConflict, "judged authorized")
	j.Note = "other words"
	_, err = service.Submit(reviewer, j, on)
	refused(t, err, review.ErrConflict, "judged authorized")
	expect.Equal(t, "the latest review", &first[0], r.read(t, "twice").Review.Latest)
}

func (r *rig) testRefusals(t *testing.T, service *review.Service) {
	const name = "oncall@example.com"
	var incidents []*drift.Incident
	var on []review.Request
	for i := range review.MaxIncidents + 2 {
		in := incident(fmt.Sprint("bulk-", i))
		if i == 1 || i == review.MaxIncidents+1 {
			in = incident(in.ID, drift.Actor{Name: name})
		}
		incidents, on = append(incidents, in), append(on, review.Request{Incident: in.ID, Revision: 1})
	}
	r.revise(t, incidents...)

	recorded, err := service.SubmitAll(as(t, name), finds(drift.Authorized), on...)
	refused(t, err, review.ErrOwnChange, "bulk-1 includes your call PutBucketAcl; ask another reviewer "+
		"(and likewise bulk-501)")
	refusals, _ := errors.AsType[review.Refusals](err)
	expect.Equal(t, "refused and recorded", []int{2, 0}, []int{len(refusals), len(recorded)})
	expect.Equal(t, "state", drift.Unreviewed, r.read(t, "bulk-0").Review.State)

	recorded, err = service.SubmitAll(as(t, "reviewer@example.com"), finds(drift.Authorized), on...)
	expect.OK(t, err)
	expect.Equal(t, "recorded", len(on), len(recorded))
	expect.Equal(t, "state", "authorized", r.read(t, "bulk-501").Review.State)
}

func (r *rig) testDisplacing(t *testing.T, service *review.Service) {
	const actor, reviewer = "oncall@example.com", "reviewer@example.com"
	in := r.incident(t, "displaced", drift.Actor{Name: actor})
	submit := func(name string, verdict drift.Verdict) error {
		_, err := service.Submit(as(t, name), finds(verdict), review.On(r.read(t, in.ID)))
		return err
	}
	expect.OK(t, submit(actor, drift.NeedsFollowUp))
	expect.OK(t, submit(actor, drift.Unauthorized))
	expect.OK(t, submit(reviewer, drift.Unauthorized))
	for _, verdict := range []drift.Verdict{drift.NeedsFollowUp, drift.Unauthorized} {
		refused(t, submit(actor, verdict), review.ErrDisplaces, "displaced is your change")
	}

	in.Outcome = drift.Undone
	r.revise(t, in)
	expect.Equal(t, "state", drift.Reopened, r.read(t, in.ID).Review.State)
	refused(t, submit(actor, drift.NeedsFollowUp), review.ErrDisplaces, "displaced is your change")
	expect.OK(t, submit("second@example.com", drift.NeedsFollowUp))
}
