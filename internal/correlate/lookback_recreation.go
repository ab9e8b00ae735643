package correlate

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// creationLead is the most by which a condition that a creation sets can precede its annotation.
	creationLead = 10 * time.Second
	// deletionReach is how long before a re-creation its deletion is looked for.
	deletionReach = 2 * time.Hour

	madeAnew = "the provider had made the resource anew before it was first observed"
)

// recreation returns when the provider made a resource anew, if one observation shows
// that: it had already succeeded with the resource before its last creation.
func recreation(o drift.Observation) (at time.Time, shown bool) {
	at = o.CreateAttemptTime()
	heldBefore := func(c drift.Condition) bool {
		return c.True() && !c.Since.IsZero() && c.Since.Add(creationLead).Before(at)
	}
	succeeded := o.Ready.True() && !o.Failing() && !o.Ready.Since.Add(creationLead).Before(at)
	return at, o.Listed && succeeded && (heldBefore(o.Synced) || heldBefore(o.Async))
}

// deletionKey is the index key of a service's deletions in one hour. A resource that
// was made anew under another ID has no other way to find the call that deleted the old one.
func deletionKey(service string, at time.Time) drift.IndexKey {
	return drift.IndexKey("deletion:" + service + ":" + strconv.FormatInt(at.Truncate(time.Hour).Unix(), 10))
}

// deletionKeys returns the keys that hold the deletion which an observation shows, if it shows one.
func deletionKeys(o drift.Observation, kind cloud.Kind) (keys []drift.IndexKey) {
	at, shown := recreation(o)
	if !shown {
		return nil
	}
	service := kind.External(o, kind.Identity(o)).Service
	for before := time.Duration(0); before <= deletionReach; before += time.Hour {
		keys = append(keys, deletionKey(service, at.Add(-before)))
	}
	return keys
}

// learnFormerID adds the ID that the resource had before it was made anew.
//
// Rule "former ID": it is that of the only resource of its kind that anyone but the provider
// deleted in the poll before, unless the spec chooses the name and so it has not changed.
func (l *lookBack) learnFormerID(evidence []drift.Evidence) {
	at, shown := recreation(*l.first.Observation)
	if !shown || l.res.kind.Part() {
		return
	}
	reach := min(l.provider.TimingAt(at).MaxPollGap+l.res.profile.LongestPass, deletionReach)
	var former []string
	gotNewID := false
	for _, e := range evidence {
		if e.Call == nil || e.Time.Before(at.Add(-reach)) || e.Time.After(at.Add(l.res.profile.LongestPass)) {
			continue
		}
		switch l.existenceAfter(*e.Call, l.identity.all()) {
		case catalog.Absent:
			return // deleted under a known name
		case catalog.Present:
			gotNewID = !l.asksForName(*e.Call)
		default:
			gotNewID = gotNewID || l.answersWithName(*e.Call) && !l.asksForName(*e.Call)
			if !e.Time.After(at) && !l.provider.Made(e) {
				former = union(former, l.deletedOfKind(*e.Call)...)
			}
		}
	}
	if gotNewID && len(former) == 1 {
		l.identity.addName(former[0])
	}
}

// existenceAfter returns whether a call makes or deletes the resource of an identity, or Unknown.
func (l *lookBack) existenceAfter(c drift.Call, id catalog.Identity) catalog.Value {
	effect, _ := l.res.cloudKind.Effect(c, catalog.View{Identity: id, State: l.state, Own: l.res.asPart})
	if i := slices.IndexFunc(effect.Writes, func(w catalog.Write) bool { return w.Key == catalog.Exists }); i >= 0 {
		return effect.Writes[i].Value
	}
	return catalog.Unknown
}

// asksForName reports whether a creation gave the resource's name, and did not leave it to the cloud.
func (l *lookBack) asksForName(creation drift.Call) bool {
	return mentions(creation.Request, l.first.Observation.ExternalName)
}

// answersWithName reports whether a call that is not known for a creation returned the resource's name.
func (l *lookBack) answersWithName(c drift.Call) bool {
	return mentions(c.Response, l.first.Observation.ExternalName)
}

// deletedOfKind returns the identifiers of what a call deleted of the resource's kind, account and region.
func (l *lookBack) deletedOfKind(c drift.Call) []string {
	return slices.DeleteFunc(l.res.cloud.Deleted(c), func(name string) bool {
		id := l.identity.all()
		id.Names = []string{name}
		refersTo := mentions(l.first.Observation.ForProvider, name)
		return refersTo || l.existenceAfter(c, id) != catalog.Absent
	})
}

func mentions(doc drift.JSON, text string) bool {
	return strings.Contains(string(doc), string(catalog.Quoted(text)))
}

// takeRecreation adds the absence that the first observation shows, once a time has reached
// it, unless calls have shown it.
//
// Rule "earlier re-creation": the provider had succeeded with the resource, and made it again.
func (l *lookBack) takeRecreation(now time.Time) {
	at := l.unexplainedCreation
	if at.IsZero() || now.Before(drift.Earlier(at, l.first.Time)) {
		return
	}
	l.unexplainedCreation = time.Time{}
	first, timing := l.first.Observation, l.provider.TimingAt(at)
	earliest := l.res.Created
	if polled := at.Add(-timing.MaxPollGap - timing.MaxPass); timing.Trusted && first.Synced.Since.Before(polled) {
		earliest = drift.Later(earliest, polled)
	}
	start := episode.Edge(l.first, earliest, at.Add(time.Second), madeAnew)
	ep := l.episodes.begin(l.first, catalog.Exists, catalog.Present, catalog.Absent, start)
	ep.Live = false
	l.episodes.End(ep, l.recreated())
}

// findUnexplainedCreation returns the time of a re-creation that no call accounts for, or
// zero. A part is absent when its setting is.
func (l *lookBack) findUnexplainedCreation(calls []*call) time.Time {
	at, shown := recreation(*l.first.Observation)
	removes := func(w catalog.Write) bool { return w.Key == catalog.Exists && w.Value == catalog.Absent }
	explains := func(c *call) bool {
		onPart := l.res.kind.Part() && !c.byProvider && len(c.Writes) > 0
		return !c.span.From.After(at) && (onPart || slices.ContainsFunc(c.Writes, removes))
	}
	// A first creation that was cut short and begun again leaves Synced as it was, but no earlier success.
	async := l.first.Observation.Async
	mayBeFirst := async.Status != "" && !async.Since.Before(at)
	if !shown || mayBeFirst || slices.ContainsFunc(calls, explains) {
		return time.Time{}
	}
	return at
}
