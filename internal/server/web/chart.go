package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
)

const (
	// thinnest keeps a window of seconds in sight on an axis of months, as a
	// percentage of the axis.
	thinnest = 0.6
	maxTicks = 8
	maxSpots = 12
)

// A chart lays spans on one axis. It measures in percentages, so that it fits
// any width while its text and patterns keep their size.
type chart struct {
	axis    drift.Span
	now     time.Time
	Caption string
	Ticks   []tick

	// Spots are the newest blind spots, which have a lane each. Earlier ones share a lane.
	Spots, Earlier []coverage.BlindSpot
	// MoreSpots are off the axis.
	MoreSpots   int
	CoverageURL string
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.3f%%", float64(p)) }

type tick struct {
	X     percent
	Label string
	// Minor ticks lose their labels on a narrow screen.
	Minor bool
}

// A bar is one lane's drawing, and Description the same in words.
type bar struct {
	Description string
	Ticks       []tick
	Parts       []part
	// Arrow is where an open window stands now, and zero for a closed one.
	Arrow percent
}

type part struct {
	Class    string
	X, Width percent
}

// around returns a span with some room on each side.
func around(s drift.Span) drift.Span {
	room := max(s.Duration()/25, time.Second)
	return drift.Span{From: s.From.Add(-room), Until: s.Until.Add(room)}
}

func newChart(axis drift.Span, now time.Time, spots []coverage.BlindSpot, coverageURL string) chart {
	if axis.Duration() < time.Second {
		axis = around(drift.Span{From: axis.From, Until: axis.From})
	}
	c := chart{axis: axis, now: now, CoverageURL: coverageURL}
	c.Caption = render.Clock(axis.From) + " to " + strings.TrimPrefix(render.Clock(axis.Until),
		axis.From.Format(time.DateOnly+" ")) + " UTC"
	step, layout := stepFor(axis.Duration())
	for t := axis.From.Truncate(step); !t.After(axis.Until); t = t.Add(step) {
		// A label at the very edge would stick out.
		if x := c.at(t); x > 6 && x < 94 {
			text := t.Format(layout)
			if step >= time.Minute && text == "00:00" {
				text = t.Format("2 Jan")
			}
			c.Ticks = append(c.Ticks, tick{x, text, len(c.Ticks)%2 == 1})
		}
	}
	newestFirst := func(a, b coverage.BlindSpot) int {
		return cmp.Or(b.Until.Compare(a.Until), b.From.Compare(a.From))
	}
	for _, spot := range slices.SortedStableFunc(slices.Values(spots), newestFirst) {
		switch {
		case !spot.Overlaps(axis):
			c.MoreSpots++
		case len(c.Spots) < maxSpots:
			c.Spots = append(c.Spots, spot)
		default:
			c.Earlier = append(c.Earlier, spot)
		}
	}
	return c
}

// stepFor returns the finest round step that gives no more than maxTicks.
func stepFor(length time.Duration) (step time.Duration, layout string) {
	const day = 24 * time.Hour
	for _, scale := range []struct {
		unit   time.Duration
		counts []time.Duration
		layout string
	}{
		{time.Second, []time.Duration{1, 2, 5, 10, 15, 30}, time.TimeOnly},
		{time.Minute, []time.Duration{1, 2, 5, 10, 15, 30}, "15:04"},
		{time.Hour, []time.Duration{1, 2, 3, 6, 12}, "15:04"},
		{day, []time.Duration{1, 2, 7, 14, 28}, "2 Jan"},
	} {
		for _, n := range scale.counts {
			if length/maxTicks <= n*scale.unit {
				return n * scale.unit, scale.layout
			}
		}
	}
	return (length/maxTicks + day).Truncate(day), time.DateOnly
}

func (c chart) at(t time.Time) percent {
	return percent(100 * min(max(t.Sub(c.axis.From).Seconds()/c.axis.Duration().Seconds(), 0), 1))
}

func (c chart) part(class string, s drift.Span, least percent) part {
	width := max(c.at(s.Until)-c.at(s.From), least)
	return part{class, min(c.at(s.From), 100-width), width}
}

// Window draws all that a window may have been, and over it what it surely was.
func (c chart) Window(e entry) bar {
	w, longest := e.Window, e.Window.Longest(c.now)
	b := bar{
		Ticks: c.Ticks,
		Description: fmt.Sprintf("Opened between %s and %s",
			render.Clock(w.Start.Earliest), render.Clock(w.Start.Latest)),
	}
	sure := drift.Span{From: w.Start.Latest, Until: longest.Until}
	if w.End != nil {
		sure.Until = w.End.Earliest
		b.Description += fmt.Sprintf(", closed between %s and %s",
			render.Clock(w.End.Earliest), render.Clock(w.End.Latest))
	} else if e.Open {
		b.Arrow = max(c.at(longest.Until), thinnest)
		b.Description += ", still open"
	}
	whole := c.part("unsure", longest, thinnest)
	b.Parts = []part{whole}
	if sure.Duration() <= 0 || !sure.Overlaps(c.axis) || e.Withdrawn {
		return b
	}
	// A bar that was widened to be seen has no room to show its edges.
	if whole.Width == thinnest && 2*sure.Duration() >= longest.Duration() {
		b.Parts = append(b.Parts, part{"sure", whole.X, whole.Width})
	} else {
		b.Parts = append(b.Parts, c.part("sure", sure, 0))
	}
	return b
}

// Blind draws a blind spot.
func (c chart) Blind(spot coverage.BlindSpot) bar {
	return bar{
		Description: fmt.Sprintf("Blind from %s to %s: %s",
			render.Clock(spot.From), render.Clock(spot.Until), spot.Detail),
		Ticks: c.Ticks, Parts: []part{c.part("blind", spot.Span, thinnest)},
	}
}

// EarlierBlind draws the blind spots that share a lane. Those that touch are one part.
func (c chart) EarlierBlind() bar {
	b := bar{Description: render.Count(len(c.Earlier), "earlier blind spot"), Ticks: c.Ticks}
	var parts []part
	for _, spot := range c.Earlier {
		parts = append(parts, c.part("blind", spot.Span, thinnest))
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.X, b.X) })
	for _, p := range parts {
		last := len(b.Parts) - 1
		if last >= 0 && p.X <= b.Parts[last].X+b.Parts[last].Width {
			b.Parts[last].Width = max(b.Parts[last].Width, p.X+p.Width-b.Parts[last].X)
		} else {
			b.Parts = append(b.Parts, p)
		}
	}
	return b
}
