package api

import (
	"context"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/output/export"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/output/summary"
)

type trend struct {
	Periods summary.Trend `json:"periods" nullable:"false" doc:"The earliest first."`
}

func (s service) trendRoutes(routes huma.API) {
	get(s, routes, huma.Operation{
		OperationID: "get-trend", Path: "/trend",
		Summary: "Compare a period's time exposed with that of the five before it",
	}, func(ctx context.Context, r *Selection) (trend, error) {
		periods, err := s.Store.Trend(ctx, r.filter(ctx))
		return trend{periods}, err
	})
}

// summary reads a report's first page.
func (s service) summary(ctx context.Context, f drift.Filter) (*export.Summary, error) {
	narrows := func(c drift.Criterion) bool { return c.Applies() && (c.Name != "controlPlane" || c.Negated) }
	first := &export.Summary{Filtered: f.Sample > 0 || slices.ContainsFunc(f.Criteria(), narrows)}
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() (err error) { first.Totals, err = s.Store.PeriodTotals(ctx, f); return err })
	reads.Go(func() (err error) { first.Trend, err = s.Store.Trend(ctx, f); return err })
	reads.Go(func() (err error) { first.SignOffs, err = s.Store.ListSignOffs(ctx, f); return err })
	err := reads.Wait()
	first.SignOffs = slices.DeleteFunc(first.SignOffs, func(signed signoff.ListedSignOff) bool {
		return !signoff.Within(signed.Period, f.Period())
	})
	return first, err
}

// sampleInWords says how a report's incidents were drawn, if they are a sample.
func (s service) sampleInWords(ctx context.Context, f drift.Filter) ([]export.Filter, error) {
	if f.Sample == 0 {
		return nil, nil
	}
	size, seed := f.Sample, f.Seed
	f.Sample, f.Seed = 0, ""
	population, err := s.Store.Count(ctx, f)
	return []export.Filter{
		{Name: "Sample", Value: render.Sample(size, population, seed) + ". The chart is of all."},
	}, err
}
