package store

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded/embeddedtest"
)

func edge(at time.Time) *drift.Edge { return &drift.Edge{Earliest: at, Latest: at.Add(time.Second)} }

func incident(id string, start int) drift.Incident {
	return drift.Incident{
		ID: id, Outcome: drift.Pending, Window: drift.Window{Start: *edge(minute(start))},
		Resource: drift.Resource{ControlPlane: "prod", APIVersion: "s3.aws.upbound.io/v1beta1", Kind: "Bucket", Name: "invoices", UID: "1"},
		External: drift.External{Name: "invoices-x7k2p", Service: "s3", Account: "111122223333"},
		Fields:   []drift.Field{{Path: "acl", Desired: `"private"`, Observed: `"public-read"`}},
		Record:   drift.Record{Revision: 1, Revised: minute(100)},
	}
}

func revised(in drift.Incident, change func(*drift.Incident)) drift.Incident {
	in.Revision, in.Revised = in.Revision+1, in.Revised.Add(time.Minute)
	change(&in)
	return in
}

func sampleIncidents() []drift.Incident {
	closed, open, odd, withdrawn, superseded := incident("closed", 0), incident("open", 10), incident("odd", 30), incident("withdrawn", 40), incident("superseded", 50)
	closed.Outcome, closed.Window.End = drift.Reverted, edge(minute(5))
	closed.Actor = &drift.Actor{Name: "Oncall@example.com", ARN: "arn:first"}
	closed.Changes = []drift.Change{{EventName: "PutBucketAcl", Actor: *closed.Actor}, {Actor: drift.Actor{Name: "second", ARN: "arn:second"}}}
	odd.Outcome, odd.Actor = drift.Paused, &drift.Actor{Name: hostile}
	odd.Resource = drift.Resource{ControlPlane: hostile, Kind: hostile, Name: hostile, UID: "2"}
	odd.External = drift.External{Account: hostile}
	withdrawn.Withdrawn, superseded.SupersededBy = true, "open"
	return []drift.Incident{closed, open, odd, withdrawn, superseded}
}

func listed(t *testing.T, s *Store, f Filter, pageSize int) (ids []string) {
	t.Helper()
	for after := (Position{}); ; {
		page, err := s.Incidents(t.Context(), f, after, pageSize)
		check(t, err)
		for _, in := range page {
			ids, after = append(ids, in.ID), PositionOf(in)
		}
		if len(page) < pageSize {
			return ids
		}
	}
}

func testRevisions(t *testing.T, s *Store) {
	ctx := t.Context()
	first := incident("first", 10)
	moved := revised(first, func(in *drift.Incident) { in.Window.Start = *edge(minute(10).AddDate(0, -2, 0)) })
	for _, in := range []drift.Incident{first, first, moved, moved} {
		check(t, s.AddRevisions(ctx, []drift.Incident{in}))
	}
	equal(t, "list", []string{"first"}, listed(t, s, Filter{}, 10))
	equal(t, "view", []string{"('first',2)"}, column(t, s, "SELECT (id, revision) FROM incidents"))

	gone := revised(moved, func(in *drift.Incident) { in.SupersededBy = "second" })
	second, third := incident("second", 9), incident("third", 8)
	second.SupersededBy = "third"
	check(t, s.AddRevisions(ctx, []drift.Incident{gone, second, third}))
	equal(t, "list", []string{"third"}, listed(t, s, Filter{Withdrawn: true}, 10))
	equal(t, "view", []string{"third"}, column(t, s, "SELECT id FROM incidents"))
	equal(t, "view by the old start", nil, column(t, s, "SELECT id FROM incidents WHERE start_earliest > '2026-03-02 12:09:30'"))
	equal(t, "list by the old start", nil, listed(t, s, Filter{Within: drift.Span{Until: minute(0)}}, 10))

	got, err := s.Incident(ctx, "first")
	check(t, err)
	equal(t, "what the first ID resolves to", third, got)
	revisions, err := s.Revisions(ctx, "first")
	check(t, err)
	equal(t, "revisions", []drift.Incident{first, moved, gone}, revisions)
	equal(t, "revisions view", []string{"5"}, column(t, s, "SELECT count() FROM incident_revisions"))

	if _, err := s.Incident(ctx, hostile); !errors.Is(err, ErrNotFound) {
		t.Errorf("an unknown incident gave %v", err)
	}
	if _, err := s.Revisions(ctx, hostile); !errors.Is(err, ErrNotFound) {
		t.Errorf("the revisions of an unknown incident gave %v", err)
	}
}

func testRecent(t *testing.T, s *Store) {
	ctx := t.Context()
	samples := sampleIncidents()
	check(t, s.AddRevisions(ctx, samples))
	check(t, s.AddRevisions(ctx, []drift.Incident{revised(samples[1], func(in *drift.Incident) { in.Window.End = edge(minute(11)) })}))
	for horizon, want := range map[time.Time][]string{
		{}:                          {"closed 1", "open 2", "superseded 1", "withdrawn 1"},
		minute(11).Add(time.Second): {"open 2", "superseded 1", "withdrawn 1"},
		minute(12):                  {"superseded 1", "withdrawn 1"},
	} {
		recent, err := s.RecentIncidents(ctx, map[drift.ResourceID]time.Time{"prod/1": horizon, "prod/other": {}})
		check(t, err)
		var got []string
		for _, in := range recent["prod/1"] {
			got = append(got, fmt.Sprint(in.ID, " ", in.Revision))
		}
		slices.Sort(got)
		equal(t, fmt.Sprint("incidents from ", horizon), want, got)
	}
}

