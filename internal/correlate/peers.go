package correlate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// listTime is how long before a watch begins the objects that it starts from may have been listed.
const listTime = time.Minute

// peerRules settle which of the objects for one external resource reports an episode.
// Each object has a fold of its own, which sees the others' observations and so comes to
// the same answer. All but one mark the episode as Shared: it makes no incident there,
// but still explains that object's updates.
//
// Rule "second object": two objects for one resource share one incident, and what one
// of them enforces is no drift of the other.
type peerRules struct {
	// Keys are the resource's own peer keys, over all time.
	Keys []drift.IndexKey
	// Peers holds the other objects by their UID.
	Peers map[string]*peer
	// HadPredecessor means that one of them is older than this one.
	HadPredecessor bool
	// PeerDeleted is when one of them was last seen to be deleting the resource.
	PeerDeleted time.Time

	knowledge `json:"-"`
	identity  *identity
	spec      *specRules
}

func (r *peerRules) connect(known knowledge, identity *identity, spec *specRules) {
	r.knowledge, r.identity, r.spec, r.Peers = known, identity, spec, made(r.Peers)
	for _, p := range r.Peers {
		p.read(identity)
	}
}

// find adds and returns the peers that are new. Their first state also holds for the
// calls before it, as the resource's own does.
func (r *peerRules) find(evidence []drift.Evidence) (found []drift.Observation) {
	var last drift.JSON
	for _, e := range evidence {
		if observes(e, r.res.id()) && e.Observation.AtProvider != last {
			last = e.Observation.AtProvider
			if key := peerKey(*e.Observation, r.res.cloudKind); key != "" && !slices.Contains(r.Keys, key) {
				r.Keys = append(r.Keys, key)
			}
		}
	}
	for _, e := range evidence {
		if r.has(e) && r.Peers[e.Observation.Resource.UID] == nil {
			r.add(e)
			found = append(found, *e.Observation)
		}
	}
	return found
}

// has reports whether evidence is an observation of a peer.
func (r *peerRules) has(e drift.Evidence) bool {
	o := e.Observation
	if o == nil || o.Resource.ID() == r.res.id() {
		return false
	}
	kind := r.identity.kindOf(*o)
	return kind.Settings().Part() == r.res.kind.Part() && slices.Contains(r.Keys, peerKey(*o, kind))
}

func (r *peerRules) add(e drift.Evidence) *peer {
	p := &peer{Last: *e.Observation, JudgesSince: e.Time}
	p.read(r.identity)
	p.Key = peerKey(p.Last, p.kind)
	if p.Last.Listed && p.Last.Ready.True() {
		p.JudgesSince = firstSeen(e).Created
	}
	r.Peers[p.Last.Resource.UID] = p
	r.HadPredecessor = r.HadPredecessor || p.Last.Created.Before(r.res.Created)
	return p
}

func (r *peerRules) forgetGoneBefore(t time.Time) {
	maps.DeleteFunc(r.Peers, func(_ string, p *peer) bool {
		return p.Last.Gone && !p.Seen.IsZero() && p.Seen.Before(t)
	})
}

// current returns the peers that stand for the same resource at a time, in order.
func (r *peerRules) current(at time.Time) (peers []*peer) {
	if len(r.Peers) == 0 {
		return nil
	}
	key := peerKey(r.res.Last, r.res.cloudKind)
	if r.res.LastSeen.IsZero() {
		key = r.Keys[0] // its first status also names it for the calls before
	}
	for _, uid := range slices.Sorted(maps.Keys(r.Peers)) {
		p := r.Peers[uid]
		// One that was deleted in a gap of the watch is known only by not being listed again.
		missedList := func(watch drift.Span) bool {
			return !p.Seen.IsZero() && watch.From.After(p.Seen.Add(listTime)) && watch.From.Add(listTime).Before(at)
		}
		gone := p.Last.Gone || p.Repointed || slices.ContainsFunc(r.res.watched, missedList)
		if p.Key == key && !gone && !at.Before(p.JudgesSince) {
			peers = append(peers, p)
		}
	}
	return peers
}

// enforcer returns the peer that holds a setting to its spec while this object does not, or nil.
func (r *peerRules) enforcer(key catalog.Key, at time.Time) *peer {
	if r.enforces() {
		return nil
	}
	for _, p := range r.current(at) {
		if p.enforces() && p.declares(key) {
			return p
		}
	}
	return nil
}

