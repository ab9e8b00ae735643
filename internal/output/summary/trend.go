package summary

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// trendLength is how many periods a trend has.
const trendLength = 6

// A Trend is a period after those that came before it, the earliest first.
type Trend []Point

// A Point is one period of a trend. Less exposure means little where less was watched.
type Point struct {
	drift.Span
	Incidents      int     `json:"incidents"`
	ExposedSeconds float64 `json:"exposedSeconds"`
	// UnwatchedSeconds is the part of ElapsedSeconds that lies in at least one blind spot.
	ElapsedSeconds   float64 `json:"elapsedSeconds"`
	UnwatchedSeconds float64 `json:"unwatchedSeconds"`
	NoRecord         bool    `json:"noRecord,omitzero" doc:"The period precedes the record, or has expired."`
	Unfinished       bool    `json:"unfinished,omitzero" doc:"The period has not ended."`
}

// NewTrend returns the periods to compare one with, not yet counted. Whole calendar months
// are compared with as many months, and any other period with those of its length. One that
// has no start is shown by its last calendar months.
func NewTrend(period drift.Span, now time.Time) Trend {
	from, until := period.From.UTC(), cmp.Or(period.Until, now).UTC()
	months := 12*(until.Year()-from.Year()) + int(until.Month()-from.Month())
	switch {
	case from.IsZero():
		until = drift.Earlier(until, now.UTC())
		from, months = monthOf(until.Add(-time.Millisecond)), 1
	case !from.Equal(monthOf(from)) || !until.Equal(monthOf(until)):
		months = 0
	}
	if !from.Before(until) {
		return nil
	}
	length := until.Sub(from)
	trend := Trend{{Span: drift.Span{From: from, Until: until}, Unfinished: until.After(now)}}
	if period.From.IsZero() && until.Equal(now) {
		trend[0].Until, trend[0].Unfinished = from.AddDate(0, 1, 0), true
	}
	for len(trend) < trendLength && from.Year() >= 2000 { // no evidence is older
		until, from = from, from.Add(-length)
		if months > 0 {
			from = until.AddDate(0, -months, 0)
		}
		trend = append(trend, Point{Span: drift.Span{From: from, Until: until}})
	}
	slices.Reverse(trend)
	return trend
}

func monthOf(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC) }

// Span returns the time of all its periods.
func (t Trend) Span() drift.Span {
	if len(t) == 0 {
		return drift.Span{}
	}
	return drift.Span{From: t[0].From, Until: t[len(t)-1].Until}
}

// SetCoverage surveys each period by itself, so that the trend says of it what its own report does.
func (t Trend) SetCoverage(survey func(drift.Span) coverage.Report) {
	for i, p := range t {
		watched := survey(p.Span).Summary()
		t[i].ElapsedSeconds, t[i].UnwatchedSeconds = watched.Period.Duration().Seconds(), watched.UnwatchedSeconds
		t[i].NoRecord = watched.NothingWatched || !watched.RecordBegins.Before(p.Until)
	}
}

// A TrendCounter fills in a trend from incidents, without holding on to them.
type TrendCounter struct {
	trend   Trend
	exposed []exposure
	now     time.Time
}

// NewTrendCounter returns a counter for which open windows last until now.
func NewTrendCounter(period drift.Span, now time.Time) *TrendCounter {
	c := &TrendCounter{trend: NewTrend(period, now), now: now}
	for range c.trend {
		c.exposed = append(c.exposed, exposure{})
	}
	return c
}

// Add counts an incident in each period that its window may overlap.
func (c *TrendCounter) Add(in drift.Incident) {
	for i, p := range c.trend {
		if in.Stands() && in.Window.Longest(c.now).Overlaps(p.Span) {
			c.trend[i].Incidents++
			c.exposed[i].add(in, p.Span, c.now)
		}
	}
}

// Trend returns what has been counted.
func (c *TrendCounter) Trend() Trend {
	for i := range c.trend {
		c.trend[i].ExposedSeconds = c.exposed[i].seconds()
	}
	return c.trend
}

// PeriodName names a period briefly: Q4 2026, Dec 2026, 2026, or by its first and last day.
func PeriodName(period drift.Span) string {
	from, until := period.From.UTC(), period.Until.UTC()
	lasts := func(months int) bool {
		return from.Equal(monthOf(from)) && int(from.Month()-1)%months == 0 && until.Equal(from.AddDate(0, months, 0))
	}
	const day = 24 * time.Hour
	wholeDays := from.Equal(from.Truncate(day)) && until.Equal(until.Truncate(day))
	switch {
	case lasts(12):
		return from.Format("2006")
	case lasts(3):
		return fmt.Sprintf("Q%d %d", (from.Month()+2)/3, from.Year())
	case lasts(1):
		return from.Format("Jan 2006")
	case wholeDays && period.Duration() == day:
		return from.Format(time.DateOnly)
	case wholeDays:
		return from.Format(time.DateOnly) + " to " + until.Add(-day).Format(time.DateOnly)
	}
	const minute = "2006-01-02 15:04"
	return from.Format(minute) + " to " + until.Format(minute)
}
