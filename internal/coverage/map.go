// Package coverage knows what collectors have read, and so what nobody saw.
package coverage

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Map merges coverage reports. Their order and repeats make no difference.
// The zero Map is empty. It is not safe for concurrent use.
type Map struct {
	read   map[drift.Scope]drift.Spans
	unread map[drift.Scope]drift.Spans
	trails map[drift.Scope]trails
}

// Add takes in a piece of coverage evidence, and returns the periods of its
// scope for which it changed the map.
func (m *Map) Add(e drift.Evidence) drift.Spans {
	if m.read == nil {
		m.read, m.unread = map[drift.Scope]drift.Spans{}, map[drift.Scope]drift.Spans{}
		m.trails = map[drift.Scope]trails{}
	}
	report, spans := e.Coverage, m.read
	if report.Scope.Source.IsAuditLog() {
		return m.addTrail(*report, e.Origin.Channel)
	}
	if report.Problem != "" {
		spans = m.unread
	}
	news := spans[report.Scope].Gaps(report.Span)
	spans[report.Scope] = spans[report.Scope].With(report.Span)
	return news
}

// Watched returns when a kind was watched in a control plane.
func (m *Map) Watched(controlPlane, groupKind string) drift.Spans {
	scope := drift.Scope{Source: drift.SourceKubernetes, ControlPlane: controlPlane}
	plane := m.read[scope]
	scope.GroupKind = groupKind
	return plane.Without(m.unread[scope])
}

// Now returns the end of a control plane's watch, which stands in for the
// clock: no time passes for a control plane that nobody watches.
func (m *Map) Now(controlPlane string) time.Time {
	spans := m.read[drift.Scope{Source: drift.SourceKubernetes, ControlPlane: controlPlane}]
	if len(spans) == 0 {
		return time.Time{}
	}
	return spans[len(spans)-1].Until
}
