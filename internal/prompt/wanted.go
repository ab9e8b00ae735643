// Package prompt has a provider revert a manual change at once, and not at its
// next poll. The reporter's Asker knows which changes want that. A collector's
// Answerer decides, sets one annotation, and publishes what it did as evidence.
//
// Neither remembers anything that matters: the Asker goes by the incidents, and
// the Answerer by the annotation, so either can be restarted at any moment.
package prompt

import (
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// maxUndeclared keeps a request small. More paths count as one of unknown effect.
const maxUndeclared = 100

// Criteria say which changes are worth a prompt.
type Criteria struct {
	Severity drift.Severity
	MaxAge   time.Duration
}

// wanted returns an incident's last change, if that still wants a prompt.
func (c Criteria) wanted(in drift.Incident, now time.Time) (drift.Change, bool) {
	// With no call, the provider found the drift itself.
	if in.Outcome != drift.Pending || !in.Stands() || len(in.Changes) == 0 ||
		in.Historical || in.Retrospective || in.Exception != nil || in.Severity.Rank() < c.Severity.Rank() {
		return drift.Change{}, false
	}
	change := in.Changes[len(in.Changes)-1]
	settled := slices.ContainsFunc(in.Prompts, func(p drift.Prompted) bool { return p.Settles(change) })
	return change, !settled && now.Sub(change.Time).Abs() <= c.MaxAge
}

// request returns the request that one resource's incidents call for, if any.
// It is about the latest change that is wanted and was read as it happened.
func (c Criteria) request(
	incidents []drift.Incident, live func(eventID string) bool, now time.Time,
) (drift.PromptRequest, bool) {
	request := drift.PromptRequest{Sent: now}
	for _, in := range incidents {
		if in.Window.End != nil || !in.Stands() {
			continue
		}
		if change, ok := c.wanted(in, now); ok && live(change.EventID) && change.Time.After(request.Changed) {
			request.Resource, request.Change, request.Changed = in.Resource, change.EventID, change.Time
		}
		request.Excepted = request.Excepted || in.Exception != nil
		for _, field := range in.Fields {
			if path, _, _ := strings.Cut(field.Path, "["); !field.Declared {
				request.Undeclared = append(request.Undeclared, path)
			}
		}
	}
	slices.Sort(request.Undeclared)
	request.Undeclared = slices.Compact(request.Undeclared)
	if len(request.Undeclared) > maxUndeclared {
		request.Undeclared = []string{"(many)"}
	}
	return request, request.Change != ""
}
