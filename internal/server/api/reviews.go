package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/review"
)

func (s service) reviewRoutes(routes huma.API) {
	get(s, routes, huma.Operation{
		OperationID: "list-reviews", Path: "/incidents/{id}/reviews",
		Summary: "List an incident's reviews, those under its former IDs too, oldest first",
	}, s.reviews)

	refusals := []int{http.StatusForbidden, http.StatusNotFound, http.StatusConflict, http.StatusServiceUnavailable}
	huma.Register(routes, huma.Operation{
		OperationID: "review-incident", Method: http.MethodPost, Path: prefix + "/incidents/{id}/reviews",
		Summary: "Record a verdict on an incident", DefaultStatus: http.StatusCreated, Errors: refusals,
	}, func(ctx context.Context, r *reviewOne) (*answer[reviewList], error) {
		return s.submit(ctx, r.Body.Judgement,
			review.Request{Incident: r.ID, Revision: r.Body.Revision, After: r.Body.After})
	})
	huma.Register(routes, huma.Operation{
		OperationID: "review-incidents", Method: http.MethodPost, Path: prefix + "/reviews",
		Summary: "Record one verdict on up to 500 incidents, all or none", DefaultStatus: http.StatusCreated,
		Errors: refusals,
	}, func(ctx context.Context, r *reviewMany) (*answer[reviewList], error) {
		on := make([]review.Request, len(r.Body.Incidents))
		for i, in := range r.Body.Incidents {
			on[i] = review.Request{Incident: in.ID, Revision: in.Revision, After: in.After}
		}
		if r.DryRun {
			return s.check(ctx, r.Body.Judgement, on)
		}
		return s.submit(ctx, r.Body.Judgement, on...)
	})
}

// A Judgement is what a reviewer says. Package review checks its limits, for the pages too.
type Judgement struct {
	Verdict  drift.Verdict `json:"verdict" enum:"authorized,unauthorized,false_positive,needs_follow_up,attested,accepted" doc:"The last two make it an attestation on an open window, which needs a note and leaves the verdict as it is."`
	Note     string        `json:"note,omitempty" doc:"Up to 4,000 characters."`
	Ticket   string        `json:"ticket,omitempty" doc:"An ID such as OPS-12, or an http or https link."`
	Reviewer string        `json:"reviewer,omitempty" doc:"The name to record if there is no sign-in. Otherwise it is ignored."`

	Ended         time.Time `json:"ended,omitzero" required:"false" doc:"With attested: when the window ended."`
	AcceptedUntil time.Time `json:"acceptedUntil,omitzero" required:"false" doc:"With accepted: until when it may stay open."`
}

// Seen says how an incident stood when the reviewer looked.
type Seen struct {
	Revision int    `json:"revision" minimum:"1" doc:"The revision that was judged."`
	After    uint64 `json:"after,omitempty" doc:"The incident's review.latest.sequence, if it had a verdict. In an attestation, its review.attestation.sequence."`
}

type reviewOne struct {
	ID   string `path:"id" maxLength:"256"`
	Body struct {
		Judgement
		Seen
	}
}

type reviewMany struct {
	DryRun bool `query:"dryRun" doc:"Only check it, and answer with no reviews if it would be recorded."`
	Body   struct {
		Judgement
		Incidents []seenIncident `json:"incidents" nullable:"false"`
	}
}

type seenIncident struct {
	ID string `json:"id"`
	Seen
}

type reviewList struct {
	Reviews []drift.Review `json:"reviews" nullable:"false"`
}

func (s service) reviews(ctx context.Context, r *byID) (reviewList, error) {
	in, err := s.incident(ctx, r)
	if err != nil {
		return reviewList{}, err
	}
	reviews, err := s.Store.Reviews(ctx, in)
	return reviewList{reviews}, err
}

func (s service) submit(ctx context.Context, j Judgement, on ...review.Request) (*answer[reviewList], error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	reviews, err := s.Reviews.Submit(ctx, review.Judgement(j), on...)
	if err != nil {
		return nil, s.problem(ctx, err)
	}
	return &answer[reviewList]{reviewList{reviews}}, nil
}

func (s service) check(ctx context.Context, j Judgement, on []review.Request) (*answer[reviewList], error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	if err := s.Reviews.Check(ctx, review.Judgement(j), on...); err != nil {
		return nil, s.problem(ctx, err)
	}
	return &answer[reviewList]{}, nil
}
