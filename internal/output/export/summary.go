package export

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/output/summary"
)

// A Summary is a report's first page. It is given and not worked out, since the list comes after it and streams.
type Summary struct {
	Totals summary.PeriodTotals
	// Filtered means that the Totals leave out some of the resources' incidents.
	Filtered bool
	Trend    summary.Trend
	// SignOffs are those within the period, the latest first.
	SignOffs []signoff.ListedSignOff
}

// Summarize sums up a period of incidents that are all at hand, those of other periods too.
// The function survey says what was watched in any span.
func Summarize(
	incidents []drift.Incident, period drift.Span, resources int, now time.Time,
	survey func(drift.Span) coverage.Report,
) *Summary {
	counter := summary.NewTrendCounter(period, now)
	var listed []drift.Incident
	for _, in := range incidents {
		counter.Add(in)
		if summary.Includes(period, in) {
			listed = append(listed, in)
		}
	}
	trend := counter.Trend()
	trend.SetCoverage(survey)
	return &Summary{Totals: summary.Count(listed, period, resources, now), Trend: trend}
}
