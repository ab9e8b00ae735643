package drift

import "time"

// Coverage is a collector's report that it has read a scope for a span of time
// or, with a Problem, that it could not. Heartbeats repeat From and move Until.
type Coverage struct {
	Scope Scope `json:"scope"`
	Span
	// Problem is one line that names the cause and what to do about it.
	Problem string `json:"problem,omitempty"`
	// Lost means that the problem cost evidence, such as an unreadable log file,
	// so that reading on through the same channel does not make up for it.
	Lost bool `json:"lost,omitzero"`
	// Idle means that the problem is no failure: a trail was listed for the span,
	// and had no log file for the part of it that is not reported as read.
	Idle bool `json:"idle,omitzero"`

	// Omission is set if it was CloudTrail that left out what is Lost, and Service
	// if only that service's calls are.
	Omission Omission `json:"omission,omitempty"`
	Service  string   `json:"service,omitempty"`

	// Caveat says, of a period that was read, why the log may lack calls that nobody
	// knows of. Unconfirmed is then the service that it has never been seen to log,
	// or AllServices. A later report of the same period can confirm it.
	Caveat      string `json:"caveat,omitempty"`
	Unconfirmed string `json:"unconfirmed,omitempty"`

	// BackfillGoal is set while the collector is still reading back to this time.
	BackfillGoal time.Time `json:"backfillGoal,omitzero"`
}

// AllServices stands in the place of one service's name.
const AllServices = "*"

// An Omission is a way in which CloudTrail leaves something out.
type Omission string

// The omissions.
const (
	// OmittedBySelectors are the calls that a trail's event selectors do not take.
	OmittedBySelectors Omission = "selectors"
	// OmittedParameters are those of a call that was too large, in every channel.
	OmittedParameters Omission = "parameters"
)

// SelectorsRemedy says what to do about event selectors that leave out writes.
const SelectorsRemedy = "make the trail log all management writes with aws cloudtrail put-event-selectors, " +
	"or add --lookup-events, to which selectors do not apply"
