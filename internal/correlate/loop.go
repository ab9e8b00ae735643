package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// So many unexplained updates in a row are a loop.
	loopLength = 3
	// So many are needed where they are further apart than the stated interval, since
	// drift that comes by a schedule would look the same.
	slowLoopLength = 5
	// longestRhythm is the longest time between the updates of a loop, unless a
	// longer interval is stated.
	longestRhythm = 2 * time.Hour
)

// loopGap returns how far apart updates may be and still be one loop, whatever
// their rhythm.
func (f *fold) loopGap() time.Duration {
	if f.stated > 0 {
		return max(withJitter(f.stated)+f.slack, f.rhythmGap())
	}
	return max(withJitter(shortestPoll)+f.slack, f.rhythmGap())
}

// rhythmGap allows for a provider's jitter, which may be a tenth either way.
func (f *fold) rhythmGap() time.Duration { return seconds(f.RhythmSeconds * 1.25) }

// suspects returns the episodes that nothing but a dated update speaks for.
func (f *fold) suspects() []*episode {
	return f.where(func(ep *episode) bool { return ep.suspect() && !ep.Undated })
}

// findLoop turns a run of unexplained updates from incidents into a loop.
func (f *fold) findLoop() {
	suspects := f.suspects()
	if len(suspects) == 0 {
		return
	}
	f.findRhythm(suspects)
	n := len(suspects)
	for n > 1 && suspects[n-1].Start.Latest.Sub(suspects[n-2].Start.Latest) <= f.loopGap() {
		n--
	}
	run := suspects[n-1:]
	first, last := run[0].Start.Latest, run[len(run)-1].Start.Latest
	if len(run) >= loopLength || f.Loop != nil && f.Loop.First.Sub(last).Abs() <= f.loopGap() {
		f.drop(run...)
		f.loop(first, last, len(run))
	}
}

// findRhythm tells a loop that is slower than the stated interval, or of a provider
// that has none, by its even spacing.
func (f *fold) findRhythm(suspects []*episode) {
	length := loopLength
	if f.stated > 0 {
		length = slowLoopLength
	}
	if len(suspects) < length {
		return
	}
	var times []time.Time
	for _, ep := range suspects[len(suspects)-length:] {
		times = append(times, ep.Start.Latest)
	}
	if _, longest, even := spacing(times); even && longest > f.loopGap() {
		f.RhythmSeconds = longest.Seconds()
	}
}

// spacing returns the shortest and longest time between updates, and whether they
// differ by no more than a provider's jitter.
func spacing(times []time.Time) (shortest, longest time.Duration, even bool) {
	var gaps []time.Duration
	for i, t := range times[1:] {
		gaps = append(gaps, t.Sub(times[i]))
	}
	shortest, longest = slices.Min(gaps), slices.Max(gaps)
	return shortest, longest, longest <= min(shortest+shortest/4, longestRhythm)
}

// loopHorizon returns the time from which updates may yet turn out to be a loop.
func (f *fold) loopHorizon(now time.Time) time.Time {
	horizon, suspects := now, f.suspects()
	for _, ep := range slices.Backward(suspects[max(len(suspects)-slowLoopLength, 0):]) {
		if horizon.Sub(ep.Start.Latest) > longestRhythm {
			break
		}
		horizon = ep.Start.Latest
	}
	return horizon.Add(-time.Millisecond - f.reconcile)
}

func (f *fold) loop(first, last time.Time, updates int) {
	if f.Loop == nil {
		f.Loop = &drift.Loop{First: first}
	}
	f.Loop.First, f.Loop.Last = drift.Earlier(f.Loop.First, first), drift.Later(f.Loop.Last, last)
	f.Loop.Updates += updates
	f.Loop.GapSeconds = int64(f.loopGap().Seconds())
}

// looping allows for the Events of a busy provider being held back for five minutes.
func (f *fold) looping(at time.Time) bool {
	return f.Loop != nil && at.Sub(f.Loop.Last) <= f.loopGap()+5*time.Minute
}
