package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/driftwindow/driftwindow/internal/access"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func (s service) coverageRoutes(routes huma.API) {
	get(s, routes, huma.Operation{
		OperationID: "get-coverage", Path: "/coverage",
		Summary: "Say what was watched and what was not, with update loops and unmatched writes",
	}, s.coverage)
}

func (s service) coverage(ctx context.Context, r *Scope) (coverage.Report, error) {
	// Nobody is blind to what has yet to happen.
	until := drift.Instant(time.Now())
	if !r.To.IsZero() {
		until = drift.Earlier(until, r.To)
	}
	return s.Store.VisibleSurvey(ctx, r.ControlPlane, access.From(ctx).ControlPlanes, drift.Span{From: r.From, Until: until})
}
