package store

import (
	"context"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

type revisionRow struct {
	resourceColumns
	ID            string     `ch:"id"`
	Revision      uint32     `ch:"revision"`
	Revised       time.Time  `ch:"revised"`
	Anchor        time.Time  `ch:"anchor"`
	SupersededBy  string     `ch:"superseded_by"`
	Withdrawn     bool       `ch:"withdrawn"`
	Outcome       string     `ch:"outcome"`
	StartEarliest time.Time  `ch:"start_earliest"`
	StartLatest   time.Time  `ch:"start_latest"`
	EndEarliest   *time.Time `ch:"end_earliest"`
	EndLatest     *time.Time `ch:"end_latest"`
	Attribution   string     `ch:"attribution"`
	Actors        []string   `ch:"actors"`
	ActorARNs     []string   `ch:"actor_arns"`
	EventNames    []string   `ch:"event_names"`
	Fields        []string   `ch:"fields"`
	Historical    bool       `ch:"historical"`
	Body          string     `ch:"body"`

	Severity         string     `ch:"severity"`
	Rule             string     `ch:"rule"`
	Controls         []string   `ch:"controls"`
	AllowedSeconds   int64      `ch:"allowed_seconds"`
	Exception        string     `ch:"exception"`
	ExceptionExpires *time.Time `ch:"exception_expires"`
	Substance        string     `ch:"substance"`
	FormerIDs        []string   `ch:"former_ids"`
	Words            string     `ch:"words"`
	Owner            string     `ch:"owner"`
	Labels           []string   `ch:"labels"`
}

// rowOf leaves out the anchor, and the body, which is the one in the ledger.
func rowOf(in drift.Incident) (revisionRow, error) {
	row := revisionRow{
		resourceColumns: describe(in.Resource.ID(), in.Resource, in.External),
		ID:              in.ID, Revision: uint32(in.Revision), Revised: in.Revised,
		SupersededBy: in.SupersededBy, Withdrawn: in.Withdrawn,
		Outcome: string(in.Outcome), Attribution: string(in.Attribution), Historical: in.Historical,
		StartEarliest: storable(in.Window.Start.Earliest), StartLatest: storable(in.Window.Start.Latest),
		Severity: string(in.Severity), Rule: in.Rule, Controls: in.Controls, AllowedSeconds: in.AllowedSeconds,
		Substance: in.Substance(), FormerIDs: in.FormerIDs, Words: words(in),
		Owner: in.Owner.Name, Labels: pairs(in.Labels),
	}
	if in.Exception != nil {
		row.Exception, row.ExceptionExpires = in.Exception.Name, new(storable(in.Exception.Expires))
	}
	if end := in.Window.End; end != nil {
		row.EndEarliest, row.EndLatest = new(storable(end.Earliest)), new(storable(end.Latest))
	}
	if in.Actor != nil {
		row.Actors, row.ActorARNs = []string{in.Actor.Name}, []string{in.Actor.ARN}
	}
	for _, change := range in.Changes {
		row.Actors = with(row.Actors, change.Actor.Name)
		row.ActorARNs = with(row.ActorARNs, change.Actor.ARN)
		row.EventNames = with(row.EventNames, change.EventName)
	}
	for _, field := range in.Fields {
		row.Fields = append(row.Fields, field.Path)
	}
	return row, nil
}

// pairs spells labels as key=value, in order.
func pairs(labels map[string]string) []string {
	all := make([]string, 0, len(labels))
	for key, value := range labels {
		all = append(all, key+"="+value)
	}
	slices.Sort(all)
	return all
}

func with(list []string, value string) []string {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}

// anchors returns the keys under which earlier revisions were stored.
func (s *Store) anchors(ctx context.Context, revisions []drift.Incident) (map[string]time.Time, error) {
	var resources, ids []member
	for _, in := range revisions {
		if in.Revision > 1 {
			resources, ids = append(resources, member{key: string(in.Resource.ID())}), append(ids, member{key: in.ID})
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := all[revisionRow](ctx, s, query{name: "anchors", sets: sets{"resources": resources, "ids": ids}})
	anchors := make(map[string]time.Time, len(rows))
	for _, row := range rows {
		anchors[row.ID] = row.Anchor
	}
	return anchors, err
}

// RecentIncidents returns, for each resource, the latest revisions of the
// incidents that are open or may have ended at or after its horizon. Superseded
// and withdrawn ones are among them.
func (s *Store) RecentIncidents(ctx context.Context, horizons map[drift.ResourceID]time.Time) (map[drift.ResourceID][]drift.Incident, error) {
	if len(horizons) == 0 {
		return nil, nil
	}
	members := make([]member, 0, len(horizons))
	for id, horizon := range horizons {
		members = append(members, member{string(id), horizon})
	}
	incidents, err := bodies[drift.Incident](ctx, s, query{name: "recent_incidents", sets: sets{"horizons": members}})
	recent := map[drift.ResourceID][]drift.Incident{}
	for _, in := range incidents {
		// Columns are cut to the millisecond, and a horizon need not be.
		if id := in.Resource.ID(); in.Window.End == nil || !in.Window.End.Latest.Before(horizons[id]) {
			recent[id] = append(recent[id], in)
		}
	}
	return recent, err
}