func (r *peerRules) enforces() bool {
	return r.res.status.Updates && !r.res.Last.Paused && !r.res.deleting()
}

// take takes in an observation of a peer.
func (r *peerRules) take(e drift.Evidence) {
	p := r.Peers[e.Observation.Resource.UID]
	if p == nil {
		p = r.add(e)
	}
	was := p.observe(e, r.identity)
	p.Key = peerKey(p.Last, p.kind)
	if !p.Last.Deleting.IsZero() && p.status.Deletes && p.status.DeletionBegun && e.Time.After(r.res.FirstSeen) {
		r.PeerDeleted = e.Time
	}
	isNew := e.Time.Sub(p.Last.Created) <= r.res.timing.MaxEditDelay
	p.noteDrift(&was, was.Seen.IsZero() && p.Last.Ready.True() && !isNew)
	p.FromBackup = was.Seen.IsZero() && hasRestoredStatus(e, r.res.timing) ||
		p.FromBackup && p.StatusChanged.Before(e.Time)
	if r.enforces() || p.FromBackup || !p.Last.Ready.True() || !slices.Contains(r.current(e.Time), p) {
		return
	}
	for _, ep := range r.episodes.Open() {
		r.endByPeer(e, ep, p, &was)
	}
}

// endByPeer ends an episode that this object no longer enforces by what a peer declares or shows.
//
// Rule "takeover": an object that takes over a resource can adopt or revert its drift.
func (r *peerRules) endByPeer(e drift.Evidence, ep *episode.Episode, p, was *peer) {
	key, name, margin := ep.Key, p.Last.Resource.String(), r.res.timing.EndMargin
	want, value := p.settings.Declared.Get(key), p.shows(key)
	outcome := drift.Undone
	if p.enforces() && p.declares(key) {
		outcome = drift.Reverted
	}
	// A right value proves an end only if the peer read it after the drift began.
	showedDrift := key.Satisfies(was.shows(key), ep.Value)
	lookedLater := p.Last.Created.After(ep.LastChanged)
	restored := key.Satisfies(value, ep.Want) || outcome == drift.Reverted && key.Satisfies(value, want)
	// A provider that does not work in the background is synced only once its update is done.
	updatedUnseen := value == catalog.Unknown && !r.res.controller.Profile(p.Last).Async && p.enforces() &&
		p.Last.Synced.True() && (p.declares(key) || key == episode.UnknownSetting)
	earliest := drift.Later(ep.LastChanged, ep.Shown).Add(-margin)

	switch {
	case p.enforces() && key.Satisfies(ep.Value, want):
		r.takeDeclaration(e, ep, was)
	case restored && showedDrift && was.StatusChanged.After(ep.LastChanged):
		earliest = drift.Later(earliest, was.StatusChanged.Add(-r.res.endMargin()))
		fallthrough
	case restored && (showedDrift || lookedLater):
		r.episodes.End(ep, episode.Between(e, outcome, earliest, e.Time, name+" showed the setting restored"))
	case updatedUnseen && lookedLater:
		r.episodes.End(ep, episode.Between(e, drift.Reverted, earliest, e.Time, name+" took the resource over"))
	}
}

// takeDeclaration handles a peer that declares the drifted value. If the provider copied it
// there, the drift is absorbed and stays open. If someone wrote it, it is adopted.
func (r *peerRules) takeDeclaration(e drift.Evidence, ep *episode.Episode, was *peer) {
	o := e.Observation
	edit := r.res.editOf(e, was.Last, r.res.controller.SpecField(r.res.kind.Path(ep.Key)))
	mayBeCopied := edit.Manager == "" && o.Generation > 1 && !was.declares(ep.Key)
	switch {
	case edit.Editor == drift.EditorProvider || mayBeCopied:
		if ep.State() != episode.Absorbed {
			ep.Absorb(e.Time)
			ep.Cite(e, "the provider copied the drifted value into "+o.Resource.String())
		}
	case ep.State() != episode.Absorbed || edit.Manager != "":
		r.spec.adopt(e, ep, edit, o.Resource.String()+" declares the drifted value")
	}
}

