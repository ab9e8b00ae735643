package recording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// maxOffset is the largest that is taken for a clock's. Beyond it, a date is simply wrong.
	maxOffset = 24 * time.Hour
	// Lines wait until so many samples follow them, or so many bytes.
	enoughSamples = 500
	maxWaiting    = 32 << 20
)

// A correction is added to a time, which may then still be off either way.
type correction struct{ offset, uncertain time.Duration }

// A recorderClock moves the times of a recording's lines to the API server's
// clock. The offset can change anywhere, so each line is corrected by the
// samples around it in the file, and waits for those that follow.
type recorderClock struct {
	waiting []entry
	bytes   int
	samples []sample
	fresh   int                  // samples since lines were last handed on
	stamps  map[string]time.Time // each object's latest, by UID

	precision precision
	fractions bool     // a line's time had a fraction of a second
	current   *segment // that of the last line handed on
	// last is that line's time, as recorded and as corrected.
	last, lastCorrected time.Time
	ClockCorrections
}

// ClockCorrections say how the times of a recording were corrected.
type ClockCorrections struct {
	// Corrected lines were ahead by LeastAhead to MostAhead, and may still be off by Uncertain.
	Corrected                        int
	LeastAhead, MostAhead, Uncertain time.Duration
	// ProviderTimes counts the states and Events whose provider's clock was off.
	ProviderTimes int
}

func (d ClockCorrections) warnings() []string {
	var lines []string
	if d.Corrected > 0 {
		offset := describeOffset(d.LeastAhead)
		if most := describeOffset(d.MostAhead); most != offset {
			offset = "between " + offset + " and " + most
		}
		lines = append(lines, fmt.Sprintf("the recorder's clock was %s, by the API server's; "+
			"%d lines were corrected, to within %s", offset, d.Corrected, d.Uncertain.Round(10*time.Millisecond)))
	}
	if d.ProviderTimes > 0 {
		lines = append(lines, fmt.Sprintf("a provider's clock was off, by the API server's; "+
			"its times were corrected in %d states and Events", d.ProviderTimes))
	}
	return lines
}

func describeOffset(ahead time.Duration) string {
	if ahead < 0 {
		return fmt.Sprint(-ahead.Round(100*time.Millisecond), " behind")
	}
	return fmt.Sprint(ahead.Round(100*time.Millisecond), " ahead")
}

// add takes the next lines, and returns those whose times are now settled.
func (c *recorderClock) add(lines []entry) (settled []entry) {
	for _, e := range lines {
		if e.Time.At.IsZero() && len(c.waiting) == 0 {
			settled = append(settled, e)
			continue
		}
		c.fractions = c.fractions || e.Time.At.Nanosecond() != 0
		c.measure(e)
		c.waiting, c.bytes = append(c.waiting, e), c.bytes+e.size
		if c.fresh >= enoughSamples || c.bytes >= maxWaiting {
			settled = append(settled, c.release(false)...)
		}
	}
	return settled
}

func (c *recorderClock) measure(e entry) {
	o, stamp := e.Object, e.Object.Metadata.LastStamp()
	lead := e.Time.At.Sub(stamp)
	if e.Time.At.IsZero() || stamp.IsZero() {
		return
	}
	if c.stamps == nil {
		c.stamps = map[string]time.Time{}
	}
	before, known := c.stamps[o.Metadata.UID]
	if lead >= -maxOffset {
		c.stamps[o.Metadata.UID] = drift.Later(before, stamp)
	}
	change := watch.EventType(strings.ToUpper(string(e.Type)))
	updated := change == watch.Modified && known && stamp.After(before)
	isNew := o.IsEvent() && !o.Repeated() || o.Metadata.Generation == 1 && len(o.Status) == 0
	added := change == watch.Added && !known && isNew
	if (updated || added) && lead.Abs() <= maxOffset {
		c.samples = append(c.samples, sample{len(c.waiting), stamp, lead, added})
		c.fresh++
	}
}

