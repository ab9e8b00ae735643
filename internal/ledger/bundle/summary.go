package bundle

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/output/export"
	"github.com/driftwindow/driftwindow/internal/output/summary"
)

// scanRevisions shows every revision to the contents, and counts the trend from the last
// of each incident. Of the earlier periods the bundle discloses only those totals.
func (w *writer) scanRevisions(ctx context.Context) error {
	w.trend = summary.NewTrendCounter(drift.Span{From: w.From, Until: w.To}, w.manifest.Made)
	latest, span := w.contents.Index.Latest(), w.trend.Trend().Span()
	return w.source.Store.Bodies(ctx, ledger.Revision, func(body string) error {
		indexed := w.contents.Index.Of(ledger.Revision, body)
		if indexed != nil && latest[indexed.Subject()] == indexed && indexed.Overlaps(span) {
			in, err := ledger.Decode[drift.Incident](body)
			if err != nil {
				return err
			}
			w.trend.Add(in)
		}
		return w.contents.ScanRevision(body)
	})
}

// summary returns the report's first page.
func (w *writer) summary(
	ctx context.Context, incidents []drift.Incident, managed []coverage.Managed,
) (*export.Summary, error) {
	scope := func(period drift.Span, controlPlane string) (coverage.Report, int, error) {
		count, err := w.source.Store.CountInventory(ctx,
			drift.Filter{From: period.From, To: period.Until, ControlPlane: controlPlane})
		survey := w.manifest.SurveyOf(period, controlPlane, w.rules, w.watch, managed, w.contents.Index.Horizon)
		return survey, count.Resources, err
	}
	period := w.manifest.Elapsed()
	_, resources, err := scope(period, "")
	if err != nil {
		return nil, err
	}
	first := &export.Summary{
		Totals: summary.Count(incidents, period, resources, w.manifest.Made), Trend: w.trend.Trend(),
	}
	first.Trend.SetCoverage(func(span drift.Span) coverage.Report {
		return w.manifest.SurveyOf(span, "", w.rules, w.watch, managed, w.contents.Index.Horizon)
	})
	signed, err := w.contents.SignedPeriods(scope, w.manifest.Made)
	for _, s := range signed {
		first.SignOffs = append(first.SignOffs, s.ListedSignOff)
	}
	return first, err
}