// markCalled marks the episodes that the calls of one second have begun. A call is
// reported by the object that has most to do with the setting.
func (r *peerRules) markCalled(calls []drift.Evidence) {
	peers := r.current(calls[0].Time)
	if len(peers) == 0 {
		return
	}
	for _, e := range calls {
		for _, ep := range r.episodes.Where(func(ep *episode.Episode) bool { return ep.Anchor == e.ID }) {
			ep.Shared = slices.ContainsFunc(peers, func(p *peer) bool { return r.yieldsTo(p, ep.Key, *e.Call) })
		}
	}
}

// yieldsTo reports whether a peer comes first for a call: by enforcing the setting, by
// enforcing anything, or by being newer.
func (r *peerRules) yieldsTo(p *peer, key catalog.Key, call drift.Call) bool {
	view := catalog.View{Identity: p.kind.Identity(p.Last), State: p.settings, Own: r.res.asPart}
	_, about := p.kind.Effect(call, view)
	if !about || !p.Last.Deleting.IsZero() {
		return false
	}
	rank := func(enforces, declares bool) int {
		switch {
		case enforces && declares:
			return 2
		case enforces:
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(rank(p.enforces(), p.declares(key)),
			rank(r.enforces(), r.declarations.value(key) != catalog.Unknown)),
		p.Last.Created.Compare(r.res.Last.Created),
		cmp.Compare(p.Last.Resource.UID, r.res.Last.Resource.UID),
	) > 0
}

// markFound marks the episodes that an observation or an Event of this object has begun.
// Without a call, drift is reported by the object that showed it first.
func (r *peerRules) markFound(e drift.Evidence) {
	if len(r.Peers) == 0 && !r.HadPredecessor && r.PeerDeleted.IsZero() {
		return
	}
	peers := r.current(e.Time)
	// What a new object finds at first is its predecessor's drift, or from before it was managed.
	takesOver := r.HadPredecessor && e.Time.Sub(r.res.Created) <= r.res.timing.MaxEditDelay
	firstSight := e.Time.Equal(r.res.FirstSeen)
	if firstSight {
		peers = slices.Collect(maps.Values(r.Peers))
	}
	for _, ep := range r.episodes.Where(func(ep *episode.Episode) bool { return ep.Anchor == e.ID }) {
		firstLook := firstSight || ep.OnlyUpdate() && len(r.polling.Passes) <= 1
		accountsFor := func(p *peer) bool { return p.reports(ep) || r.causes(p, ep, e.Time) }
		deletedByPeer := ep.Key == catalog.Exists && r.PeerDeleted.After(r.polling.previousPoll(e.Time))
		ep.Shared = takesOver && firstLook || deletedByPeer || slices.ContainsFunc(peers, accountsFor)
	}
	if e.Observation == nil || !e.Time.Equal(r.writes.MovedAt) {
		return
	}
	// A peer's status lags, and must not stand for drift that comes again.
	for _, p := range r.Peers {
		maps.DeleteFunc(p.Drifted, func(key catalog.Key, value catalog.Value) bool {
			return key.Satisfies(r.writes.Previous[key], value) &&
				!key.Satisfies(r.res.settings.Observed.Get(key), value)
		})
	}
}

// reports tells whether the peer has already seen the same drift.
func (p *peer) reports(ep *episode.Episode) bool {
	value, drifted := p.Drifted[ep.Key]
	return drifted && ep.Key.Satisfies(ep.Value, value)
}

// causes reports whether an episode is what a peer has done by its own spec.
func (r *peerRules) causes(p *peer, ep *episode.Episode, at time.Time) bool {
	if !p.enforces() || p.Seen.IsZero() || p.Last.Gone {
		return false
	}
	key, declared := ep.Key, p.settings.Declared
	justEdited := p.Former != nil && p.Edited.After(r.polling.previousPoll(at))
	former, wasDeclared := p.Former[key]
	switch {
	case key == episode.UnknownSetting:
		// Where the status would show the difference, that decides.
		return slices.ContainsFunc(catalog.Keys(declared, r.res.settings.Declared), func(key catalog.Key) bool {
			own, other := r.declarations.value(key), declared.Get(key)
			return other.Comparable(own) && !key.Equivalent(own, other) && !r.res.settings.Observed.Has(key)
		})
	case key.Satisfies(ep.Value, declared.Get(key)):
		return true
	}
	return justEdited && wasDeclared && (key.Satisfies(ep.Value, former) || !declared.Has(key))
}
