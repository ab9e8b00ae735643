package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func call(id, actor string, at time.Time, via drift.Channel) drift.Evidence {
	return drift.Call{
		EventID: id, Source: "s3.amazonaws.com", Name: "PutBucketAcl", Account: "111122223333", Region: "eu-west-1",
		Actor: drift.Actor{Name: actor}, Request: `{"bucketName":"invoices"}`,
	}.Evidence(at, via)
}

func testCopies(t *testing.T, s *Store) {
	ctx := t.Context()
	edited, genuine := call(hostile, "someone-else", minute(5), drift.ChannelFile), call(hostile, "oncall", minute(1),
		drift.ChannelLookup)
	repeat := genuine
	repeat.Origin.Arrived = minute(30)
	for i, e := range []drift.Evidence{
		edited, genuine, call(hostile, "oncall", minute(1), drift.ChannelS3), repeat, edited,
	} {
		expect.OK(t, s.addEvidence(ctx, []drift.Evidence{e}, minute(10+i)))
	}
	for range 2 {
		got, err := s.Evidence(ctx, []string{hostile, "unknown"})
		expect.OK(t, err)
		expect.Alike(t, "evidence", []drift.Evidence{genuine}, got)
		expect.Alike(t, "view", []string{"('lookup-events',['file','lookup-events','s3'],'oncall')"},
			column(t, s, "SELECT (channel, channels, JSONExtractString(json, 'call', 'actor', 'name')) FROM evidence"))
		expect.Alike(t, "the lesser copy", nil, column(t, s, "SELECT id FROM evidence WHERE channel = 'file'"))
		expect.OK(t, s.conn.Exec(ctx, "SYSTEM START MERGES evidence_log"))
		expect.OK(t, s.conn.Exec(ctx, "OPTIMIZE TABLE evidence_log FINAL"))
	}
}

// For each pair of origins, the queries and the view must prefer the copy that Origin.Rank does.
func testRankAgreesWithSQL(t *testing.T, s *Store) {
	origins := []drift.Origin{
		{Channel: drift.ChannelFile},
		{Channel: drift.ChannelLookup}, {Channel: drift.ChannelLookup, Backfill: true},
		{Channel: drift.ChannelS3}, {Channel: drift.ChannelS3, Backfill: true},
		{Channel: drift.ChannelSQS},
	}
	var earlier, later []drift.Evidence
	var ids, want []string
	for i, first := range origins {
		for j, second := range origins {
			if first.Channel == second.Channel {
				continue // a channel has only one copy
			}
			id := fmt.Sprint(i, "-", j)
			a, b := call(id, "oncall", minute(1), ""), call(id, "oncall", minute(1), "")
			a.Origin, b.Origin = first, second
			earlier, later, ids = append(earlier, a), append(later, b), append(ids, id)
			preferred := first
			if second.Rank() > first.Rank() {
				preferred = second
			}
			want = append(want, id+" "+string(preferred.Channel))
		}
	}
	expect.OK(t, s.addEvidence(t.Context(), earlier, minute(10)))
	expect.OK(t, s.addEvidence(t.Context(), later, minute(11)))
	firstCopies := func(copies []drift.Evidence, err error) (got []string) {
		expect.OK(t, err)
		for _, e := range slices.CompactFunc(copies, func(a, b drift.Evidence) bool { return a.ID == b.ID }) {
			got = append(got, e.ID+" "+string(e.Origin.Channel))
		}
		return got
	}
	expect.Alike(t, "Copies", want, firstCopies(s.Copies(t.Context(), ids)))
	expect.Alike(t, "Evidence", want, firstCopies(s.Evidence(t.Context(), ids)))
	expect.Alike(t, "view", want, column(t, s, "SELECT concat(id, ' ', channel) FROM evidence ORDER BY id"))
}

func indexedIDs(t *testing.T, s *Store, since map[drift.IndexKey]time.Time) map[drift.IndexKey][]string {
	t.Helper()
	filed, err := s.IndexedEvidence(t.Context(), since)
	expect.OK(t, err)
	ids := map[drift.IndexKey][]string{}
	for subject, evidence := range filed {
		for _, e := range evidence {
			ids[subject] = append(ids[subject], e.ID+" by "+e.Call.Actor.Name)
		}
		slices.Sort(ids[subject])
	}
	return ids
}

func testIndexed(t *testing.T, s *Store) {
	subjects := []drift.IndexKey{"now", "just now", "today", "dormant", hostile, "unasked"}
	times := []time.Time{minute(0), minute(-10), minute(-600), minute(0).AddDate(-1, 0, 0), minute(0).AddDate(-2, 0, 0)}
	var entries []IndexEntry
	var ids []string
	for i, at := range times {
		entries = append(entries,
			IndexEntry{Evidence: call(fmt.Sprint(i), "oncall", at, drift.ChannelS3), Keys: subjects})
		ids = append(ids, fmt.Sprint(i, " by oncall"))
	}
	expect.OK(t, s.IndexEvidence(t.Context(), entries))
	expect.OK(t, s.IndexEvidence(t.Context(), entries))
	expect.Alike(t, "filed",
		map[drift.IndexKey][]string{
			"now": ids[:1], "just now": ids[:2], "today": ids[:3], "dormant": ids[:4], hostile: ids,
		},
		indexedIDs(t, s, map[drift.IndexKey]time.Time{
			"now": times[0], "just now": times[1], "today": times[2], "dormant": times[3], hostile: {},
		}))
}

