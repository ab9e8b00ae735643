package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// So many unexplained updates in a row are a loop.
	loopLength = 3
	// So many are needed where they are further apart than the stated interval, since
	// drift that comes by a schedule would look the same.
	slowLoopLength = 5
	// slowRhythm is the time between updates from which that goes for any provider.
	slowRhythm = 2 * time.Hour
	// eventDelay is how long Kubernetes holds back the Events of a busy provider.
	eventDelay = 5 * time.Minute
)

// loops tells a provider that keeps updating the resource from drift.
//
// Rule "update loop": unexplained updates in a row are one finding, and no incident.
type loops struct {
	Loop *drift.Loop
	// RhythmSeconds is the time between the updates of a loop that the interval does not account for.
	RhythmSeconds float64

	res      *resource
	episodes *episodes
}

// maxGap returns how far apart updates may be and still be in a row.
func (l *loops) maxGap() time.Duration {
	poll := l.res.timing.Stated
	if poll == 0 {
		poll = l.res.profile.ShortestPoll
	}
	const jitter = 1.25 // a tenth either way
	return max(l.res.timing.GapOf(poll), provider.Seconds(l.RhythmSeconds*jitter))
}

// longestRhythm returns the longest time between the evenly spaced updates of a loop.
func longestRhythm(timing provider.Timing) time.Duration {
	if timing.Stated > 0 {
		return 4 * time.Hour
	}
	return 26 * time.Hour // a daily poll, with its jitter
}

// unexplained returns the episodes that nothing but a dated update speaks for.
func (l *loops) unexplained() []*episode.Episode {
	return l.episodes.Where(func(ep *episode.Episode) bool { return ep.OnlyUpdate() && !ep.Undated })
}

// expire looks for a loop once no status can explain the last update any more.
func (l *loops) expire(now time.Time) {
	updates := l.unexplained()
	if len(updates) > 0 && now.After(updates[len(updates)-1].RevertAttempt.Add(l.res.timing.ClockSkew)) {
		l.find()
	}
}

// find turns a run of unexplained updates from episodes into a loop.
func (l *loops) find() {
	updates := l.unexplained()
	if len(updates) == 0 {
		return
	}
	times := make([]time.Time, len(updates))
	for i, ep := range updates {
		times[i] = ep.Start.Latest
	}
	l.findRhythm(times)
	first, last := len(times)-1, times[len(times)-1]
	for first > 0 && times[first].Sub(times[first-1]) <= l.maxGap() {
		first--
	}
	run := updates[first:]
	leadsIntoLoop := l.Loop != nil && l.Loop.First.Sub(last).Abs() <= l.maxGap()
	if len(run) >= loopLength || leadsIntoLoop {
		l.episodes.Drop(run...)
		l.add(times[first], last, len(run))
	}
}

// findRhythm tells a loop that is slower than the stated interval, or of a provider
// that has none, by its even spacing.
func (l *loops) findRhythm(updates []time.Time) {
	find := func(length int, limit time.Duration) {
		if len(updates) < length {
			return
		}
		if _, longest, even := spacing(updates[len(updates)-length:], limit); even && longest > l.maxGap() {
			l.RhythmSeconds = longest.Seconds()
		}
	}
	if l.res.timing.Stated == 0 {
		find(loopLength, slowRhythm)
	}
	find(slowLoopLength, longestRhythm(l.res.timing))
}

// spacing returns the shortest and longest time between updates, and whether they
// differ by no more than a provider's jitter and stay within a limit.
func spacing(times []time.Time, limit time.Duration) (shortest, longest time.Duration, even bool) {
	var gaps []time.Duration
	for i, t := range times[1:] {
		gaps = append(gaps, t.Sub(times[i]))
	}
	shortest, longest = slices.Min(gaps), slices.Max(gaps)
	return shortest, longest, longest <= min(shortest+shortest/4, limit)
}

// horizon returns the time from which updates may yet turn out to be a loop.
func (l *loops) horizon(now time.Time) time.Time {
	horizon, updates := now, l.unexplained()
	for _, ep := range slices.Backward(updates[max(len(updates)-slowLoopLength, 0):]) {
		if horizon.Sub(ep.Start.Latest) > longestRhythm(l.res.timing) {
			break
		}
		horizon = ep.Start.Latest
	}
	return horizon.Add(-time.Millisecond - l.res.timing.MaxPass)
}

// add counts updates toward the loop.
func (l *loops) add(first, last time.Time, updates int) {
	if l.Loop == nil {
		l.Loop = &drift.Loop{First: first}
	}
	l.Loop.First, l.Loop.Last = drift.Earlier(l.Loop.First, first), drift.Later(l.Loop.Last, last)
	l.Loop.Updates += updates
	l.Loop.GapSeconds = int64(l.maxGap().Seconds())
}

// keepAlive takes in an update that has another cause, and so does not count.
func (l *loops) keepAlive(at time.Time) { l.Loop.Last = at }

// continuedBy reports whether some updates, the last at a time, follow on the loop.
func (l *loops) continuedBy(updates int, at time.Time) bool {
	return l.Loop != nil && at.Sub(l.Loop.Last)/time.Duration(updates) <= l.maxGap()
}

// mayBeRunning reports whether the loop may go on at a time, with its Events held back.
func (l *loops) mayBeRunning(at time.Time) bool {
	return l.Loop != nil && at.Sub(l.Loop.Last) <= l.maxGap()+eventDelay
}

func (l *loops) finding(resource drift.Resource) *drift.Loop {
	if l.Loop != nil {
		l.Loop.Resource = resource
	}
	return l.Loop
}
