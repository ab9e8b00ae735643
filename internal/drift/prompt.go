package drift

import (
	"errors"
	"time"
)

// A PromptRequest asks a collector to have a resource reconciled now. It says
// what only the reporter can know; the collector decides.
type PromptRequest struct {
	Resource Resource  `json:"resource"`
	Sent     time.Time `json:"sent"`
	// Change is the event ID of the call that is to be reverted, and Changed its time.
	Change  string    `json:"change"`
	Changed time.Time `json:"changed"`
	// Undeclared holds the paths of the resource's open drift that no spec
	// declares, and Excepted says that an exception covers some of its drift.
	// A reconcile takes the whole resource, so both bear on any change.
	Undeclared []string `json:"undeclared,omitempty"`
	Excepted   bool     `json:"excepted,omitzero"`
	DryRun     bool     `json:"dryRun,omitzero"`
}

// Validate reports why the request cannot be answered, if so.
func (r PromptRequest) Validate() error {
	const longest = 512 // twice what Kubernetes allows any of these
	for _, text := range []string{
		r.Resource.ControlPlane, r.Resource.APIVersion, r.Resource.Kind, r.Resource.Name, r.Resource.UID, r.Change,
	} {
		if text == "" || len(text)+len(r.Resource.Namespace) > longest {
			return errors.New("the request does not name a resource and a change")
		}
	}
	if r.Sent.IsZero() || r.Changed.IsZero() {
		return errors.New("the request lacks its times")
	}
	return nil
}

// A Prompt is a collector's answer to a request to have a resource reconciled.
type Prompt struct {
	Resource Resource `json:"resource"`
	PromptAnswer
}

// A PromptAnswer is what came of the request about one change.
type PromptAnswer struct {
	// Change and Changed are those of the request.
	Change  string       `json:"change"`
	Changed time.Time    `json:"changed"`
	Result  PromptResult `json:"result"`
	Reason  PromptReason `json:"reason,omitempty"`
}

// Prompted is an answer as an incident lists it.
type Prompted struct {
	// Evidence is the ID of the fact, and Time its time.
	Evidence string    `json:"evidence"`
	Time     time.Time `json:"time"`
	PromptAnswer
}

// A PromptResult says whether the provider was prompted.
type PromptResult string

// The results. Only a deferred request is made again.
const (
	PromptMade     PromptResult = "prompted"
	PromptDryRun   PromptResult = "dry_run"
	PromptRefused  PromptResult = "refused"
	PromptDeferred PromptResult = "deferred"
)

// A PromptReason says why the provider was not prompted.
type PromptReason string

// The reasons for a refusal.
const (
	PromptUnlisted    PromptReason = "group_not_listed"
	PromptGone        PromptReason = "gone"
	PromptPaused      PromptReason = "paused"
	PromptObserveOnly PromptReason = "observe_only"
	PromptOptedOut    PromptReason = "opted_out"
	PromptExcepted    PromptReason = "excepted"
	PromptWouldAbsorb PromptReason = "late_initialization"
	PromptDenied      PromptReason = "denied"
)

// The reasons for a deferral.
const (
	PromptStale         PromptReason = "stale"
	PromptResourceLimit PromptReason = "resource_limit"
	PromptOverallLimit  PromptReason = "overall_limit"
	PromptFailed        PromptReason = "failed"
)

// Evidence returns the prompt as a fact of the given time.
func (p Prompt) Evidence(at time.Time, via Channel) Evidence {
	p.Changed = Instant(p.Changed)
	return identified(Evidence{Time: at, Prompt: &p}, via)
}

// Acted reports whether the provider was prompted, or but for a dry run would have been.
func (a PromptAnswer) Acted() bool { return a.Result == PromptMade || a.Result == PromptDryRun }

// Settles reports whether a change needs no further request. A prompt for a
// later change came after this one too, whatever the collector's clock says.
func (a PromptAnswer) Settles(change Change) bool {
	return a.Change == change.EventID && a.Result != PromptDeferred || a.Acted() && a.Changed.After(change.Time)
}

// String says what happened, in one line.
func (a PromptAnswer) String() string {
	switch a.Result {
	case PromptMade:
		return "Driftwindow asked the provider to reconcile at once"
	case PromptDryRun:
		return "Driftwindow would have asked the provider to reconcile at once, but for the dry run"
	case PromptDeferred:
		return "Driftwindow put off prompting the provider: " + a.Reason.explain()
	}
	return "Driftwindow did not prompt the provider: " + a.Reason.explain()
}

func (r PromptReason) explain() string {
	switch r {
	case PromptUnlisted:
		return "the collector's --prompt-group does not list the resource's API group"
	case PromptGone:
		return "the managed resource is gone, or being deleted"
	case PromptPaused:
		return "reconciliation is paused"
	case PromptObserveOnly:
		return "the management policies allow no revert"
	case PromptOptedOut:
		return "the resource opts out"
	case PromptExcepted:
		return "an exception covers other drift of the resource, which a reconcile could revert too"
	case PromptWouldAbsorb:
		return "late initialization could copy a manual change into the spec"
	case PromptDenied:
		return "Kubernetes denied the collector's request"
	case PromptStale:
		return "the request was too old when it arrived, or the clocks disagree"
	case PromptResourceLimit:
		return "the resource was prompted a moment ago"
	case PromptOverallLimit:
		return "the collector has reached its limit of prompts"
	case PromptFailed:
		return "the request to Kubernetes failed"
	}
	return "the collector gave no known reason"
}
