package store

import (
	"maps"
	"strings"
	"text/template"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Filter selects incidents. What is left zero selects all.
type Filter struct {
	// ControlPlanes are those that the caller may see. Nil is all, and empty is none.
	ControlPlanes []string

	// IDs are present ones, not former.
	IDs []string
	// Within selects the windows that may overlap it.
	Within       drift.Span
	ControlPlane string
	// Labels must all be among those of the control plane.
	Labels map[string]string
	// Owner is an owner's name, exactly.
	Owner    string
	Resource drift.ResourceID
	Account  string
	// Kind is matched in any letter case.
	Kind string
	// Name is the resource's name in Kubernetes or in its cloud.
	Name string
	// Actor is the name, in any letter case, or the ARN behind any of the changes.
	Actor      string
	Outcomes   []string
	Severities []string
	// Control is as in soc2:CC8.1, or a framework alone, in any letter case.
	Control string
	// Reviews are review states.
	Reviews []string
	// Search holds words that must all occur, in any letter case: see words.
	Search        string
	Overdue, Open bool
	// Withdrawn adds the incidents that later evidence disproved.
	Withdrawn bool
}

// words returns the text in which Filter.Search looks.
func words(in drift.Incident) string {
	r, x := in.Resource, in.External
	all := append([]string{
		in.ID, r.ControlPlane, r.String(), x.Name, x.ARN, x.Account, x.Region, in.Rule, in.Risk, in.Owner.Name,
	}, in.FormerIDs...)
	if in.Exception != nil {
		all = append(all, in.Exception.Name)
	}
	for _, c := range in.Changes {
		for _, word := range []string{c.EventID, c.EventName, c.Actor.Name, c.Actor.ARN, c.Actor.Address} {
			all = with(all, word)
		}
	}
	for _, f := range in.Fields {
		all = append(all, f.Path)
	}
	return strings.ToLower(strings.Join(all, " "))
}

// lists returns the queries that take a Filter. They are templates, which only
// choose among clauses, so that a filter that is not set costs nothing.
func lists() (*template.Template, error) {
	return template.ParseFS(files, "queries/matching.sql", "queries/page*.sql", "queries/each.sql",
		"queries/count.sql", "queries/overview.sql", "queries/facets.sql")
}

// list returns one of those queries, in which open windows last until now.
func (s *Store) list(name string, f Filter, now time.Time, more params) (query, error) {
	q := query{name: name, sets: sets{}, params: params{
		"now": now, "restricted": f.ControlPlanes != nil, "by_ids": len(f.IDs) > 0, "control_plane": f.ControlPlane,
		"resource": string(f.Resource),
		"account":  f.Account, "kind": f.Kind, "name": f.Name, "actor": f.Actor, "control": f.Control,
		"outcomes": append([]string{}, f.Outcomes...), "severities": append([]string{}, f.Severities...),
		"reviews":  append([]string{}, f.Reviews...),
		"has_from": !f.Within.From.IsZero(), "has_until": !f.Within.Until.IsZero(),
		"labels": append([]string{}, drift.LabelPairs(f.Labels)...), "owner": f.Owner,
		"search":  strings.Fields(strings.ToLower(f.Search)),
		"overdue": f.Overdue, "open": f.Open, "withdrawn": f.Withdrawn,
	}}
	maps.Copy(q.params, period(f.Within))
	maps.Copy(q.params, more)
	if f.ControlPlanes != nil {
		q.sets["control_planes"] = keys(f.ControlPlanes)
	}
	if len(f.IDs) > 0 {
		q.sets["ids"] = keys(f.IDs)
	}
	var sql strings.Builder
	err := s.lists.ExecuteTemplate(&sql, name+".sql", q.params)
	q.sql = sql.String()
	return q, err
}
