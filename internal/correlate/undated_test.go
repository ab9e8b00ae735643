package correlate_test

import (
	"testing"
	"time"
)

func TestALateBoundOnAStateDoesNotDoubleItsUpdate(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("30m")
	queue.updated("e", 1)
	tl.at("35m")
	for _, seconds := range []int{5, 60} {
		queue.Listed, queue.After = true, origin().Add(30*time.Minute)
		queue.shows("visibilityTimeoutSeconds", seconds)
	}
	tl.at("2h").want("Queue visibilityTimeoutSeconds reverted from 18m40s..35m0s to 30m0s..35m0s by awaited")
}

func TestAStateThatNothingDatesEndsNoWindow(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("5m").setTimeout(oncall(), "5")
	tl.at("6m")
	for _, seconds := range []int{5, 60} {
		queue.Listed, queue.After, queue.Undated = true, tl.now, true
		queue.shows("visibilityTimeoutSeconds", seconds)
	}
	tl.at("12m").setTimeout(controlPlane(), "60")
	tl.at("2h").want("Queue visibilityTimeoutSeconds reverted from 5m0s..5m1s to 12m0s..12m1s by oncall")
}
