// Package summary sums up a period: its totals, and its time exposed beside that of
// earlier periods. The store fills these in by SQL, and Count from incidents at hand.
package summary

import (
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// PeriodTotals are the counts of a period.
type PeriodTotals struct {
	Resources int `json:"resources" doc:"The managed resources of the period."`
	Affected  int `json:"affected" doc:"Those that had one of the incidents."`

	Incidents      int     `json:"incidents"`
	Open           int     `json:"open"`
	Overdue        int     `json:"overdue"`
	Excepted       int     `json:"excepted"`
	AwaitingReview int     `json:"awaitingReview"`
	ExposedSeconds float64 `json:"exposedSeconds"`

	// These leave out what does not occur.
	Severities map[drift.Severity]int    `json:"severities"`
	Reviews    map[drift.ReviewState]int `json:"reviews"`
}

// Includes reports whether an incident stands and may overlap a period, whose zero end is no bound.
func Includes(period drift.Span, in drift.Incident) bool {
	endedBefore := in.Window.End != nil && in.Window.End.Latest.Before(period.From)
	beganAfter := !period.Until.IsZero() && in.Window.Start.Earliest.After(period.Until)
	return in.Stands() && !endedBefore && !beganAfter
}

// Count sums up the incidents of a period that had so many managed resources. Open windows last until now.
func Count(incidents []drift.Incident, period drift.Span, resources int, now time.Time) PeriodTotals {
	t := PeriodTotals{Resources: resources, Severities: map[drift.Severity]int{}, Reviews: map[drift.ReviewState]int{}}
	exposed := exposure{}
	for _, in := range incidents {
		if !in.Stands() {
			continue
		}
		t.add(in, now)
		exposed.add(in, period, now)
	}
	t.Affected, t.ExposedSeconds = len(exposed), exposed.seconds()
	return t
}

func (t *PeriodTotals) add(in drift.Incident, now time.Time) {
	state := in.Review.State
	if state == "" { // as in a replay
		state = drift.Unreviewed
	}
	t.Incidents++
	t.Severities[in.Severity]++
	t.Reviews[state]++
	for count, applies := range map[*int]bool{
		&t.Open: in.Window.End == nil, &t.Overdue: in.Overdue(now), &t.Excepted: in.Excepted(now),
		&t.AwaitingReview: state.Awaits(),
	} {
		if applies {
			*count++
		}
	}
}

// An exposure holds each resource's windows, so that those which overlap count once.
type exposure map[drift.ResourceID]drift.Spans

func (e exposure) add(in drift.Incident, period drift.Span, now time.Time) {
	id, window := in.Resource.ID(), in.Window.Longest(now)
	window.From = drift.Later(window.From, period.From)
	if !period.Until.IsZero() {
		window.Until = drift.Earlier(window.Until, period.Until)
	}
	spans := e[id]
	if in.Severity != drift.SeverityInfo { // which exposed nothing
		spans = spans.With(window)
	}
	e[id] = spans
}

func (e exposure) seconds() float64 {
	var milliseconds int64
	for _, spans := range e {
		milliseconds += spans.Duration().Milliseconds()
	}
	return float64(milliseconds) / 1000
}

// Duration turns seconds into a duration of at most 290 years, which a fleet's sum can exceed.
func Duration(seconds float64) time.Duration {
	return time.Duration(min(seconds, 290*365*24*3600)*1000) * time.Millisecond
}

// A Share is how many incidents have one severity or review state.
type Share struct {
	Name      string
	Incidents int
}

// BySeverity returns the severities that occur, the gravest first.
func (t PeriodTotals) BySeverity() []Share {
	shares := sharesOf(t.Severities, drift.Severities())
	slices.Reverse(shares)
	return shares
}

// ByReview returns the review states that occur.
func (t PeriodTotals) ByReview() []Share { return sharesOf(t.Reviews, drift.ReviewStates()) }

func sharesOf[K ~string](counts map[K]int, order []K) (shares []Share) {
	for _, key := range order {
		if counts[key] > 0 {
			shares = append(shares, Share{strings.ReplaceAll(string(key), "_", " "), counts[key]})
		}
	}
	return shares
}