// release corrects and returns the waiting lines. Unless the recording ends,
// those after the last sample that is sure wait on, since the offset may have changed.
func (c *recorderClock) release(ends bool) []entry {
	c.precision = precision{stamps: max(c.precision.stamps, stampResolution(c.samples))}
	if !c.fractions {
		c.precision.lines = time.Second
	}
	segments := c.precision.segments(c.samples, c.current, ends)
	settled := len(c.waiting)
	if n := len(segments) - 1; n >= 0 {
		if sure := segments[n].last.line + 1; !ends && c.bytes < maxWaiting {
			settled = sure
		}
		c.correct(segments, settled)
		c.current = &segments[n]
		c.current.first.line, c.current.last.line = -1, -1
	} else if !ends && c.bytes < maxWaiting {
		settled = 0
	}

	lines := c.waiting[:settled:settled]
	c.waiting, c.fresh = slices.Clone(c.waiting[settled:]), 0
	for _, e := range lines {
		c.bytes -= e.size
	}
	c.samples = slices.DeleteFunc(c.samples, func(s sample) bool { return s.line < settled })
	for i := range c.samples {
		c.samples[i].line -= settled
	}
	return lines
}

// correct applies the segments to the lines before end.
func (c *recorderClock) correct(segments []segment, end int) {
	line := 0
	applyUntil := func(until int, fix correction) {
		for ; line < until; line++ {
			c.apply(&c.waiting[line], fix)
		}
	}
	for i, s := range segments[:len(segments)-1] {
		old, next := c.precision.fix(s), c.precision.fix(segments[i+1])
		first, last := c.locateStep(s, segments[i+1])
		applyUntil(first, old)
		half := (next.offset - old.offset) / 2
		applyUntil(last, correction{old.offset + half, half.Abs() + max(old.uncertain, next.uncertain)})
	}
	applyUntil(end, c.precision.fix(segments[len(segments)-1]))
}

// locateStep returns the first and the last line before which the offset can have changed.
func (c *recorderClock) locateStep(old, next segment) (first, last int) {
	first, last = old.last.line+1, next.first.line
	// Objects that were written twice in a second, or are new, gave no sample but may fit one side.
	for i := first; i < last; i++ {
		lead := c.waiting[i].Time.At.Sub(c.waiting[i].Object.Metadata.LastStamp())
		if c.precision.fits(old, lead) {
			first = i + 1
		} else if c.precision.fits(next, lead) && next.low < old.low {
			last = i
		}
	}
	var possible []int
	for i := first; i <= last; i++ {
		previous := c.last
		if i > 0 {
			previous = c.waiting[i-1].Time.At
		}
		switch pause := c.waiting[i].Time.At.Sub(previous); {
		case pause < -c.precision.spread():
			return i, i // the clock was set back, or another kind's recording begins
		case pause >= next.low-old.low-c.precision.spread():
			possible = append(possible, i)
		}
	}
	if len(possible) == 0 {
		return first, last
	}
	return possible[0], possible[len(possible)-1]
}

func (c *recorderClock) apply(e *entry, fix correction) {
	recorded := e.Time.At
	if recorded.IsZero() {
		return
	}
	at := recorded.Add(fix.offset)
	// A change of the offset must not put a line before the one that it follows.
	offsetChanged := fix.offset != c.lastCorrected.Sub(c.last)
	if early := c.lastCorrected.Sub(at); offsetChanged && early > 0 && early <= c.precision.spread() {
		at, fix.uncertain = c.lastCorrected, fix.uncertain+early
	}
	c.last, c.lastCorrected = recorded, at
	if fix == (correction{}) {
		return
	}
	e.Time.At, e.clockError = at, fix.uncertain
	c.Corrected++
	if c.Corrected == 1 {
		c.LeastAhead, c.MostAhead = -fix.offset, -fix.offset
	}
	c.LeastAhead, c.MostAhead = min(c.LeastAhead, -fix.offset), max(c.MostAhead, -fix.offset)
	c.Uncertain = max(c.Uncertain, fix.uncertain)
}
