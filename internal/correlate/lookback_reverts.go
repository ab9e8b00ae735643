package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// takeUnreadRevert ends what a past call of the provider must have put back, although the
// catalog cannot tell so. The Events and states that would have shown it are long gone.
func (l *lookBack) takeUnreadRevert(c call) {
	if c.changesExistence() || c.Rest == nil && len(c.Writes) == 0 {
		return
	}
	timing := l.res.timing
	awaiting := l.episodes.Where(func(ep *episode.Episode) bool {
		return ep.State() == episode.Open && ep.HasCall() && ep.LastChanged.Before(c.span.Until)
	})
	otherCause := l.episodes.Any(func(ep *episode.Episode) bool {
		return !ep.OfUnknownCall() && ep.Enforced() && ep.LastedUntil(c.span.From.Add(-timing.MaxPass))
	})
	for _, ep := range awaiting {
		atNextPoll := c.span.From.Sub(ep.LastChanged) <= timing.MaxPollGap
		var reverted bool
		switch {
		case ep.Key == catalog.Exists:
			reverted = true // the call succeeded, so the resource was there again
		case ep.OfUnknownCall():
			reverted = atNextPoll && !otherCause && len(awaiting) == 1
		default:
			last, _ := l.history.last(ep.Key)
			writtenLater := last.call != nil && last.call.span.Until.After(c.span.Until)
			mayHaveWritten := c.Rest != nil || ep.Inexact
			reverted = atNextPoll && mayHaveWritten && !writtenLater && ep.Declared && l.showsRestored(ep)
		}
		if reverted {
			l.episodes.End(ep, c.ending(drift.Reverted))
		}
	}
}

func (c call) changesExistence() bool {
	return slices.ContainsFunc(c.Writes, func(w catalog.Write) bool { return w.Key == catalog.Exists })
}

// showsRestored reports whether the first status has the value that an episode's setting should have.
func (l *lookBack) showsRestored(ep *episode.Episode) bool {
	applied := !ep.NotYetApplied && !l.state.Pending
	return applied && ep.State() != episode.Absorbed && ep.Key.Satisfies(l.state.Observed.Get(ep.Key), ep.Want)
}

// endAbsence ends a deletion with the later creation that the first observation shows.
func (l *lookBack) endAbsence(ep *episode.Episode) {
	first := l.first.Observation
	created := first.CreateAttemptTime()
	if !first.Ready.True() || !created.After(ep.LastChanged) || first.Ready.Since.Add(creationLead).Before(created) {
		return
	}
	l.episodes.End(ep, l.recreated())
}

// endAbsenceBy does so as soon as a time has passed that creation. By the first observation the
// horizon may be months later, and no end can lie before it.
func (l *lookBack) endAbsenceBy(now time.Time) {
	ep := l.episodes.Current(catalog.Exists)
	if l.first.Observation != nil && ep != nil && ep.HasCall() && now.After(l.recreated().Latest) {
		l.endAbsence(ep)
	}
}

// recreated returns the end that the first observation's last creation brought about.
func (l *lookBack) recreated() episode.Ending {
	created := l.first.Observation.CreateAttemptTime()
	ready := drift.Later(created, l.first.Observation.Ready.Since).Add(time.Second)
	return episode.Between(l.first, drift.Reverted, created.Add(-l.res.timing.MaxPass), ready, madeAnew)
}
