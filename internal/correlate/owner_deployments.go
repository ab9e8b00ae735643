package correlate

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// DeployerPrefix begins the subjects that are looked up, and that no resource reads.
const DeployerPrefix = "deployer:"

// maxAsked bounds the spans that a resource keeps for one subject.
const maxAsked = 4

// A Question asks for the states under a deployer's subject within a span, with
// the last one before it and the first one after.
type Question struct {
	Subject Subject
	drift.Span
}

// DeployerSubjects returns where a fact is filed, if it is about a deployer or its source.
func DeployerSubjects(e drift.Evidence) []Subject {
	a := e.Ancestor
	if a == nil || a.Role == drift.RoleComposite || a.Role == drift.RoleClaim {
		return nil
	}
	r := a.Resource
	all := []Subject{deployerSubject(r.ControlPlane, a.Role, drift.Reference{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})}
	if (a.Role == drift.RoleApplication || a.Role == drift.RoleInventory) && !a.Guest {
		all = append(all, deployerSubject(r.ControlPlane, a.Role, drift.Reference{Kind: r.Kind, Name: r.Name}))
	}
	return all
}

func deployerSubject(controlPlane string, role drift.Role, r drift.Reference) Subject {
	return Subject(DeployerPrefix + controlPlane + ":" + string(role) + ":" + r.String())
}

func (f *fold) deployerSubject(role drift.Role, r drift.Reference) Subject {
	return deployerSubject(f.Last.Resource.ControlPlane, role, r)
}

// Scope stands for a deployer's subject in a Wait. Any state up to the end of
// the Wait's span may change an incident from its beginning on.
func (s Subject) Scope() drift.Scope { return drift.Scope{Source: "deployer", GroupKind: string(s)} }

// Deployments hold states of deployers, in the order of time.
type Deployments map[Subject][]drift.Evidence

// NewDeployments picks the states of deployers out of evidence in any order.
func NewDeployments(evidence []drift.Evidence) Deployments {
	var states []drift.Evidence
	for _, e := range evidence {
		if e.Ancestor != nil {
			states = append(states, e)
		}
	}
	d := Deployments{}
	for _, e := range ordered(states) {
		for _, subject := range DeployerSubjects(e) {
			d[subject] = append(d[subject], e)
		}
	}
	return d
}

// Answer returns the states that a question asks for, oldest first.
func (d Deployments) Answer(q Question) []drift.Evidence {
	states := d[q.Subject]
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
func (f *fold) ask(subject Subject, span drift.Span) lookup {
	l := lookup{Question: Question{subject, span}}
	if f.rules.Deployed != nil {
		l.states = f.rules.Deployed(l.Question)
	}
	if last := len(l.states) - 1; last >= 0 && l.states[last].Time.After(span.Until) {
		l.states, l.next = l.states[:last], &l.states[last]
	}
	f.Above.depend(subject, span)
	return l
}

// following returns the state after a lookup's span, and notes that an incident
// depends on that too, whenever it comes.
func (f *fold) following(l lookup) (drift.Evidence, bool) {
	if l.next == nil {
		f.Above.depend(l.Subject, drift.Span{From: l.From, Until: l.From.AddDate(1000, 0, 0)})
		return drift.Evidence{}, false
	}
	f.Above.depend(l.Subject, drift.Span{From: l.From, Until: l.next.Time})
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
func (f *fold) upToDate(l lookup) bool {
	last, ok := l.last()
	if !ok || last.Origin.Channel == drift.ChannelFile {
		return false
	}
	gaps := f.watched.Gaps(drift.Span{From: l.From, Until: l.Until.Add(time.Millisecond)})
	f.Unwatched = hull(f.Unwatched, gaps)
	return len(gaps) == 0
}

// nearest returns the state at a time, or else the first one after it.
func (f *fold) nearest(subject Subject, t time.Time) (drift.Ancestor, bool) {
	l := f.ask(subject, drift.Span{From: t, Until: t})
	e, ok := l.last()
	if !ok {
		if e, ok = f.following(l); !ok {
			return drift.Ancestor{}, false
		}
	}
	return *e.Ancestor, true
}

func (a *ancestry) depend(subject Subject, span drift.Span) {
	a.Asked = made(a.Asked)
	spans := a.Asked[subject].With(span)
	if len(spans) > maxAsked {
		spans = append(drift.Spans{spans[0].Hull(spans[1])}, spans[2:]...)
	}
	a.Asked[subject] = spans
}

// waits returns the times at which news of a deployer would change an incident.
// They lie in the past, so that a new sync concerns no resource.
func (a ancestry) waits() []Wait {
	var waits []Wait
	for _, subject := range slices.Sorted(maps.Keys(a.Asked)) {
		for _, span := range a.Asked[subject] {
			waits = append(waits, Wait{subject.Scope(), span})
		}
	}
	return waits
}

// applied returns a deployer and what it had applied at a time. Where the
// revision is in doubt, it gives only the repository and path.
func (f *fold) applied(d deployer, t time.Time) (drift.Reference, []drift.Revision) {
	moment := drift.Span{From: t, Until: t}
	l := f.ask(f.deployerSubject(d.role, d.reference()), moment)
	state, known := l.last()
	var sources []drift.Revision
	denied := f.deniedSince(d, state.Time, t)
	if known && !denied {
		sources = lastSync(state.Ancestor.Applied, time.Time{})
	}
	if denied || !f.upToDate(l) {
		if next, ok := f.following(l); ok && next.Ancestor.Listed {
			// Syncs may have been missed. Its history tells, unless it is too short.
			history := next.Ancestor.Applied
			if then := lastSync(history, t); then != nil {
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
	return link{Ancestor: *state.Ancestor}.reference(), f.located(sources, state.Ancestor.Source, t)
}

// lastSync returns the sources of the last sync or, given a time, of the last one known to have finished by then.
func lastSync(syncs []drift.Sync, by time.Time) []drift.Revision {
	for _, s := range slices.Backward(syncs) {
		if by.IsZero() || !s.Finished.IsZero() && !s.Finished.After(by) {
			return s.Sources
		}
	}
	return nil
}

// deniedSince reports whether the collector lost sight of a kind of deployer between two times.
func (f *fold) deniedSince(d deployer, since, t time.Time) bool {
	kind := drift.Reference{Kind: d.reference().Kind}
	denial, ok := f.ask(f.deployerSubject(drift.RoleDenied, kind), drift.Span{From: t, Until: t}).last()
	return ok && denial.Time.After(since)
}

// located adds the repository that a Kustomization leaves to its source.
func (f *fold) located(sources []drift.Revision, source drift.Reference, t time.Time) []drift.Revision {
	if source.Name == "" || len(sources) == 0 {
		return sources
	}
	sources = slices.Clone(sources)
	if a, _ := f.nearest(f.deployerSubject(drift.RoleSource, source), t); len(a.Declared) > 0 {
		sources[0].Repository = a.Declared[0].Repository
	}
	return sources
}