func testFilters(t *testing.T, s *Store) {
	check(t, s.AddRevisions(t.Context(), sampleIncidents()))
	for name, c := range map[string]struct {
		filter Filter
		want   []string
	}{
		"none":                          {Filter{}, []string{"odd", "open", "closed"}},
		"withdrawn too":                 {Filter{Withdrawn: true}, []string{"withdrawn", "odd", "open", "closed"}},
		"a period keeps old open ones":  {Filter{Within: drift.Span{From: minute(20), Until: minute(25)}}, []string{"open"}},
		"a period that touches the end": {Filter{Within: drift.Span{From: minute(5).Add(time.Second), Until: minute(6)}}, []string{"closed"}},
		"a period past any column":      {Filter{Within: drift.Span{From: minute(0).AddDate(-900, 0, 0), Until: minute(0).AddDate(900, 0, 0)}}, []string{"odd", "open", "closed"}},
		"control plane":                 {Filter{ControlPlane: "prod"}, []string{"open", "closed"}},
		"account":                       {Filter{Account: "111122223333"}, []string{"open", "closed"}},
		"kind in another case":          {Filter{Kind: "bucket"}, []string{"open", "closed"}},
		"name in the cloud":             {Filter{Name: "invoices-x7k2p"}, []string{"open", "closed"}},
		"actor in another case":         {Filter{Actor: "oncall@EXAMPLE.com"}, []string{"closed"}},
		"a later change's actor by ARN": {Filter{Actor: "arn:second"}, []string{"closed"}},
		"outcomes":                      {Filter{Outcomes: []string{"reverted", "paused", hostile}}, []string{"odd", "closed"}},
		"text stays text":               {Filter{ControlPlane: hostile, Account: hostile, Kind: hostile, Name: hostile, Actor: hostile}, []string{"odd"}},
		"nothing":                       {Filter{Name: "%"}, nil},
	} {
		equal(t, name, c.want, listed(t, s, c.filter, 10))
	}
}

// Starts tie, and move far from their anchors in both directions.
func testPaging(t *testing.T, s *Store) {
	dice := rand.New(rand.NewPCG(1, 2))
	incidents := make([]drift.Incident, 60)
	for i := range incidents {
		incidents[i] = incident(fmt.Sprint(dice.Uint64()), dice.IntN(20))
	}
	check(t, s.AddRevisions(t.Context(), incidents))
	for i := range 20 {
		incidents[i] = revised(incidents[i], func(in *drift.Incident) { in.Window.Start = *edge(minute(dice.IntN(60) - 20)) })
	}
	check(t, s.AddRevisions(t.Context(), incidents[:20]))

	slices.SortFunc(incidents, func(a, b drift.Incident) int {
		return cmp.Or(b.Window.Start.Earliest.Compare(a.Window.Start.Earliest), cmp.Compare(a.ID, b.ID))
	})
	var want []string
	for _, in := range incidents {
		want = append(want, in.ID)
	}
	equal(t, "IDs", want, listed(t, s, Filter{}, 7))
}

func testRepair(t *testing.T, s *Store) {
	ctx := t.Context()
	first := incident("first", 0)
	check(t, s.AddRevisions(ctx, []drift.Incident{first}))
	check(t, s.conn.Exec(ctx, "ALTER TABLE latest_revisions ADD CONSTRAINT failing CHECK revision = 1"))
	second := revised(first, func(in *drift.Incident) { in.Outcome = drift.Unenforced })
	if s.AddRevisions(ctx, []drift.Incident{second}) == nil {
		t.Fatal("the insert did not fail")
	}
	check(t, s.conn.Exec(ctx, "ALTER TABLE latest_revisions DROP CONSTRAINT failing"))

	last, err := s.Recover(ctx)
	check(t, err)
	revisions, err := s.Revisions(ctx, "first")
	check(t, err)
	got, err := s.Incident(ctx, "first")
	check(t, err)
	equal(t, "latest revision", revisions[len(revisions)-1], got)
	equal(t, "last stamp", got.Revised, last)
}

// The first page and one incident should cost about the same at any size.
func BenchmarkIncidents(b *testing.B) {
	for _, size := range []int{50_000, 5_000_000} {
		s := open(b, embeddedtest.ClickHouse(b).HTTP)
		check(b, s.conn.Exec(b.Context(), `
			INSERT INTO latest_revisions (id, revision, anchor, start_earliest, outcome, body)
			SELECT hex(sipHash64(number)), 1, toDateTime64('2026-01-01', 3) + number * 5 AS start, start, 'reverted', '{}'
			FROM numbers(?)`, size))
		id := column(b, s, "SELECT hex(sipHash64(toUInt64(1000)))")[0]
		b.Run(fmt.Sprint("first page of ", size), func(b *testing.B) {
			for b.Loop() {
				_, err := s.Incidents(b.Context(), Filter{}, Position{}, 100)
				check(b, err)
			}
		})
		b.Run(fmt.Sprint("one of ", size), func(b *testing.B) {
			for b.Loop() {
				_, err := s.Incident(b.Context(), id)
				check(b, err)
			}
		})
	}
}
