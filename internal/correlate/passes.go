package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// maxPasses is enough to look back past the pass that found a drift, and past those
// whose Events came late.
const maxPasses = 4

// passes are the last times at which the provider is proved to have read the
// resource and enforced its spec, oldest first. Where the poll interval is not
// known, they are all that bounds a start.
type passes []time.Time

// with adds a sign of the provider. Those within one pass count once.
func (p passes) with(at time.Time) passes {
	if len(p) > 0 && !at.After(p[len(p)-1].Add(longestPass)) {
		return p
	}
	return append(slices.Clip(p[max(len(p)+1-maxPasses, 0):]), at)
}

// before returns the earliest start of the last pass that was over by a time, or zero.
func (p passes) before(at time.Time) time.Time {
	for _, pass := range slices.Backward(p) {
		if pass.Add(longestPass).Before(at) {
			return pass.Add(-longestPass)
		}
	}
	return time.Time{}
}

// notePass takes a status that has changed as proof of a pass.
func (f *fold) notePass(was drift.Observation, first bool, since time.Time) {
	switch o := f.Last; {
	case !f.Halted.IsZero() || !o.Ready.True():
	case first:
		f.Passes = f.Passes.with(drift.Earlier(o.Ready.Since, since))
	case o.AtProvider != was.AtProvider || !was.Ready.True():
		f.Passes = f.Passes.with(since)
	}
}