func testRepeatInABlock(t *testing.T, s *Store) {
	entry := IndexEntry{Evidence: call("1", "oncall", minute(1), drift.ChannelS3), Keys: []drift.IndexKey{"a", "a"}}
	expect.OK(t, s.IndexEvidence(t.Context(), []IndexEntry{entry, entry}))
	expect.Alike(t, "filed", map[drift.IndexKey][]string{"a": {"1 by oncall"}},
		indexedIDs(t, s, map[drift.IndexKey]time.Time{"a": {}}))
}

func testRetraction(t *testing.T, s *Store) {
	edited := IndexEntry{
		Evidence: call("1", "someone-else", minute(1), drift.ChannelFile), Keys: []drift.IndexKey{"a", "b"},
	}
	genuine := IndexEntry{
		Evidence: call("1", "oncall", minute(1), drift.ChannelS3), Keys: []drift.IndexKey{"b", "c"},
		Replaced: []IndexPosition{{"a", minute(1)}, {"b", minute(1)}},
	}
	for _, entry := range []IndexEntry{edited, genuine, edited} {
		expect.OK(t, s.IndexEvidence(t.Context(), []IndexEntry{entry}))
	}
	expect.Alike(t, "filed", map[drift.IndexKey][]string{"b": {"1 by oncall"}, "c": {"1 by oncall"}},
		indexedIDs(t, s, map[drift.IndexKey]time.Time{"a": {}, "b": {}, "c": {}}))
}

func testLargeSets(t *testing.T, s *Store) {
	subjects := make([]drift.IndexKey, 30_000)
	for i := range subjects {
		subjects[i] = drift.IndexKey(fmt.Sprintf("%064d", i))
	}
	want := []Reader{{subjects[len(subjects)-1], "prod/1"}}
	expect.OK(t, s.AddReaders(t.Context(), append(want, Reader{"other", "prod/2"})))
	expect.OK(t, s.AddReaders(t.Context(), want))
	got, err := s.Readers(t.Context(), subjects)
	expect.OK(t, err)
	expect.Alike(t, "readers", want, got)
}

func testUnmatched(t *testing.T, s *Store) {
	ctx := t.Context()
	calls := []drift.Evidence{
		call("1", "", minute(1), drift.ChannelS3), call("2", "", minute(2), drift.ChannelS3),
		call("3", "", minute(3), drift.ChannelS3),
	}
	finds := func(within drift.Span, count int) {
		t.Helper()
		got, err := s.Unmatched(ctx, within)
		expect.OK(t, err)
		expect.Alike(t, "unmatched", []coverage.Unmatched{{
			Account: "111122223333", Region: "eu-west-1", Source: "s3.amazonaws.com", Name: "PutBucketAcl",
			Count: count,
		}}, got)
	}
	expect.OK(t, s.CountUnmatched(ctx, calls, minute(10)))
	expect.OK(t, s.CountUnmatched(ctx, calls, minute(11)))
	finds(drift.Span{}, 3)
	finds(drift.Span{From: minute(2), Until: minute(2)}, 1)
	expect.OK(t, s.ClearUnmatched(ctx, calls[:1], minute(12)))
	expect.OK(t, s.ClearUnmatched(ctx, calls[:1], minute(13)))
	finds(drift.Span{}, 2)
	expect.Alike(t, "view", []string{"2", "3"}, column(t, s, "SELECT id FROM unmatched_writes ORDER BY id"))
	expect.Alike(t, "rows written", []string{"7"}, column(t, s, "SELECT count() FROM call_matches"))
}

func state(plane, uid, account string, managed drift.Span) State {
	r := drift.Resource{
		ControlPlane: plane, APIVersion: "s3.aws.upbound.io/v1beta1", Kind: "Bucket", Name: "bucket-" + uid, UID: uid,
	}
	return State{
		ID: r.ID(), Reads: []drift.IndexKey{drift.OwnKey(r.ID())}, Resource: r, Managed: managed, Rules: "old",
		External: drift.External{Service: "s3", Account: account, Region: "eu-west-1"},
	}
}

