package coverage

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Report says what was watched in a period, and what was not.
type Report struct {
	// Period is what was surveyed. A zero From means since the beginning.
	Period     drift.Span  `json:"period"`
	Sources    []Source    `json:"sources"`
	BlindSpots []BlindSpot `json:"blindSpots"`
	// UnknownAccounts is set if some resource names no account, so that no source
	// can be said to have read it.
	UnknownAccounts bool `json:"unknownAccounts,omitzero"`

	// Survey leaves these to its caller, since they follow from correlation.
	Loops     []drift.Loop      `json:"loops"`
	Unmatched []Unmatched       `json:"unmatched"`
	Providers []ProviderSetting `json:"providers"`
}

// Began returns when the first source began to be read, or zero if none has.
// Resources that had gone by then are unknown, and so leave no blind spot.
func (r Report) Began() (first time.Time) {
	for _, s := range r.Sources {
		if !s.ReadSince.IsZero() && (first.IsZero() || s.ReadSince.Before(first)) {
			first = s.ReadSince
		}
	}
	return first
}

// A Source is one scope as one channel reads it, at the end of the period.
type Source struct {
	Scope     drift.Scope   `json:"scope"`
	Channel   drift.Channel `json:"channel"`
	Collector string        `json:"collector,omitempty"`
	State     State         `json:"state"`
	// ReadSince is where the record of the source begins.
	ReadSince time.Time `json:"readSince,omitzero"`
	// ReadUntil is the source's freshness, and is zero if it was never read.
	ReadUntil time.Time `json:"readUntil,omitzero"`
	// Retired is when the source ceased to be expected, if it has.
	Retired time.Time `json:"retired,omitzero"`
	// Problem is the collector's own account of why the source is failing.
	Problem string `json:"problem,omitempty"`
}

// A State says whether a source is being read.
type State string

// The states of a source.
const (
	// Current means that the source is no further behind than is ordinary.
	Current State = "current"
	// Idle means that a trail is being listed, and has delivered nothing of late.
	Idle State = "idle"
	// Failing means that the collector's last word was a problem.
	Failing State = "failing"
	// Silent means that the collector has stopped reporting.
	Silent State = "silent"
	// Imported means that the source is a file, from which no more is expected.
	Imported State = "imported"
	// Retired means that the source's control plane is out of service, and does not report.
	Retired State = "retired"
)

// LiveStates lists the states of a source from which more is expected.
func LiveStates() []State { return []State{Current, Idle, Failing, Silent} }

// A BlindSpot is a period in which drift could have gone unseen or unattributed.
type BlindSpot struct {
	// An empty Account or Region of a CloudTrail Scope is one that is not known.
	Scope drift.Scope `json:"scope"`
	drift.Span
	// Ongoing means that the spot had not ended by the end of the period.
	Ongoing bool  `json:"ongoing"`
	Cause   Cause `json:"cause"`
	// Detail says what happened, and Remedy what to do about it.
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

// A Cause is the kind of a blind spot.
type Cause string

// The causes of blind spots.
const (
	NotWatched     Cause = "not_watched"
	CollectorDown  Cause = "collector_down"
	WatchBroken    Cause = "watch_broken"
	KindUnwatched  Cause = "kind_unwatched"
	NotRead        Cause = "not_read"
	SourceFailing  Cause = "source_failing"
	TrailIdle      Cause = "trail_idle"
	EvidenceLost   Cause = "evidence_lost"
	LoggingStopped Cause = "logging_stopped"
)

// Causes lists them all.
func Causes() []Cause {
	return []Cause{NotWatched, CollectorDown, WatchBroken, KindUnwatched, NotRead, SourceFailing, TrailIdle, EvidenceLost, LoggingStopped}
}

// Managed says where and when a control plane had AWS resources.
type Managed struct {
	ControlPlane, Account, Region string
	// Span has a zero Until while the resources exist.
	Span      drift.Span
	Resources int
}

// Unmatched counts the writes of one kind that were about no managed resource.
type Unmatched struct {
	Account string `json:"account"`
	Region  string `json:"region"`
	Source  string `json:"eventSource"`
	Name    string `json:"eventName"`
	Count   int    `json:"count"`
}
