package coverage

import (
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// ServiceWatched reports whether, at some moment since a time, every kind of a resource's
// service was watched in its control plane. A watch has listed what it covers.
func (m *Map) ServiceWatched(r drift.Resource, since time.Time) bool {
	service, _, _ := strings.Cut(r.Group(), ".")
	watched := m.read[drift.Scope{Source: drift.SourceKubernetes, ControlPlane: r.ControlPlane}]
	for scope, unread := range m.unread {
		_, group, _ := strings.Cut(scope.GroupKind, ".")
		if scope.ControlPlane == r.ControlPlane && strings.HasPrefix(group, service+".") {
			watched = watched.Without(unread)
		}
	}
	return len(watched) > 0 && !watched[len(watched)-1].Until.Before(since)
}
