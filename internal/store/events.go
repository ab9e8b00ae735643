package store

import (
	"context"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// A Revision is one that has a leaf in the ledger, with what is known of its cause.
type Revision struct {
	drift.Incident
	// Position is that of its leaf.
	Position int64
	// Live means that the incident, under any of its IDs, has not always been
	// historical.
	Live bool
	// Learned is when the last of the evidence that it cites was stored. It is zero
	// if the revision only takes another view of the past: the rules have changed since,
	// or that evidence was imported or backfilled and the window is closed.
	Learned time.Time
}

// A RevisionPage is the revisions in a part of the ledger.
type RevisionPage struct {
	Revisions []Revision
	// Lost are the positions of leaves whose rows have expired or were tampered with.
	Lost []int64
	// Next is where to go on. It is before the start if the ledger is that short.
	Next int64
}

type momentRow struct {
	Key  string    `ch:"key"`
	Time time.Time `ch:"time"`
}

// RevisionsFrom returns some revisions in the ledger's order, from a position on.
// It stops before one whose row is still being stored.
func (s *Store) RevisionsFrom(ctx context.Context, from int64, limit int) (RevisionPage, error) {
	ends, err := all[StoredLeaf](ctx, s, query{name: "events_ends", params: params{"from": from}})
	if err != nil {
		return RevisionPage{}, err
	}
	if len(ends) == 0 {
		_, size, err := s.LastLeaf(ctx)
		return RevisionPage{Next: min(from, size)}, err
	}
	// An entry's leaves and rows are stored side by side, but before the next entry's.
	page, whole := RevisionPage{Next: int64(ends[0].Position) + 1}, from
	if len(ends) > 1 {
		whole = int64(ends[1].Position) + 1
	}
	leaves, err := all[StoredLeaf](ctx, s,
		query{name: "events_leaves", params: params{"from": from, "until": page.Next, "limit": limit}})
	if err != nil || len(leaves) == 0 {
		return page, err
	}
	if len(leaves) == limit {
		page.Next = int64(leaves[limit-1].Position) + 1
	}
	rows, err := s.revisionsOf(ctx, leaves)
	if err != nil {
		return RevisionPage{}, err
	}
	for i, leaf := range leaves {
		switch position := int64(leaf.Position); {
		case rows[i] != nil:
			page.Revisions = append(page.Revisions,
				Revision{Incident: *rows[i], Position: position, Live: !rows[i].Historical})
		case position < whole:
			page.Lost = append(page.Lost, position)
		default:
			page.Next = position
			return page, s.trace(ctx, page.Revisions)
		}
	}
	return page, s.trace(ctx, page.Revisions)
}

// revisionsOf returns the row of each leaf, or nil.
func (s *Store) revisionsOf(ctx context.Context, leaves []StoredLeaf) ([]*drift.Incident, error) {
	parsed := make([]ledger.Leaf, len(leaves))
	ids, digests := make([]member, len(leaves)), make([]member, len(leaves))
	for i, stored := range leaves {
		parsed[i], _ = ledger.ParseLeaf(stored.Line) // a damaged one has no row
		ids[i].key, digests[i].key = parsed[i].Subject(), parsed[i].Digest.String()
	}
	found := map[ledger.Digest]*drift.Incident{}
	err := stream(ctx, s, query{name: "events_bodies", sets: sets{"ids": ids, "digests": digests}},
		func(row bodyRow) error {
			if in, err := decode[drift.Incident](row.Body); err == nil {
				found[ledger.Sum(row.Body)] = &in
			}
			return nil
		})
	rows := make([]*drift.Incident, len(leaves))
	for i, leaf := range parsed {
		rows[i] = found[leaf.Digest]
	}
	return rows, err
}

// trace finds out what revisions came from.
func (s *Store) trace(ctx context.Context, revisions []Revision) error {
	if err := s.traceLives(ctx, revisions); err != nil {
		return err
	}
	var cited []member
	for _, r := range revisions {
		if !r.Historical {
			for _, c := range r.Evidence {
				cited = append(cited, member{key: c.ID})
			}
		}
	}
	if len(cited) == 0 {
		return nil
	}
	rows, err := s.arrivals(ctx, cited)
	if err != nil {
		return err
	}
	arrivals := map[string][]arrival{}
	for _, row := range rows {
		arrivals[row.ID] = append(arrivals[row.ID], row)
	}
	records, err := all[momentRow](ctx, s, query{name: "events_rules"})
	for i, r := range revisions {
		last := lastArrival(r.Incident, arrivals)
		overruled := func(ruling momentRow) bool {
			return ruling.Time.After(last.Stored) && !ruling.Time.After(r.Revised)
		}
		past := r.Historical || r.Retrospective || last.Historical && r.Window.End != nil
		if !past && !slices.ContainsFunc(records, overruled) {
			revisions[i].Learned = last.Stored
		}
	}
	return err
}

// traceLives marks the historical revisions of incidents that were once live.
func (s *Store) traceLives(ctx context.Context, revisions []Revision) error {
	var resources, ids []member
	for _, r := range revisions {
		if r.Historical && (r.Revision > 1 || len(r.FormerIDs) > 0) {
			resources, ids = append(resources, member{key: string(r.Resource.ID())}), append(ids, keys(r.IDs())...)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	rows, err := all[momentRow](ctx, s, query{name: "events_live", sets: sets{"resources": resources, "ids": ids}})
	since := make(map[string]time.Time, len(rows))
	for _, row := range rows {
		since[row.Key] = row.Time
	}
	for i, r := range revisions {
		revisions[i].Live = r.Live || slices.ContainsFunc(r.IDs(), func(id string) bool {
			return !since[id].IsZero() && !since[id].After(r.Revised)
		})
	}
	return err
}

// IDs returns the incident's ID, and then those that it had before.
func (r Revision) IDs() []string { return idsOf(r.Incident) }

type arrival struct {
	ID         string    `ch:"id"`
	Historical bool      `ch:"historical"`
	Stored     time.Time `ch:"first_stored"`
}

// lastArrival returns how the last of a revision's evidence had come. A fact that
// came both ways counts as live.
func lastArrival(in drift.Incident, arrivals map[string][]arrival) (last arrival) {
	for _, c := range in.Evidence {
		var best arrival
		for _, a := range arrivals[c.ID] {
			if !a.Stored.After(in.Revised) && (best.ID == "" || best.Historical) {
				best = a
			}
		}
		if best.Stored.After(last.Stored) || best.Stored.Equal(last.Stored) && !best.Historical {
			last = best
		}
	}
	return last
}

// StoredSince tells which of the given facts were first stored at or after a time: as
// a copy that was read live, and in any way.
func (s *Store) StoredSince(
	ctx context.Context, ids []string, since time.Time,
) (live, atAll map[string]bool, _ error) {
	rows, err := s.arrivals(ctx, keys(ids))
	live, atAll = map[string]bool{}, map[string]bool{}
	for _, row := range rows {
		later := !row.Stored.Before(since)
		otherCopyLater, hasOtherCopy := atAll[row.ID]
		atAll[row.ID] = later && (otherCopyLater || !hasOtherCopy)
		if later && !row.Historical {
			live[row.ID] = true
		}
	}
	return live, atAll, err
}

func (s *Store) arrivals(ctx context.Context, ids []member) ([]arrival, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	file := params{"file": string(drift.ChannelFile)}
	return all[arrival](ctx, s, query{name: "events_arrivals", params: file, sets: sets{"ids": ids}})
}
