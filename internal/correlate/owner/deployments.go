package owner

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// DeployerPrefix begins the keys that are looked up, and that no resource reads.
const DeployerPrefix = "deployer:"

// maxAsked bounds the spans that a resource keeps for one key.
const maxAsked = 4

// A Question asks for the states under a deployer's key within a span, with
// the last one before it and the first one after.
type Question struct {
	Key drift.IndexKey
	drift.Span
}

// deployerKeys returns where a fact is filed, if it is about a deployer or its source.
func deployerKeys(e drift.Evidence) []drift.IndexKey {
	a := e.Ancestor
	if a == nil || a.Role == drift.RoleComposite || a.Role == drift.RoleClaim {
		return nil
	}
	r := a.Resource
	name := drift.Reference{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
	all := []drift.IndexKey{deployerKey(r.ControlPlane, a.Role, name)}
	if (a.Role == drift.RoleApplication || a.Role == drift.RoleInventory) && !a.Guest {
		all = append(all, deployerKey(r.ControlPlane, a.Role, drift.Reference{Kind: r.Kind, Name: r.Name}))
	}
	return all
}

func deployerKey(controlPlane string, role drift.Role, r drift.Reference) drift.IndexKey {
	return drift.IndexKey(DeployerPrefix + controlPlane + ":" + string(role) + ":" + r.String())
}

func (t *Tracker) deployerKey(role drift.Role, r drift.Reference) drift.IndexKey {
	return deployerKey(t.sources.Resource.ControlPlane, role, r)
}

// WaitScope stands for a deployer's key in a Wait. Any state up to the end of
// the Wait's span may change an incident from its beginning on.
func WaitScope(key drift.IndexKey) drift.Scope {
	return drift.Scope{Source: "deployer", GroupKind: string(key)}
}

// Deployments hold states of deployers, in the order of time.
type Deployments map[drift.IndexKey][]drift.Evidence

// NewDeployments picks the states of deployers out of evidence in any order.
func NewDeployments(evidence []drift.Evidence) Deployments {
	var states []drift.Evidence
	for _, e := range evidence {
		if e.Ancestor != nil {
			states = append(states, e)
		}
	}
	d := Deployments{}
	slices.SortFunc(states, func(a, b drift.Evidence) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID), cmp.Compare(b.Origin.Rank(), a.Origin.Rank()))
	})
	for _, e := range slices.CompactFunc(states, func(a, b drift.Evidence) bool { return a.ID == b.ID }) {
		for _, key := range deployerKeys(e) {
			d[key] = append(d[key], e)
		}
	}
	return d
}

// Answer returns the states that a question asks for, oldest first.
func (d Deployments) Answer(q Question) []drift.Evidence {
	states := d[q.Key]
	from := sort.Search(len(states), func(i int) bool { return !states[i].Time.Before(q.From) })
	until := sort.Search(len(states), func(i int) bool { return states[i].Time.After(q.Until) })
	return states[max(from-1, 0):min(until+1, len(states))]
}

// A lookup is the answer to a question.
type lookup struct {
	Question
	// states end with the last one in or before the span, and next follows it.
	states []drift.Evidence
	next   *drift.Evidence
}

// ask looks up a deployer, and notes that an incident depends on it.
func (t *Tracker) ask(key drift.IndexKey, span drift.Span) lookup {
	l := lookup{Question: Question{key, span}}
	if t.sources.Deployed != nil {
		l.states = t.sources.Deployed(l.Question)
	}
	if last := len(l.states) - 1; last >= 0 && l.states[last].Time.After(span.Until) {
		l.states, l.next = l.states[:last], &l.states[last]
	}
	t.depend(key, span)
	return l
}

// following returns the state after a lookup's span, and notes that an incident
// depends on that too, whenever it comes.
func (t *Tracker) following(l lookup) (drift.Evidence, bool) {
	if l.next == nil {
		t.depend(l.Key, drift.Span{From: l.From, Until: l.From.AddDate(1000, 0, 0)})
		return drift.Evidence{}, false
	}
	t.depend(l.Key, drift.Span{From: l.From, Until: l.next.Time})
	return *l.next, true
}

