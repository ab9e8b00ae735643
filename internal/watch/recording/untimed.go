package recording

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// maxHeld bounds the bytes of states that wait for a time. Past it, they are
// dated by what has been read so far.
const maxHeld = 64 << 20

// A write is an entry of a recording that has no times.
type write struct {
	version uint64
	// own is the latest time that the object mentions. It was written no earlier,
	// and if dated is set, just then.
	own   time.Time
	dated bool

	event   bool
	watched bool               // a running watch saw it come about
	held    *drift.Observation // it waits for a time
}

// untimedStates places the states that do not say when they were written. A cluster
// numbers all its writes, so each lies between its neighbours that do.
type untimedStates struct {
	writes []write
	held   int // bytes
	own    map[string]time.Time
	Uncertainty
}

// An Uncertainty says what a recording leaves uncertain.
type Uncertainty struct {
	// Placed states lie between two times, which are at most Widest apart.
	Placed int
	Widest time.Duration
	// Unbounded states have nothing dated after them.
	Unbounded int
	// NoEvents means that it has states and no Event of any reason.
	NoEvents bool
	Clocks   ClockCorrections
}

// Warnings returns what a reader of the incidents should know, if anything.
func (d Uncertainty) Warnings() []string {
	var lines []string
	if d.Placed > 0 {
		lines = append(
			lines,
			fmt.Sprintf("states in the recording that have no time: %d; their neighbours date them to within %s, "+
				"and bounds are that much wider",
				d.Placed, d.Widest.Round(time.Second)))
	}
	if d.Unbounded > 0 {
		lines = append(
			lines,
			fmt.Sprintf("states in the recording that nothing dates: %d; they may be far later than shown, "+
				"so their incidents may be misdated or left open", d.Unbounded))
	}
	if lines != nil {
		lines = append(lines, "for exact times, add a time to each line while recording; failing that, "+
			"pass kubectl --show-managed-fields and include Events")
	}
	if d.NoEvents {
		lines = append(lines,
			"the recording has no Events, which with some providers are the only sign of a revert; record them too")
	}
	return append(lines, d.Clocks.warnings()...)
}

// moved reports whether a resource mentions a later time than it did before.
func (d *untimedStates) moved(uid string, own time.Time) bool {
	before, known := d.own[uid]
	if d.own == nil {
		d.own = map[string]time.Time{}
	}
	d.own[uid] = own
	return known && own.After(before)
}

func (d *untimedStates) full() bool { return d.held > maxHeld }

func (d *untimedStates) add(w write) {
	if n := len(d.writes); w.version == 0 && n > 0 {
		w.version = d.writes[n-1].version // the order of the file is all there is
	}
	d.writes, d.held = append(d.writes, w), d.held+64
	if o := w.held; o != nil {
		d.held += 1<<10 + len(o.ForProvider) + len(o.InitProvider) + len(o.AtProvider)
	}
}

// assignTimes yields the states with the latest time at which each can have been
// written, and notes the earliest in those that a watch saw.
func (d *untimedStates) assignTimes() iter.Seq2[write, time.Time] {
	writes := d.writes
	d.writes, d.held = nil, 0
	slices.SortStableFunc(writes, func(a, b write) int { return cmp.Compare(a.version, b.version) })
	if !inTimeOrder(writes) { // Large clusters keep Events in a store of their own, with its own numbers.
		writes = slices.DeleteFunc(writes, func(w write) bool { return w.event })
	}
	return func(yield func(write, time.Time) bool) {
		var earliest time.Time
		next := 0
		for i, w := range writes {
			earliest = drift.Later(earliest, w.own)
			if w.event || w.held == nil && w.dated {
				continue
			}
			for next = max(next, i); next < len(writes) && !writes[next].dated; {
				next++
			}
			latest := earliest
			if next < len(writes) {
				latest = drift.Later(earliest, writes[next].own)
			}
			if w.held != nil {
				d.note(w, earliest.Truncate(time.Second), latest, next < len(writes))
			}
			if !yield(w, latest) {
				return
			}
		}
	}
}

func (d *untimedStates) note(w write, earliest, latest time.Time, bounded bool) {
	if w.watched {
		w.held.After = earliest
	}
	w.held.Undated = !bounded
	switch {
	case w.dated:
	case bounded:
		d.Placed, d.Widest = d.Placed+1, max(d.Widest, latest.Sub(earliest))
	default:
		d.Unbounded++
	}
}

// inTimeOrder reports whether the dated writes come in the order of their times.
func inTimeOrder(writes []write) bool {
	var reached time.Time
	for _, w := range writes {
		if w.dated && reached.Sub(w.own) > kube.LateEvent {
			return false
		}
		reached = drift.Later(reached, w.own)
	}
	return true
}