func testStates(t *testing.T, s *Store) {
	ctx := t.Context()
	settled, waiting := state("prod", "1", "1", drift.Span{From: minute(0)}), state("prod", "2", "1",
		drift.Span{From: minute(0)})
	settled.Due, waiting.Due = minute(20), minute(20)
	expect.OK(t, s.SetStates(ctx, []State{settled, waiting, {ID: "prod/not correlated yet"}}, minute(1)))
	settled.Due, settled.Rules = time.Time{}, "new"
	settled.Loop = &drift.Loop{Resource: settled.Resource, First: minute(1), Last: minute(9), Updates: 3}
	expect.OK(t, s.SetStates(ctx, []State{settled}, minute(2)))

	got, err := s.States(ctx, []drift.ResourceID{settled.ID, "unknown"})
	expect.OK(t, err)
	expect.Alike(t, "states", []State{settled}, got)
	got, err = s.Waiting(ctx)
	expect.OK(t, err)
	expect.Alike(t, "waiting", []State{waiting}, got)
	outdated, err := s.Outdated(ctx, "new")
	expect.OK(t, err)
	expect.Alike(t, "outdated", 1, outdated)
	ids, err := s.ResourceIDs(ctx, "", 2)
	expect.OK(t, err)
	expect.Alike(t, "first page", []drift.ResourceID{settled.ID, waiting.ID}, ids)

	loops, err := s.Loops(ctx, "prod", drift.Span{From: minute(9)})
	expect.OK(t, err)
	expect.Alike(t, "loops", []drift.Loop{*settled.Loop}, loops)
	loops, err = s.Loops(ctx, "prod", drift.Span{From: minute(10)})
	expect.OK(t, err)
	expect.Alike(t, "loops after the last update", nil, loops)
	expect.Alike(t, "loops view", []string{"('bucket-1',3)"}, column(t, s, "SELECT (name, updates) FROM loops"))
	expect.Alike(t, "resources view", []string{"bucket-1", "bucket-2"},
		column(t, s, "SELECT name FROM resources ORDER BY name"))
}

func testManaged(t *testing.T, s *Store) {
	azure := state("prod", "azure", "", drift.Span{From: minute(0)})
	azure.External = drift.External{}
	expect.OK(t, s.SetStates(t.Context(), []State{
		state("prod", "1", "1", drift.Span{From: minute(0), Until: minute(10)}),
		state("prod", "2", "1", drift.Span{From: minute(1), Until: minute(2)}),
		state("prod", "3", "1", drift.Span{From: minute(5), Until: minute(12)}),
		state("prod", "4", "1", drift.Span{From: minute(20)}),
		state("prod", "5", "1", drift.Span{From: minute(20), Until: minute(21)}),
		state("test", "6", "1", drift.Span{From: minute(0)}),
		azure,
	}, minute(30)))
	got, err := s.Managed(t.Context(), "prod")
	expect.OK(t, err)
	expect.Alike(t, "managed", []coverage.Managed{
		{ControlPlane: "prod", NoLog: true, Span: drift.Span{From: minute(0)}, Resources: 1},
		{
			ControlPlane: "prod", Account: "1", Region: "eu-west-1",
			Span: drift.Span{From: minute(0), Until: minute(12)}, Resources: 3,
		},
		{ControlPlane: "prod", Account: "1", Region: "eu-west-1", Span: drift.Span{From: minute(20)}, Resources: 2},
	}, got)
}

func testSurvey(t *testing.T, s *Store) {
	ctx := t.Context()
	prod, test := drift.Scope{
		Source: drift.SourceKubernetes, ControlPlane: "prod",
	}, drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "test"}
	ours, theirs := drift.Scope{
		Source: drift.SourceCloudTrail, Account: "1", Region: "eu-west-1",
	}, drift.Scope{Source: drift.SourceCloudTrail, Account: "2", Region: "eu-west-1"}
	report := func(scope drift.Scope, from, until int) drift.Evidence {
		return drift.Coverage{Scope: scope, Span: drift.Span{From: minute(from), Until: minute(until)}}.Evidence(
			drift.ChannelWatch)
	}
	expect.OK(t, s.addCoverage(ctx, []drift.Evidence{
		report(prod, 0, 10), report(prod, 20, 30), report(test, 0, 1), report(ours, 0, 30), report(theirs, 0, 30),
	}))
	expect.OK(t, s.addCoverage(ctx, []drift.Evidence{report(prod, 0, 5)}))
	expect.OK(t, s.SetStates(ctx, []State{state("prod", "1", "1", drift.Span{From: minute(0)})}, minute(30)))
	expect.Alike(t, "view", []string{"5"}, column(t, s, "SELECT count() FROM coverage"))

	got, err := s.Survey(ctx, "prod", drift.Span{Until: minute(30)})
	expect.OK(t, err)
	var sources []drift.Scope
	for _, source := range got.Sources {
		sources = append(sources, source.Scope)
	}
	expect.Alike(t, "sources", []drift.Scope{prod, ours}, sources)
	if len(got.BlindSpots) != 1 {
		t.Fatalf("blind spots are %+v, want one", got.BlindSpots)
	}
	expect.Alike(t, "blind spot", drift.Span{From: minute(10), Until: minute(20)}, got.BlindSpots[0].Span)
}
