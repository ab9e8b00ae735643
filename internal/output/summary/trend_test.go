package summary_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/summary"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/text"
)

func span(from, until string) (s drift.Span) {
	s.From, _ = text.ParseTime(from)
	s.Until, _ = text.ParseTime(until)
	return s
}

func TestWhichPeriodsAreCompared(t *testing.T) {
	now := time.Date(2026, 5, 20, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		period drift.Span
		want   string // the last two
	}{
		"quarters differ in length": {span("2026-01-01", "2026-04-01"), "Q4 2025, Q1 2026"},
		"one that has not ended":    {span("2026-04-01", "2026-07-01"), "Q1 2026, Q2 2026 so far"},
		"a fiscal quarter": {
			span("2026-02-01", "2026-05-01"), "2025-11-01 to 2026-01-31, 2026-02-01 to 2026-04-30",
		},
		"a week": {
			span("2026-03-02", "2026-03-09"), "2026-02-23 to 2026-03-01, 2026-03-02 to 2026-03-08",
		},
		"all time is shown by month": {span("", ""), "Apr 2026, May 2026 so far"},
		"as is all before a time":    {span("", "2026-03-01"), "Jan 2026, Feb 2026"},
		"one that has no length":     {span("2026-03-02", "2026-03-02"), ""},
		"one of centuries":           {span("1500-01-01", "2026-01-01"), "1500-01-01 to 2025-12-31"},
	} {
		var names []string
		for _, bar := range summary.NewTrend(c.period, now).Bars() {
			names = append(names, strings.TrimSpace(bar.Name+" "+bar.Caveat))
		}
		expect.Alike(t, name, c.want, strings.Join(names[max(len(names)-2, 0):], ", "))
	}
}

func TestATrendSplitsWindowsAndSaysWhatWasNotWatched(t *testing.T) {
	const day = 24 * 3600
	incident := func(severity drift.Severity, window drift.Span) drift.Incident {
		return drift.Incident{
			Assessment: drift.Assessment{Severity: severity},
			Window:     drift.Window{Start: drift.Edge{Earliest: window.From}, End: &drift.Edge{Latest: window.Until}},
		}
	}
	now := time.Date(2026, 4, 19, 0, 0, 0, 0, time.UTC)
	counter := summary.NewTrendCounter(span("2026-04-01", "2026-05-01"), now)
	counter.Add(incident(drift.SeverityHigh, span("2026-03-31", "2026-04-03")))
	counter.Add(incident(drift.SeverityLow, span("2026-04-02", "2026-04-04")))
	counter.Add(incident(drift.SeverityInfo, span("2026-04-10", "2026-04-12")))
	trend, watched := counter.Trend(), span("2026-03-01", "2026-04-10")
	cluster := drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "prod"}
	evidence := []drift.Evidence{drift.Coverage{Scope: cluster, Span: watched}.Evidence(drift.ChannelWatch)}
	trend.SetCoverage(func(period drift.Span) coverage.Report {
		return coverage.ExpectedCollectors{}.Survey(evidence, nil, coverage.Query{Period: period, Now: now})
	})

	bars := trend.Bars()[3:]
	expect.Alike(t, "seconds", []float64{0, day, 3 * day},
		[]float64{bars[0].ExposedSeconds, bars[1].ExposedSeconds, bars[2].ExposedSeconds})
	expect.Alike(t, "caveats", []string{"no record", "", "50% not watched, so far"},
		[]string{bars[0].Caveat, bars[1].Caveat, bars[2].Caveat})
}
