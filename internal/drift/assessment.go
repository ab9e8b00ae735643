package drift

import (
	"slices"
	"time"
)

// An Assessment is what the policy makes of an incident.
type Assessment struct {
	Severity Severity `json:"severity,omitempty"`
	// Rule names the rule that set the severity, and Risk says what it found.
	Rule string `json:"rule,omitempty"`
	Risk string `json:"risk,omitempty"`
	// Controls are as in soc2:CC8.1.
	Controls []string `json:"controls,omitempty"`
	// AllowedSeconds is the longest window that the policy allows, if it sets one.
	AllowedSeconds int64      `json:"allowedSeconds,omitzero"`
	Exception      *Exception `json:"exception,omitempty"`
}

// A Severity rates a change by what it did.
type Severity string

// The severities. SeverityInfo is a change that exposed nothing.
const (
	SeverityInfo     Severity = "info"
	SeverityLow      Severity = "low"
	SeverityMedium   Severity = "medium"
	SeverityHigh     Severity = "high"
	SeverityCritical Severity = "critical"
)

// Severities lists them all, the least first.
func Severities() []Severity {
	return []Severity{SeverityInfo, SeverityLow, SeverityMedium, SeverityHigh, SeverityCritical}
}

// An Exception marks an incident that the policy expected. It still counts.
type Exception struct {
	Name    string    `json:"name"`
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires"`
	// ApprovedBy makes it a standing approval: what it covers awaits no review.
	ApprovedBy string `json:"approvedBy,omitempty"`
}

// Excepted reports whether an exception covers the whole window, as of a time.
func (i Incident) Excepted(now time.Time) bool {
	return i.Exception != nil && !i.Window.Longest(now).Until.After(i.Exception.Expires)
}

// Approved reports whether a standing approval covers the whole window, as of a time.
func (i Incident) Approved(now time.Time) bool {
	return i.Excepted(now) && i.Exception.ApprovedBy != ""
}

// Overdue reports whether the window, open or closed, may have lasted longer
// than the policy allows, with no exception to cover it. A withdrawn one never was.
func (i Incident) Overdue(now time.Time) bool {
	return i.AllowedSeconds > 0 && i.Window.Longest(now).Duration() > time.Duration(i.AllowedSeconds)*time.Second &&
		!i.Excepted(now) && !i.Withdrawn
}

// Rank orders severities from 1 up, and is 0 for none.
func (s Severity) Rank() int { return slices.Index(Severities(), s) + 1 }
