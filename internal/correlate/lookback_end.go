package correlate

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// settleSpec holds the open episodes against the earliest spec known, once a time has reached it.
func (l *lookBack) settleSpec(now time.Time) {
	if l.specSettled || l.first.Observation == nil || now.Before(l.res.SpecKnownSince) {
		return
	}
	l.specSettled = true
	for _, key := range catalog.Keys(l.state.Declared) {
		l.revealCopy(key)
	}
	for _, ep := range l.episodes.Open() {
		want := l.state.Declared.Get(ep.Key)
		if want == catalog.Unknown || !ep.HasCall() {
			continue
		}
		edit, owned := l.ownerOf(ep.Key)
		copied := owned && edit.Editor == drift.EditorProvider
		switch absorbed := ep.State() == episode.Absorbed; {
		case !ep.Key.Satisfies(ep.Value, want):
			ep.Redeclare(want, ep.LastChanged)
		case copied || absorbed && !owned:
			ep.Absorb(ep.LastChanged)
			ep.Cite(l.first, "the spec holds the drifted "+l.res.kind.Path(ep.Key)+", as the provider copied it")
		default:
			if owned {
				ep.AddEdit(edit)
			}
			l.adopt(ep, l.first, l.latestAdoption(ep), "the earliest spec known declares the drifted value")
		}
	}
}

// ownerOf returns the last edit of a setting in the first observation, if managedFields name its owner.
func (l *lookBack) ownerOf(key catalog.Key) (drift.Edit, bool) {
	edit := l.res.editOf(l.first, drift.Observation{}, l.res.controller.SpecField(l.res.kind.Path(key)))
	return edit, ownsField(*l.first.Observation, edit)
}

// revealCopy opens an episode for a manual write that seemed to repeat the spec, if the provider
// copied that value into the spec only at its next poll.
func (l *lookBack) revealCopy(key catalog.Key) {
	writes := l.history[key]
	if len(writes) != 1 || writes[0].call.byProvider || writes[0].inForm || l.episodes.Last(key, time.Time{}) != nil {
		return
	}
	c, value := *writes[0].call, writes[0].value
	edit, owned := l.ownerOf(key)
	delay := edit.Time.Sub(c.span.From)
	atNextPoll := delay > 0 && delay <= l.provider.TimingAt(c.Time).MaxPollGap
	if !owned || edit.Editor != drift.EditorProvider || !atNextPoll ||
		!key.Satisfies(value, l.state.Declared.Get(key)) {
		return
	}
	ep := l.episodes.begin(c.Evidence, key, catalog.Unknown, value, c.edge())
	ep.AddChange(c.Evidence, c.change(), c.edge().Why)
}

// latestAdoption returns a time by which the spec had an episode's value. If the first
// observation is undated, that is when the provider would otherwise have reverted it.
func (l *lookBack) latestAdoption(ep *episode.Episode) time.Time {
	if !l.first.Observation.Undated {
		return l.res.SpecKnownSince
	}
	unreverted := drift.Later(ep.LastChanged, l.first.Observation.Synced.Since).Add(l.res.timing.MaxPollGap)
	return drift.Earlier(drift.Later(l.first.Time, unreverted), l.until)
}

// takeFirst holds what the calls of the past have left open against the first status.
func (l *lookBack) takeFirst(o observation) {
	lastPass := l.lastProvedPass()
	for _, ep := range l.episodes.Open() {
		switch {
		case !ep.HasCall():
			if l.explainedByCall(ep) || l.mayBeEditUnderPause() {
				l.episodes.Drop(ep)
			}
		case ep.Key == catalog.Exists:
			l.endAbsence(ep)
		case l.showsRestored(ep) && !o.now.Undated && lastPass.After(ep.LastChanged.Add(l.res.staleness())):
			l.endUnseen(o, ep)
		}
	}
	for key := range l.history {
		if w, _ := l.history.last(key); l.state.Observed.Has(key) && !l.mayBeNewer(w) {
			l.writes.noteShown(key)
		}
	}
}

// explainedByCall reports whether a difference in the first status is no drift of its own. It
// is an earlier spec that the provider has yet to replace, or what a call wrote that is judged by itself.
func (l *lookBack) explainedByCall(ep *episode.Episode) bool {
	last, written := l.history.last(ep.Key)
	wasDeclared := written && l.history.providerWrote(ep.Key, ep.Value) && ep.Key.Satisfies(ep.Value, last.value)
	mayBeStale := l.first.Observation.Undated || written && l.mayBeNewer(last)
	return wasDeclared || mayBeStale && l.history.wrote(ep.Key, ep.Value)
}

// mayBeEditUnderPause reports whether the spec may be newer than the first status. A pause
// freezes the status at a time when the provider was still putting drift back.
func (l *lookBack) mayBeEditUnderPause() bool {
	first := l.first.Observation
	return first.Paused && first.Generation > 1 && len(first.Writers) == 0
}

// endUnseen ends an episode whose setting the first status shows restored, by no known call.
func (l *lookBack) endUnseen(o observation, ep *episode.Episode) {
	outcome := drift.Undone
	if ep.Declared && l.res.status.Updates {
		outcome = drift.Reverted
	}
	says := l.res.profile.StatusField + " showed the setting restored when the resource was first observed"
	l.episodes.End(ep, episode.Between(o.Evidence, outcome, ep.LastChanged.Add(-time.Second), o.Time, says))
}

// lastProvedPass returns the last time at which the provider is known to have read the
// resource. Without one, a status may be older than any call.
func (l *lookBack) lastProvedPass() time.Time {
	if l.res.notPolled() {
		return time.Time{}
	}
	first := *l.first.Observation
	written := drift.Later(writtenStatusOf(first).Written, first.Synced.Since)
	return drift.Later(written, l.calls.LastProviderCall)
}

// mayBeNewer reports whether a write may have come after the poll that gave the first status.
func (l *lookBack) mayBeNewer(w pastWrite) bool {
	read := l.first.Time
	if l.res.notPolled() {
		read = drift.Earlier(read, l.first.Observation.Synced.Since)
	}
	return w.call.span.Until.After(read.Add(-l.res.timing.MaxPollGap))
}
