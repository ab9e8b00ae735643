package drift

import "time"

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
}
