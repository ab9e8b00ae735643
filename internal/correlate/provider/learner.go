package provider

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// candidateLife outlasts any operation that a call can belong to.
const candidateLife = 5 * time.Minute

// A Learner pairs the control plane's creations and updates with the calls made at the same time.
//
// Rule "learned principal": whoever alone made those calls is the provider.
type Learner struct {
	// Operations are the periods in which the calls of a creation or update may lie,
	// for as long as more of them may come.
	Operations []drift.Span
	// Candidates holds each caller's last call in each operation, and outside them.
	Candidates []Candidate
	// Learned is the time of the last call that showed a principal.
	Learned time.Time
}

// A Candidate is a call that the provider could have made.
type Candidate struct {
	Caller
	drift.Span
	// Stated means that the flags or the cluster name the caller as the provider.
	Stated bool
}

// AddOperation takes in the period of a creation or update. A provider that loops
// makes two a second, so those that overlap count once.
func (l *Learner) AddOperation(span drift.Span) {
	if !slices.ContainsFunc(l.Operations, span.Overlaps) {
		l.Operations = append(l.Operations, span)
	}
}

// OperationFailed forgets the operations under way. Their calls failed, so any that
// was logged is another's.
func (l *Learner) OperationFailed() { l.Operations = nil }

// AddCandidate takes in a call.
func (l *Learner) AddCandidate(c Candidate) {
	operationOf := func(c Candidate) int { return slices.IndexFunc(l.Operations, c.Overlaps) }
	l.Candidates = slices.DeleteFunc(l.Candidates, func(old Candidate) bool {
		operation := operationOf(old)
		replaced := old.Caller == c.Caller && operation == operationOf(c)
		return replaced || operation < 0 && c.From.Sub(old.From) > candidateLife
	})
	l.Candidates = append(l.Candidates, c)
}

// Finish returns the provider's calls of the operations that are over by a time.
func (l *Learner) Finish(now time.Time) (found []Candidate) {
	isOver := func(operation drift.Span) bool { return operation.Until.Add(time.Second).Before(now) }
	for _, operation := range l.Operations {
		if c, ok := l.madeBy(operation); ok && isOver(operation) {
			found, l.Learned = append(found, c), c.From
		}
	}
	l.Operations = slices.DeleteFunc(l.Operations, isOver)
	return found
}

// madeBy returns the call that an operation made. A stated principal explains it
// best, and then one with the usual user agent. Between equals nothing is learned.
func (l *Learner) madeBy(operation drift.Span) (Candidate, bool) {
	calls := slices.DeleteFunc(slices.Clone(l.Candidates), func(c Candidate) bool { return !c.Overlaps(operation) })
	if i := slices.IndexFunc(calls, func(c Candidate) bool { return c.Stated }); i >= 0 {
		return calls[i], true
	}
	if slices.ContainsFunc(calls, func(c Candidate) bool { return c.UsualAgent }) {
		calls = slices.DeleteFunc(calls, func(c Candidate) bool { return !c.UsualAgent })
	}
	if len(calls) == 0 || slices.ContainsFunc(calls, func(c Candidate) bool { return c.Caller != calls[0].Caller }) {
		return Candidate{}, false
	}
	return calls[0], true
}
