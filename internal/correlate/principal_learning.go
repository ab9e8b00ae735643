package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A principalLearner pairs the control plane's creations and updates with the calls
// made at the same time. Whoever alone made those is the provider.
type principalLearner struct {
	// Operations are the periods in which the calls of a creation or update may lie,
	// for as long as more of them may come.
	Operations []drift.Span `json:"operations,omitempty"`
	// Calls holds each caller's last call.
	Calls []candidateCall `json:"calls,omitempty"`
	// Learned is the time of the last operation that showed a principal.
	Learned time.Time `json:"learned,omitzero"`
}

// A candidateCall is one that the provider could have made.
type candidateCall struct {
	Caller
	Time time.Time `json:"time"`
	// Stated means that the flags or the cluster name the caller as the provider.
	Stated bool `json:"stated,omitzero"`
}

// candidateLife outlasts any operation that a call can belong to.
const candidateLife = 5 * longestPass

// noteOperation takes in the time at which the control plane says that it acted.
// A provider that loops does so twice a second, so operations that overlap are one.
func (l *principalLearner) noteOperation(span drift.Span) {
	if !slices.ContainsFunc(l.Operations, span.Overlaps) {
		l.Operations = append(l.Operations, span)
	}
}

func (l *principalLearner) noteCall(c candidateCall) {
	inOperation := func(t time.Time) int {
		return slices.IndexFunc(l.Operations, drift.Span{From: t, Until: t.Add(time.Second)}.Overlaps)
	}
	l.Calls = slices.DeleteFunc(l.Calls, func(old candidateCall) bool {
		operation := inOperation(old.Time)
		replaced := old.Caller == c.Caller && operation == inOperation(c.Time)
		return replaced || operation < 0 && c.Time.Sub(old.Time) > candidateLife
	})
	l.Calls = append(l.Calls, c)
}

// finish returns the provider's calls of the operations that are over by a time.
func (l *principalLearner) finish(now time.Time) (found []candidateCall) {
	l.Operations = slices.DeleteFunc(l.Operations, func(operation drift.Span) bool {
		over := operation.Until.Add(time.Second).Before(now)
		if c, ok := l.providerOf(operation); ok && over {
			found, l.Learned = append(found, c), c.Time
		}
		return over
	})
	return found
}

// providerOf returns the call that an operation made. A stated principal explains it
// best, and then one with Crossplane's user agent. Between equals nothing is learned.
func (l *principalLearner) providerOf(operation drift.Span) (candidateCall, bool) {
	calls := slices.DeleteFunc(slices.Clone(l.Calls), func(c candidateCall) bool {
		return !operation.Overlaps(drift.Span{From: c.Time, Until: c.Time.Add(time.Second)})
	})
	if i := slices.IndexFunc(calls, func(c candidateCall) bool { return c.Stated }); i >= 0 {
		return calls[i], true
	}
	hasAgent := func(c candidateCall) bool { return c.Channel == drift.ToolCrossplane }
	if slices.ContainsFunc(calls, hasAgent) {
		calls = slices.DeleteFunc(calls, func(c candidateCall) bool { return !hasAgent(c) })
	}
	if len(calls) == 0 || slices.ContainsFunc(calls, func(c candidateCall) bool { return c.Caller != calls[0].Caller }) {
		return candidateCall{}, false
	}
	return calls[0], true
}

// noteOperation takes in a creation or update that the provider has announced.
// upjet makes its calls afterwards, and other providers have made them before.
func (f *fold) noteOperation(at time.Time) {
	span := drift.Span{From: at.Add(-f.reconcile), Until: at.Add(f.slack)}
	if f.async() {
		span = drift.Span{From: at.Add(-f.slack), Until: at.Add(longestPass)}
	}
	f.Learner.noteOperation(span)
}

// noteCreation takes in the time of an external-create annotation, which is the
// only trace that an old resource has of its creation.
func (f *fold) noteCreation(at time.Time) {
	if !at.IsZero() {
		f.Learner.noteOperation(drift.Span{From: at.Add(-longestPass), Until: at.Add(longestPass)})
	}
}

// noteCandidate takes in a call that could be the provider's: one that changes this
// resource, and does not just take it away from its spec.
func (f *fold) noteCandidate(c call) {
	caller := callerOf(c.Call.Actor)
	stated, _ := f.isStatedProvider(c.Evidence)
	if !stated && !caller.mayBeProvider() {
		return
	}
	acts, agrees, contradicts := c.Rest != nil && !c.OnParent, false, false
	for _, w := range c.Writes {
		if c.OnParent && !f.claim.Has(w.Key) {
			continue
		}
		want := f.declared(w.Key)
		comparable := want != catalog.Unknown && w.Value != catalog.Unknown && !c.Time.Before(f.Judged)
		acts, agrees = true, agrees || comparable && w.Value.Same(want)
		contradicts = contradicts || comparable && !w.Value.Same(want)
	}
	if acts && (agrees || !contradicts) {
		f.Learner.noteCall(candidateCall{Caller: caller, Time: c.second().From, Stated: stated})
	}
}

// learnPrincipals infers from the operations that are over by a time.
func (f *fold) learnPrincipals(now time.Time) {
	for _, c := range f.Learner.finish(now) {
		f.infer(Inference{ProviderKey: f.Last.ConfigKey(), Caller: c.Caller, Stated: c.Stated})
	}
}

// noteCandidateElsewhere takes in a call that is only ruled out by where the provider
// has written. That follows from what is learned here, so it must not decide it.
func (f *fold) noteCandidateElsewhere(e drift.Evidence, view catalog.View) {
	if len(f.Names.shown().Accounts) > 0 || len(view.Identity.Accounts) == 0 {
		return
	}
	view.Identity.Accounts = nil
	if effect, about := f.kind.Effect(*e.Call, view); about {
		f.noteCandidate(call{Evidence: e, Effect: effect})
	}
}
