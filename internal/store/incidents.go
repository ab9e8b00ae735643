package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Filter selects incidents. What is left zero selects all.
type Filter struct {
	// Within selects the windows that may overlap it.
	Within       drift.Span
	ControlPlane string
	Account      string
	// Kind is matched in any letter case.
	Kind string
	// Name is the resource's name in Kubernetes or in its cloud.
	Name string
	// Actor is the name, in any letter case, or the ARN behind any of the changes.
	Actor    string
	Outcomes []string
	// Withdrawn adds the incidents that later evidence disproved.
	Withdrawn bool
}

// A Position is a place in the list of incidents. The zero Position is its top.
type Position struct {
	Start time.Time
	ID    string
}

// PositionOf returns the place just after an incident.
func PositionOf(in drift.Incident) Position { return Position{in.Window.Start.Earliest, in.ID} }

// Incidents returns a page of incidents, those that began last first.
func (s *Store) Incidents(ctx context.Context, f Filter, after Position, limit int) ([]drift.Incident, error) {
	if after.ID == "" {
		after.Start = never()
	}
	q := query{name: "incidents", params: params{
		"control_plane": f.ControlPlane, "account": f.Account, "kind": f.Kind, "name": f.Name, "actor": f.Actor,
		"outcomes": append([]string{}, f.Outcomes...), "withdrawn": f.Withdrawn,
		"after_start": after.Start, "after_id": after.ID, "limit": limit,
	}}
	maps.Copy(q.params, period(f.Within))
	return bodies[drift.Incident](ctx, s, q)
}

// Incident returns the latest revision of an incident or, if it was superseded,
// of the one in which it lives on.
func (s *Store) Incident(ctx context.Context, id string) (drift.Incident, error) {
	for seen := []string{}; !slices.Contains(seen, id); {
		found, err := bodies[drift.Incident](ctx, s, query{name: "incident", params: params{"id": id}})
		switch {
		case err != nil:
			return drift.Incident{}, err
		case len(found) == 0:
			return drift.Incident{}, ErrNotFound
		case found[0].SupersededBy == "":
			return found[0], nil
		}
		seen, id = append(seen, id), found[0].SupersededBy
	}
	return drift.Incident{}, fmt.Errorf("incident %q is superseded by way of itself", id)
}

// Revisions returns every revision that was stored under an ID, oldest first.
func (s *Store) Revisions(ctx context.Context, id string) ([]drift.Incident, error) {
	revisions, err := bodies[drift.Incident](ctx, s, query{name: "revisions", params: params{"id": id}})
	if err == nil && len(revisions) == 0 {
		return nil, ErrNotFound
	}
	return revisions, err
}
