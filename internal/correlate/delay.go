package correlate

import (
	"math/bits"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// delayPeriod is how long a delay speaks for: the period in which it was seen, and
// those before and after. So one outage of a provider does not widen windows for good.
const delayPeriod = 30 * 24 * time.Hour

func periodOf(t time.Time) int64 { return t.Unix() / int64(delayPeriod.Seconds()) }

// An unnoticedChange is the last change to a declared setting, until the provider
// comes upon it. The poll interval is at least as long as that takes. Nothing here
// depends on the delays that are inferred, or they could undo each other.
type unnoticedChange struct {
	Key   catalog.Key   `json:"key"`
	Value catalog.Value `json:"value"`
	Time  time.Time     `json:"time"`
}

// noteChange begins to time the provider, if nothing keeps it from polling.
func (f *fold) noteChange(c call) {
	f.Unnoticed, f.Streak = nil, nil
	updating := !f.Updating.IsZero() && c.Time.Sub(f.Updating) <= longestUpdate
	if updating || !f.Halted.IsZero() || !f.Ready || c.Time.Before(f.First) {
		return
	}
	for _, w := range c.Writes {
		want := f.declared(w.Key)
		if want != catalog.Unknown && w.Value != catalog.Unknown && !w.Value.Same(want) && !w.Pending {
			f.Unnoticed = &unnoticedChange{Key: w.Key, Value: w.Value, Time: c.second().Until}
			return
		}
	}
}

// noticedByCall stops the timing at a call by the provider.
func (f *fold) noticedByCall(c call) {
	change := f.Unnoticed
	f.Unnoticed = nil
	for _, w := range c.Writes {
		if change != nil && w.Key == change.Key {
			f.noteDelay(drift.Span{From: change.Time, Until: c.Time})
		}
	}
}

// noticedByStatus stops the timing at a status that shows the change, or gives it
// up at whatever else may have woken the provider or held it back.
func (f *fold) noticedByStatus(e drift.Evidence, was drift.Observation) {
	change, o := f.Unnoticed, f.Last
	switch {
	case change == nil:
		return
	case o.Listed || o.Generation != was.Generation || !f.Halted.IsZero():
	case change.Value.Same(f.state.Observed.Get(change.Key)):
		f.noteDelay(drift.Span{From: change.Time, Until: e.Time})
	case o.AtProvider == was.AtProvider:
		return
	}
	f.Unnoticed = nil
}

// noteStreak times the provider by updates that follow each other evenly, with no
// other evidence between them.
func (f *fold) noteStreak(at time.Time) {
	f.Streak = append(f.Streak[max(len(f.Streak)+1-slowLoopLength, 0):], at)
	if len(f.Streak) < slowLoopLength || f.stated == 0 {
		return
	}
	if shortest, _, even := spacing(f.Streak); even {
		f.noteDelay(drift.Span{From: at.Add(-shortest), Until: at})
	}
}

// noteDelay infers from a time in which the provider did not poll, if that is news:
// the interval is not known, or is wrong.
func (f *fold) noteDelay(wait drift.Span) {
	inference := Inference{DelaySeconds: roundedUp(wait.Duration())}
	switch {
	case inference.DelaySeconds == 0:
		return
	case f.stated == 0 && f.Last.PollSeconds == 0:
		inference.ProviderKey = f.Last.ConfigKey()
	case f.slowerThanStated(wait.Duration()):
		inference.ProviderKey, inference.Period = f.Last.GroupKey(), periodOf(wait.Until)
	default:
		return
	}
	if gaps := f.watched.Gaps(wait); len(gaps) > 0 {
		f.Unwatched = hull(f.Unwatched, gaps)
		return // the resource may have been paused unseen
	}
	for _, known := range f.Inferences {
		if known.ProviderKey == inference.ProviderKey && known.Period == inference.Period && known.DelaySeconds >= inference.DelaySeconds {
			return
		}
	}
	f.infer(inference)
}

// roundedUp keeps three significant bits of the seconds, so that delays take few
// values, and a fleet is seldom correlated again for a longer one.
func roundedUp(d time.Duration) int64 {
	seconds := int64(max(d+time.Second-1, 0) / time.Second)
	step := int64(1) << max(bits.Len64(uint64(seconds))-3, 0)
	return (seconds + step - 1) / step * step
}
