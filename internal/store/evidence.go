package store

import (
	"context"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

type evidenceRow struct {
	ID           string    `ch:"id"`
	Channel      string    `ch:"channel"`
	Import       string    `ch:"import_name"`
	Time         time.Time `ch:"time"`
	Type         string    `ch:"type"`
	ControlPlane string    `ch:"control_plane"`
	ResourceID   string    `ch:"resource_id"`
	Collector    string    `ch:"collector"`
	Arrived      time.Time `ch:"arrived"`
	Backfill     bool      `ch:"backfill"`
	Rank         uint8     `ch:"authority"`
	Stored       time.Time `ch:"stored"`
	Body         string    `ch:"body"`
}

func evidenceRowOf(e drift.Evidence, body string, at time.Time) evidenceRow {
	row := evidenceRow{
		ID: e.ID, Time: e.Time, Type: e.Type(), Stored: at, Body: body,
		Channel: string(e.Origin.Channel), Collector: e.Origin.Collector, Arrived: storable(e.Origin.Arrived),
		Backfill: e.Origin.Backfill, Rank: e.Origin.Rank(), Import: e.Origin.ImportName(),
	}
	row.ControlPlane, _ = e.ControlPlane()
	if r, ok := e.Resource(); ok {
		row.ResourceID = string(r.ID())
	}
	if e.Coverage != nil {
		row.ControlPlane = e.Coverage.Scope.ControlPlane
	}
	return row
}

// Copies returns what each channel brought of the given facts. The copies of one
// fact are together, the preferred one first.
func (s *Store) Copies(ctx context.Context, ids []string) ([]drift.Evidence, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return bodies[drift.Evidence](ctx, s, query{name: "copies", sets: sets{"ids": keys(ids)}})
}

// Evidence returns the preferred copy of each of the given facts, oldest first,
// without the keys in URLs that an earlier release may have stored.
func (s *Store) Evidence(ctx context.Context, ids []string) ([]drift.Evidence, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	copies, err := bodies[drift.Evidence](ctx, s, query{name: "copies_shown", sets: sets{"ids": keys(ids)}})
	preferred := slices.CompactFunc(copies, func(a, b drift.Evidence) bool { return a.ID == b.ID })
	slices.SortStableFunc(preferred, func(a, b drift.Evidence) int { return a.Time.Compare(b.Time) })
	for i, e := range preferred {
		preferred[i] = redact.Shown(e)
	}
	return preferred, err
}

// EvidenceIDs returns a page of the IDs of all evidence but coverage, in order.
func (s *Store) EvidenceIDs(ctx context.Context, after string, limit int) ([]string, error) {
	return page(ctx, s, "evidence_ids", after, limit)
}

func page[ID ~string](ctx context.Context, s *Store, name string, after ID, limit int) ([]ID, error) {
	return texts[ID](ctx, s, query{name: name, params: params{"after": string(after), "limit": limit}})
}

// Size returns how many resources there are, and how many copies of evidence
// about them.
func (s *Store) Size(ctx context.Context) (evidence, resources int, err error) {
	size, err := one[struct {
		Evidence  uint64 `ch:"evidence"`
		Resources uint64 `ch:"resources"`
	}](ctx, s, query{name: "size"})
	return int(size.Evidence), int(size.Resources), err
}
