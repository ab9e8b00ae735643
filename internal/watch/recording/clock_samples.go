package recording

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A sample compares the time of a recording's line with the API server's stamp
// of the write that it shows. The line is later by the offset of the recorder's
// clock, by what the stamp has lost in being cut to the second, and by any delay.
type sample struct {
	line  int // among those that are held
	stamp time.Time
	lead  time.Duration
	// added means that the object looks new, but may have been listed long after its creation.
	added bool
}

// A segment is a series of samples that fit one offset.
type segment struct {
	first, last sample
	// low and high are the least and the greatest lead. The least is nearest to the offset.
	low, high time.Duration
	updated   bool // not all its samples are of added objects
}

// A precision is how finely a recording gives its times.
type precision struct {
	stamps time.Duration
	lines  time.Duration // zero if they have fractions of a second
}

// stampResolution is a second, unless the stamps lie on a coarser grid, as in a
// recording whose time was scaled. Regular polls lie on a grid too, but their
// leads do not scatter.
func stampResolution(samples []sample) time.Duration {
	// Listed objects scatter too, so added ones count only where there are no others.
	if slices.ContainsFunc(samples, func(s sample) bool { return !s.added }) {
		samples = slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.added })
	}
	var grid time.Duration
	pairs, scattered := 0, 0
	for i := 1; i < len(samples); i++ {
		a, b := samples[i-1], samples[i]
		if a.stamp.Equal(b.stamp) {
			continue
		}
		for rest := b.stamp.Sub(a.stamp).Abs(); rest != 0; {
			grid, rest = rest, grid%rest
		}
		pairs++
		if (b.lead - a.lead).Abs() > 3*time.Second/2 {
			scattered++
		}
	}
	if scattered < 2 || 3*scattered < pairs {
		return time.Second
	}
	return max(grid, time.Second)
}

// spread is how much the leads of one offset may differ.
func (p precision) spread() time.Duration { return 3 * p.stamps / 2 }

// fix returns the correction for the lines of a segment.
func (p precision) fix(s segment) correction {
	if s.low >= -max(p.stamps/2, p.lines) && s.low <= 2*p.stamps {
		return correction{}
	}
	// Leads that fill a whole second pin the offset down. More than that is drift
	// or delay, of which the samples may show only a part.
	const delay = 50 * time.Millisecond
	unfilled := p.stamps - (s.high - s.low)
	return correction{-s.low, max(unfilled, -2*unfilled) + p.lines + delay}
}

func (p precision) fits(s segment, lead time.Duration) bool {
	return lead >= s.high-p.spread() && lead <= s.low+p.spread()
}

// lasts tells an offset from a burst of delayed or listed objects, which all
// arrive at once, however far apart they were written.
func (p precision) lasts(s segment) bool {
	plausible := s.updated || s.low.Abs() <= drift.MaxClockOffset
	return plausible && s.last.stamp.Sub(s.first.stamp).Abs() >= 5*p.stamps
}

// segments groups samples by their offset, and drops those that are only late.
// A short segment counts at the recording's start and end, where nothing can
// confirm it. before is the last segment of the lines that came earlier, if any.
func (p precision) segments(samples []sample, before *segment, ends bool) []segment {
	var all []segment
	for _, s := range samples {
		next := segment{s, s, s.lead, s.lead, !s.added}
		if n := len(all) - 1; n >= 0 && p.fits(all[n], s.lead) {
			all[n] = all[n].join(next)
		} else {
			all = append(all, next)
		}
	}
	var kept []segment
	if before != nil {
		kept = append(kept, *before)
	}
	for i, s := range all {
		n := len(kept) - 1
		atEdge := before == nil && i == 0 || ends && i == len(all)-1
		switch {
		case n >= 0 && p.continues(kept[n], s):
			kept[n] = kept[n].join(s)
		case p.lasts(s), atEdge && s.updated && s.low.Abs() <= drift.MaxClockOffset:
			kept = append(kept, s)
		}
	}
	if len(kept) > 0 || len(all) == 0 {
		return kept
	}
	// No delay makes a line earlier than its write.
	lowest := slices.MinFunc(all, func(a, b segment) int { return cmp.Compare(a.low, b.low) })
	if lowest.low.Abs() <= drift.MaxClockOffset && (lowest.updated || lowest.low < 0) {
		return []segment{lowest}
	}
	return nil
}

func (p precision) continues(s, next segment) bool {
	bothAgree := p.fix(s) == correction{} && p.fix(next) == correction{}
	return bothAgree || p.fits(s, next.low) && p.fits(s, next.high)
}

func (s segment) join(next segment) segment {
	return segment{s.first, next.last, min(s.low, next.low), max(s.high, next.high), s.updated || next.updated}
}
