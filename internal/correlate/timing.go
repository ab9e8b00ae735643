package correlate

import (
	"cmp"
	"time"
)

const (
	// longestPass is crossplane-runtime's deadline for one reconcile.
	longestPass = time.Minute
	// shortestPoll is the shortest interval that any known provider has by default.
	shortestPoll = time.Minute
	// longestWait stands in for an interval that is not known, in waiting for the
	// provider. No start is ever bounded by it.
	longestWait = time.Hour
)

// A pace holds the tolerances that follow from the poll interval.
type pace struct {
	// stated is the interval that a flag, the cluster or the resource gives, or zero.
	stated time.Duration
	// trusted means that there is one, and the provider was not seen to be slower.
	// Only then may a start be bounded by it.
	trusted bool

	// poll is the interval by which a revert is waited for.
	poll time.Duration
	// reach is the longest time between two polls.
	reach time.Duration
	// reconcile is the longest time that one pass of the provider takes.
	reconcile time.Duration
	// slack is how far apart two sources may date one moment.
	slack time.Duration
}

func withJitter(poll time.Duration) time.Duration { return poll + poll/10 }

// seconds keeps an absurd number from overflowing.
func seconds(n float64) time.Duration {
	const tenYears = 10 * 365 * 24 * 3600
	return time.Duration(min(max(n, 0), tenYears) * float64(time.Second)).Truncate(time.Millisecond)
}

// paceAt returns the tolerances at a time, for the last observation.
func (f *fold) paceAt(t time.Time) pace {
	own := seconds(f.Last.PollSeconds)
	provider := cmp.Or(f.plane.PollInterval, f.Settings.pollAt(f.group, t))
	var p pace
	if provider > 0 {
		p = statedPace(provider, own, f.inferred(delays, f.group).longestNear(t))
	} else {
		p = unknownPace(own, f.inferred(delays, f.config).usualDelay)
	}
	p.slack += time.Duration(f.Last.ClockErrorMillis) * time.Millisecond
	p.reconcile = max(p.reconcile, p.slack)
	return p
}

// statedPace goes by the provider's interval, or the resource's own, unless the
// provider was seen to take longer.
func statedPace(provider, own, seen time.Duration) pace {
	slack := min(max(provider/30, time.Second), 30*time.Second).Truncate(time.Millisecond)
	p := pace{
		// Older providers ignore a resource's own interval, so a shorter one proves nothing.
		stated: max(provider, own), poll: cmp.Or(own, provider), trusted: true,
		slack: slack, reconcile: min(provider/2, longestPass).Truncate(time.Millisecond),
	}
	longest := p.stated
	if seen > longest {
		p.poll, longest, p.trusted = seen, seen, false
	}
	p.reach = (withJitter(longest) + slack).Truncate(time.Millisecond)
	return p
}

// unknownPace waits by how long the provider was seen to take. That can only fall
// short of its interval, so twice as much is allowed between polls.
func unknownPace(own, seen time.Duration) pace {
	const slack = 2 * time.Second
	poll := max(min(cmp.Or(seen, longestWait), longestWait), shortestPoll)
	longest := max(min(2*poll, longestWait), own)
	return pace{poll: max(poll, own), reach: withJitter(longest) + slack, reconcile: longestPass, slack: slack}
}

// slowerThanStated reports whether a wait for the provider shows the stated interval to be wrong.
func (p pace) slowerThanStated(wait time.Duration) bool {
	return p.stated > 0 && wait > withJitter(p.stated)+p.reconcile+p.slack
}