func (l lookup) last() (drift.Evidence, bool) {
	if len(l.states) == 0 {
		return drift.Evidence{}, false
	}
	return l.states[len(l.states)-1], true
}

// upToDate reports whether the last state of a lookup is known to have held
// throughout: a collector was running, and would have seen another.
func (t *Tracker) upToDate(l lookup) bool {
	last, ok := l.last()
	if !ok || last.Origin.Channel == drift.ChannelFile {
		return false
	}
	gaps := t.sources.Unwatched(drift.Span{From: l.From, Until: l.Until.Add(time.Millisecond)})
	return len(gaps) == 0
}

// nearest returns the state at a time, or else the first one after it.
func (t *Tracker) nearest(key drift.IndexKey, at time.Time) (drift.Ancestor, bool) {
	l := t.ask(key, drift.Span{From: at, Until: at})
	e, ok := l.last()
	if !ok {
		e, ok = t.following(l)
	}
	if !ok {
		return drift.Ancestor{}, false
	}
	return *e.Ancestor, true
}

func (t *Tracker) depend(key drift.IndexKey, span drift.Span) {
	spans := t.Asked[key].With(span)
	if len(spans) > maxAsked {
		spans = append(drift.Spans{spans[0].Hull(spans[1])}, spans[2:]...)
	}
	t.Asked[key] = spans
}

// Waits returns the times at which news of a deployer would change an incident.
// They lie in the past, so that a new sync concerns no resource.
func (t *Tracker) Waits() []drift.Wait {
	var waits []drift.Wait
	for _, key := range slices.Sorted(maps.Keys(t.Asked)) {
		for _, span := range t.Asked[key] {
			waits = append(waits, drift.Wait{Scope: WaitScope(key), Span: span})
		}
	}
	return waits
}

// applied returns a deployer and what it had applied at a time. Where the
// revision is in doubt, it gives only the repository and path.
func (t *Tracker) applied(d deployer, at time.Time) (drift.Reference, []drift.Revision) {
	moment := drift.Span{From: at, Until: at}
	l := t.ask(t.deployerKey(d.role, d.reference()), moment)
	state, known := l.last()
	var sources []drift.Revision
	denied := t.deniedSince(d, state.Time, at)
	if known && !denied {
		sources = lastSync(state.Ancestor.Applied, time.Time{})
	}
	if denied || !t.upToDate(l) {
		next, ok := t.following(l)
		if ok && next.Ancestor.Listed {
			// Syncs may have been missed. Its history tells, unless it is too short.
			history := next.Ancestor.Applied
			if then := lastSync(history, at); then != nil {
				state, sources = next, then
			} else if len(history) > 0 && !slices.Equal(history[0].Sources, sources) {
				sources = nil
			}
			state = cmp.Or(state, next)
		}
	}
	if state.Ancestor == nil {
		return d.reference(), nil
	}
	if sources == nil {
		sources = state.Ancestor.Declared
	}
	return link{Ancestor: *state.Ancestor}.reference(), t.located(sources, state.Ancestor.Source, at)
}

// lastSync returns the sources of the last sync or, given a time, of the last one
// known to have finished by then.
func lastSync(syncs []drift.Sync, by time.Time) []drift.Revision {
	for _, s := range slices.Backward(syncs) {
		if by.IsZero() || !s.Finished.IsZero() && !s.Finished.After(by) {
			return s.Sources
		}
	}
	return nil
}

// deniedSince reports whether the collector lost sight of a kind of deployer between two times.
func (t *Tracker) deniedSince(d deployer, since, at time.Time) bool {
	kind := drift.Reference{Kind: d.reference().Kind}
	denial, ok := t.ask(t.deployerKey(drift.RoleDenied, kind), drift.Span{From: at, Until: at}).last()
	return ok && denial.Time.After(since)
}

// located adds the repository that a Kustomization leaves to its source.
func (t *Tracker) located(sources []drift.Revision, source drift.Reference, at time.Time) []drift.Revision {
	if source.Name == "" || len(sources) == 0 {
		return sources
	}
	sources = slices.Clone(sources)
	a, _ := t.nearest(t.deployerKey(drift.RoleSource, source), at)
	if len(a.Declared) > 0 {
		sources[0].Repository = a.Declared[0].Repository
	}
	return sources
}
