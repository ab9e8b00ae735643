package correlate

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/redact"
)

// A Result is all that follows from one resource's evidence.
type Result struct {
	Resource drift.Resource
	External drift.External
	// Managed lasts from creation until deletion, and has no Until before that.
	Managed drift.Span
	// Observed is the time of the first observation.
	Observed time.Time
	// Incidents leaves out those that ended before the given snapshot's Horizon.
	Incidents []drift.Incident
	Loop      *drift.Loop
	// Matched holds the IDs of the given calls that are about the resource.
	Matched []string
	// Inferences are what the resource shows about its provider, and Learned is when
	// it last showed a principal. The result holds while no Lookup is outdated.
	Inferences []Inference
	Learned    time.Time
	Lookups    []Lookup
	// Snapshot is nil while the resource is young.
	Snapshot *Snapshot
	// Due is when the passing of watched time alone changes the result, if ever.
	Due time.Time
	// Awaits holds the periods whose coverage, should it come, changes the result.
	Awaits []Wait
}

// A Wait is a period that has not been read. A CloudTrail scope without an
// account stands for any.
type Wait struct {
	Scope drift.Scope
	Span  drift.Span
}

// Resource correlates the evidence under the subjects that a resource reads, in
// any order and with any repeats: all of it, or all since a snapshot's Time. It
// reports false if the snapshot cannot serve, and must then be given all.
func (r Rules) Resource(id drift.ResourceID, from *Snapshot, evidence []drift.Evidence, cov *coverage.Map) (Result, bool) {
	var state drift.JSON
	if from != nil {
		state = from.State
	}
	evidence, usable := redact.Comparable(id, ordered(evidence), state)
	if !usable {
		return Result{}, false
	}
	f := &fold{rules: r, id: id, coverage: cov}
	if from != nil && !f.resume(from, evidence) {
		return Result{}, false
	}
	if from == nil && !f.begin(evidence) {
		return Result{}, true // never observed, so not known to be managed
	}
	if !f.introduce(evidence, from) || from != nil && f.covered(from.Time) != from.Coverage {
		return Result{}, false
	}

	snapshot, cut := from, f.cut(evidence, from)
	for len(evidence) > 0 {
		e := evidence[0]
		if !cut.IsZero() && !e.Time.Before(cut) {
			snapshot, cut = f.snapshot(cut), time.Time{}
		}
		// Calls of one second have no order, so they are taken together.
		n := 1
		for e.Call != nil && n < len(evidence) && evidence[n].Call != nil && place(evidence[n]).Equal(place(e)) {
			n++
		}
		f.step(evidence[:n])
		evidence = evidence[n:]
	}
	result := f.result()
	result.Snapshot = snapshot
	return result, true
}

func (f *fold) step(batch []drift.Evidence) {
	e := batch[0]
	f.pace = f.paceAt(e.Time)
	// None of these says anything of drift, so none moves the fold's time.
	switch {
	case e.Provider != nil:
		return
	case e.Ancestor != nil:
		f.ancestor(e)
		return
	case e.Prompt != nil:
		f.prompt(e)
		f.Unnoticed = nil // the provider will not wait for its poll
		return
	}
	resource, _ := e.Resource()
	own := resource.ID() == f.id
	if e.Call == nil && !own && !f.owns(e) {
		return
	}
	repeated := f.Repeats.note(e)
	if repeated {
		return
	}
	f.learnPrincipals(place(e))
	if at := place(e); e.Call == nil || !at.Before(f.Judged) {
		f.expire(at)
		f.retire(at)
	}
	switch {
	case e.Call != nil:
		f.calls(batch)
	case !own:
		f.part(e)
	case e.Event != nil:
		f.event(e)
	default:
		f.observe(e)
	}
	f.descend(e)
	if own {
		f.Latest = e.Time
	}
}

// ordered returns each fact once, in the order of time.
func ordered(evidence []drift.Evidence) []drift.Evidence {
	evidence = withoutRelisted(slices.DeleteFunc(slices.Clone(evidence), func(e drift.Evidence) bool { return e.Coverage != nil }))
	slices.SortFunc(evidence, func(a, b drift.Evidence) int {
		if byTime := place(a).Compare(place(b)); byTime != 0 {
			return byTime
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.ID, b.ID), cmp.Compare(trust(b.Origin), trust(a.Origin)))
	})
	return slices.CompactFunc(evidence, func(a, b drift.Evidence) bool { return a.ID == b.ID })
}

// place puts a call at the end of the second in which it was made, after all
// that Kubernetes showed in that second.
func place(e drift.Evidence) time.Time {
	if e.Call != nil {
		return e.Time.Truncate(time.Second).Add(time.Second - 1)
	}
	return e.Time
}

func rank(e drift.Evidence) uint64 {
	switch {
	case e.Observation != nil:
		return e.Observation.Version
	case e.Event != nil:
		return 1<<63 + uint64(max(e.Event.Count, 0))
	}
	return 0
}

// trust ranks the copies of one fact.
func trust(o drift.Origin) int {
	switch {
	case o.Channel == drift.ChannelFile:
		return 0
	case o.Backfill:
		return 1
	}
	return 2
}

// result ends the fold: it lets the watched time pass, and reports what stands.
func (f *fold) result() Result {
	resource := f.Last.Resource
	now := drift.Later(f.coverage.Now(resource.ControlPlane), f.Latest)
	f.pace = f.paceAt(now)
	f.learnPrincipals(now.AddDate(1, 0, 0)) // the calls so far are all that there is to go by
	f.expire(now)
	f.findLoop()
	for _, group := range f.groups() {
		f.report(group, now)
	}
	slices.SortFunc(f.incidents, byStart)

	result := Result{
		Resource: resource, External: f.external(), Incidents: f.incidents, Matched: f.matched,
		Managed: drift.Span{From: f.Created, Until: f.Gone}, Observed: f.First, Due: f.due(now), Awaits: f.Above.waits(),
		Inferences: f.Inferences, Learned: f.Learner.Learned, Lookups: f.Lookups,
	}
	if f.Loop != nil {
		f.Loop.Resource = resource
		result.Loop = f.Loop
	}
	if !f.Unread.Until.IsZero() {
		scope := drift.Scope{Source: drift.SourceCloudTrail, Account: result.External.Account, Region: result.External.Region}
		result.Awaits = append(result.Awaits, Wait{scope, f.Unread})
	}
	if !f.Unwatched.Until.IsZero() {
		result.Awaits = append(result.Awaits, Wait{drift.Scope{Source: drift.SourceKubernetes, ControlPlane: resource.ControlPlane}, f.Unwatched})
	}
	return result
}

func byStart(a, b drift.Incident) int {
	return cmp.Or(a.Window.Start.Earliest.Compare(b.Window.Start.Earliest), cmp.Compare(a.Fields[0].Path, b.Fields[0].Path), cmp.Compare(a.ID, b.ID))
}
