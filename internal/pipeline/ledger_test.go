package pipeline_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func (r *rig) review(sequence uint64, in drift.Incident) []drift.Review {
	r.t.Helper()
	reviews := []drift.Review{{
		Sequence: sequence, Time: pipelinetest.At(48 * hour), Incident: in.ID, ControlPlane: in.Resource.ControlPlane,
		Revision: in.Revision, Digest: in.ReviewDigest(), Verdict: drift.Unauthorized,
		Reviewer: "compliance@example.com",
	}}
	expect.OK(r.t, r.pipeline.Reviews(r.t.Context(), reviews))
	return reviews
}

func TestWhatComesAgainAddsNoLeaf(t *testing.T) {
	t.Parallel()
	r, b := newRig(t), bucket{Plane: "prod", Name: "invoices"}
	r.take(drifting(b, 1), watched(2*hour))
	r.restart()
	reviews := r.review(1, r.only(b))
	expect.Alike(t, "unmatched writes after a restart", 0, r.unmatched())
	leaves := r.sound("at first")

	again := slices.Clone(r.evidence)
	for i := range again {
		again[i].Origin.Arrived = time.Now()
	}
	r.restart()
	r.take(again)
	expect.OK(t, r.pipeline.Reviews(t.Context(), slices.Concat(reviews, reviews)))
	expect.Alike(t, "leaves after a second import", leaves, r.sound("after a second import"))

	for beat := range time.Duration(10) {
		r.take(watched(2*hour + (beat+1)*15*second))
	}
	r.restart()
	expect.Alike(t, "leaves after ten heartbeats", leaves+1, r.sound("after heartbeats"))
	r.rules.PollInterval = 5 * minute
	r.restart()
	expect.Alike(t, "leaves under other rules", leaves+2, r.sound("under other rules"))
}

// The batch is never offered again, as when its collector's stream was lost too.
func TestAnAuditPassesRightAfterACutAnywhere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	incidents := 0
	for insert := range cuts(3, 3) {
		plane := fmt.Sprint("plane-", insert)
		expect.OK(t, r.pipeline.Start(t.Context()))
		r.tap.applied.Store(insert%2 == 0)
		r.tap.fuse.Store(insert)
		err := pipelinetest.Feed(t.Context(), r.pipeline,
			append(drifting(bucket{Plane: plane, Name: plane}, 1), pipelinetest.Watched(plane, 0, 2*hour)...))
		r.tap.fuse.Store(0)
		if err == nil {
			expect.Alike(t, "inserts that were failed, at least", true, insert > 8)
			return
		}
		r.restart()
		r.sound("after a cut at insert " + plane)
		incidents++
		expect.Alike(t, "incidents after a cut at insert "+plane, incidents, len(r.list(drift.Filter{})))
	}
}

func TestTwoWritersKeepOneLedger(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	replicas := []*pipeline.Pipeline{r.pipeline, r.replica()}
	var all []drift.Evidence
	for i := range 4 {
		batch := append(drifting(bucket{Plane: "prod", Name: fmt.Sprint("bucket-", i)}, 1),
			watched(time.Duration(2+i)*hour)...)
		all = append(all, batch...)
		var racing sync.WaitGroup
		for _, p := range replicas {
			racing.Go(func() {
				for err := errors.New("not yet"); err != nil && t.Context().Err() == nil; {
					err = pipelinetest.Feed(t.Context(), p, batch)
					if err != nil && !strings.Contains(err.Error(), "another reporter") {
						t.Error(err)
						return
					}
				}
			})
		}
		racing.Wait()
	}
	r.evidence = all
	r.agreesWithReplay()
	const facts, revisions, rules, spans = 4 * 6, 4, 1, 1
	expect.Alike(t, "leaves", facts+revisions+rules+spans, r.sound("after the race"))
}

func TestTheLedgerOutlastsNATSButNotItsKey(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.take(drifting(bucket{Plane: "prod", Name: "before"}, 1), watched(2*hour))
	key := r.key
	for _, lost := range []bool{false, true} {
		if lost {
			r.bus = pipelinetest.Bus(t)
		}
		r.key = pipelinetest.Key(t)
		if err := r.replica().Start(t.Context()); !errors.Is(err, pipeline.ErrWrongKey) {
			t.Errorf("another key gave %v", err)
		}
	}
	r.key = key
	r.restart()
	r.take(drifting(bucket{Plane: "prod", Name: "after"}, 1))
	r.agreesWithReplay()

	r.key = pipelinetest.Key(t)
	r.key.Trusted = append(r.key.Trusted, key.Public())
	r.restart()
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	r.take(watched(3 * hour))
	r.agreesWithReplay()
}

func TestAnAuditNamesWhatSQLDid(t *testing.T) {
	t.Parallel()
	r, b, open := newRig(t), bucket{Plane: "prod", Name: "invoices"}, bucket{Plane: "prod", Name: "logs"}
	r.take(drifting(b, 1), b.Seen(5*hour, true), open.Seen(0, true), open.Opened(hour),
		bucket{Name: "nobody"}.Opened(hour), watched(hour+minute))
	r.take(watched(6 * hour))
	in, stale, call := r.only(b), r.only(open), b.Opened(56 * minute)[0].ID
	r.review(1, in)
	r.sound("before")

	// In these, ID is the incident's, OPEN that of one with two revisions, and CALL its change's.
	fill := strings.NewReplacer("ID", in.ID, "OPEN", stale.ID, "CALL", call).Replace
	for table, cases := range map[string][][2]string{
		"evidence_log": {
			{
				"UPDATE body = replaceAll(body, 'oncall', 'intern') WHERE id = 'CALL'",
				"CALL/lookup-events (leaf 7) was edited: its body",
			},
			{"UPDATE collector = 'x', authority = 0 WHERE id = 'CALL'", "was edited in collector, authority"},
			{"DELETE WHERE id = 'CALL'", "CALL/lookup-events (leaf 7) was removed"},
			{
				"SELECT * REPLACE ('forged' AS id, replaceAll(body, 'CALL', 'forged') AS body) FROM (SELECT * FROM " +
					"evidence_log WHERE id = 'CALL')", "forged/lookup-events was slipped in",
			},
		},
		"revision_log": {
			{"UPDATE end_latest = start_latest WHERE id = 'ID'", "ID/1 (leaf"},
			{"DELETE WHERE id = 'OPEN' AND revision = 1", "OPEN/1 (leaf"},
		},
		"latest_revisions": {
			{
				"UPDATE withdrawn = true, severity = 'info', actors = [] WHERE id = 'ID'",
				"was edited in withdrawn, actors, severity",
			},
			{"UPDATE body = replaceAll(body, 'oncall', 'intern') WHERE id = 'ID'", "was edited: its body"},
			{"DELETE WHERE id = 'OPEN' AND revision = 2", "OPEN/2 (leaf"},
			{
				"SELECT * REPLACE (now64(3) + 60 AS revised) FROM revision_log WHERE id = 'OPEN' AND revision = 1",
				"was edited in revised",
			},
		},
		"windows_by_end": {
			{"UPDATE severity = 'info', changes = '[]' WHERE id = 'ID'", `"ID" was edited`},
			{"UPDATE gone = true WHERE id = 'OPEN'", `"OPEN" was removed`},
			{
				"SELECT * REPLACE ('forged' AS id) FROM (SELECT * FROM windows_by_end WHERE id = 'ID')",
				`"forged" was slipped in`,
			},
		},
		"review_log": {
			{"UPDATE verdict = 'authorized' WHERE true", "review ID/1 (leaf"},
			{"DELETE WHERE true", "was removed"},
			{
				"SELECT * REPLACE (2 AS sequence, replaceAll(body, 'unauthorized', " +
					"'authorized') AS body) FROM review_log", "review ID/2 was slipped in",
			},
		},
		"coverage_spans": {
			{"UPDATE problem = 'none' WHERE true", "was edited in problem"},
			{"DELETE WHERE true", "was removed"},
		},
		"ruling_log": {{"UPDATE body = replaceAll(body, '10m0s', '1m0s') WHERE true", "the ledger has no leaf for it"}},
		"subject_evidence": {
			{"UPDATE body = replaceAll(body, 'oncall', 'intern') WHERE id = 'CALL'", `"CALL" under "call:`},
			{"UPDATE body = '' WHERE id = 'CALL'", "was removed"},
			{
				"SELECT * REPLACE ('forged' AS id) FROM (SELECT * FROM subject_evidence WHERE id = 'CALL')",
				"was slipped in",
			},
		},
		"subject_readers": {
			{"DELETE WHERE resource_id = 'prod/uid-logs' AND subject LIKE 'call:%'", `"prod/uid-logs" under "call:`},
		},
		"call_matches": {
			{"UPDATE unmatched = false WHERE true", "was edited in unmatched"},
			{"DELETE WHERE id LIKE 'nobody%'", "was removed"},
		},
		"resource_states": {
			{
				"UPDATE snapshot = replaceAll(snapshot, 'true', 'false') WHERE name = 'invoices'",
				`"prod/uid-invoices" was edited or slipped in`,
			},
			{"UPDATE account = '0', managed_until = now() WHERE name = 'logs'", "was edited in account, managed_until"},
			{"DELETE WHERE resource_id = 'prod/uid-logs'", `"prod/uid-logs" was removed`},
		},
		"ledger_leaves": {
			{
				"UPDATE leaf = replaceAll(leaf, '2026-03-02', '2026-03-01') WHERE position = 2",
				"the run of leaves 1 to 10 was edited",
			},
			{"DELETE WHERE position = 2", "leaf 2 was removed"},
			{
				"SELECT 99, concat('expiry', substring(leaf, 9)), '' FROM ledger_leaves WHERE position = 2",
				"leaf 99 was slipped in",
			},
		},
	} {
		r.sql("CREATE OR REPLACE TABLE kept AS "+table, "ALTER TABLE kept ATTACH PARTITION tuple() FROM "+table)
		for _, c := range cases {
			statement := "ALTER TABLE " + table + " " + fill(c[0])
			if strings.HasPrefix(c[0], "SELECT") {
				statement = "INSERT INTO " + table + " " + fill(c[0])
			}
			r.sql(statement)
			findings, _ := r.audit()
			if !slices.ContainsFunc(findings, func(f string) bool {
				return strings.HasPrefix(f, table) && strings.Contains(f, fill(c[1]))
			}) {
				t.Errorf("%s\nwant %q in %q", statement, fill(c[1]), findings)
			}
			r.sql("ALTER TABLE " + table + " REPLACE PARTITION tuple() FROM kept")
		}
	}
	r.sound("once all is put back")
}

func TestTamperingIsNotLaunderedByTheService(t *testing.T) {
	t.Parallel()
	names := func(t *testing.T, r *rig, want string) {
		t.Helper()
		if findings, _ := r.audit(); !strings.Contains(strings.Join(findings, "\n"), want) {
			t.Errorf("want %q in %q", want, findings)
		}
	}
	r, b := newRig(t), bucket{Plane: "prod", Name: "invoices"}
	r.take(b.Seen(0, true), watched(hour))

	// The resource is kept from hearing of a call, and then all is put back.
	r.sql("CREATE TABLE kept ENGINE = Memory AS SELECT * FROM subject_readers", "TRUNCATE subject_readers")
	r.take(b.Opened(55 * minute))
	r.sql("INSERT INTO subject_readers SELECT * FROM kept")
	names(t, r, "of BucketPublicAccessBlock/invoices is not what its evidence gives")
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	r.sound("after a recorrelation")

	// A gap in the watch is closed, for the next heartbeat to join.
	r.take(pipelinetest.Watched("prod", 3*hour, 4*hour))
	r.sql("ALTER TABLE coverage_spans UPDATE body = replaceAll(body, 'T10:00', 'T12:30') WHERE true")
	r.restart()
	r.take(pipelinetest.Watched("prod", 3*hour, 5*hour))
	names(t, r, "coverage_spans: coverage")

	// An open incident is made to look long closed, for retention to remove.
	closed := `'"end":{"earliest":"2026-03-02T10:00:00Z","latest":"2026-03-02T10:00:00Z","evidence":"","why":""}'`
	r.sql(`ALTER TABLE revision_log UPDATE body = replaceAll(body, '"end":null', ` + closed + ") WHERE true")
	r.expire(4 * hour)
	names(t, r, "revision_log: revision "+r.only(b).ID+"/1")
}

func TestAnAuditRaisesNoAlarmWhileEvidenceFlows(t *testing.T) {
	t.Parallel()
	r, flowing := newRig(t), make(chan error, 1)
	go func() {
		var err error
		for batch := range slices.Chunk(history(rand.New(rand.NewPCG(2, 0))), 24) {
			err = errors.Join(err, pipelinetest.Feed(t.Context(), r.pipeline, batch))
		}
		flowing <- err
	}()
	sizes := map[int64]bool{}
	for len(flowing) == 0 {
		sizes[r.sound("while evidence flows")] = true
	}
	expect.OK(t, <-flowing)
	expect.Alike(t, "the ledger grew between audits", true, len(sizes) > 1)
}

func (r *rig) expire(before time.Duration) int {
	r.t.Helper()
	rows, err := r.pipeline.Expire(r.t.Context(), pipelinetest.At(before))
	expect.OK(r.t, err)
	return rows
}

func TestRetention(t *testing.T) {
	t.Parallel()
	const day = 24 * hour
	r := newRig(t)
	busy, open, gone, quiet := bucket{Plane: "prod", Name: "busy"}, bucket{Plane: "prod", Name: "open"},
		bucket{Plane: "prod", Name: "gone"}, bucket{Plane: "prod", Name: "quiet"}
	deleted := *gone.Seen(2*day, true)[0].Observation
	deleted.Gone = true
	r.take(drifting(busy, 10), drifting(open, 1), open.Opened(2*day), drifting(quiet, 1), drifting(gone, 1),
		[]drift.Evidence{deleted.Evidence(pipelinetest.At(2*day), drift.ChannelWatch)},
		bucket{Name: "nobody's"}.Opened(hour), watched(11*day), pipelinetest.Read(0, 11*day))
	old := r.review(1, r.only(quiet))
	r.review(2, r.only(gone))
	kept := func() []drift.Incident {
		all := replay.All(r.rules, r.evidence, time.Time{}).Incidents
		return pipelinetest.Plain(slices.DeleteFunc(all, func(in drift.Incident) bool {
			return in.Window.End != nil && in.Window.End.Latest.Before(pipelinetest.At(7*day))
		}))
	}
	stands := func(when string) {
		t.Helper()
		expect.Alike(t, "incidents "+when, kept(), pipelinetest.Plain(r.list(drift.Filter{Withdrawn: true})))
		r.sound(when)
	}

	r.expire(7 * day)
	expect.Alike(t, "the state of the incident that holds the last review",
		drift.ReviewState(drift.Unauthorized), r.only(gone).Review.State)
	r.review(3, r.only(open))
	r.expire(7 * day)
	stands("after expiry")
	facts, resources, err := r.store.Size(t.Context())
	expect.OK(t, err)
	// Three days of the busy one, the open one's call, and each one's last observation before.
	expect.Alike(t, "facts and resources left", [2]int{3*5 + 1 + 3, 3}, [2]int{facts, resources})
	expect.Alike(t, "unmatched writes", 0, r.unmatched())
	expect.Alike(t, "rows that expire the next time", 0, r.expire(7*day))

	leaves := r.sound("before all comes again")
	r.restart()
	r.take(slices.Clone(r.evidence))
	expect.OK(t, r.pipeline.Reviews(t.Context(), old))
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	expect.Alike(t, "leaves after all came again", leaves, r.sound("after all came again"))

	r.take(quiet.Opened(11*day-4*minute), quiet.Reverted(11*day, 2), quiet.Closed(11*day+second),
		busy.Reverted(11*day, 11), watched(12*day))
	stands("after new drift")

	r.sql("DELETE FROM evidence_log WHERE id = '" + open.Opened(2 * day)[0].ID + "'")
	r.expire(8 * day)
	if findings, _ := r.audit(); len(findings) != 1 || !strings.HasSuffix(findings[0], "was removed") {
		t.Errorf("an old row that was removed by SQL gave %q", findings)
	}
}

func TestRetentionChangesNoLastingIncident(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.take(history(rand.New(rand.NewPCG(3, 0))))
	all := r.list(drift.Filter{})
	for before := 3*hour + 7*minute; before < 24*hour; before += 6 * hour {
		if r.expire(before) == 0 && before < 12*hour {
			t.Errorf("nothing expired before %s", before)
		}
		all = slices.DeleteFunc(all, func(in drift.Incident) bool {
			return in.Window.End != nil && in.Window.End.Latest.Before(pipelinetest.At(before))
		})
		expect.Alike(t, fmt.Sprint("incidents after ", before), all, r.list(drift.Filter{Withdrawn: true}))
	}
	r.sound("at the end")
}

func TestRetentionRereadsOnlyWhatHasComeOfAge(t *testing.T) {
	t.Parallel()
	const day = 24 * hour
	r, busy, open := newRig(t), bucket{Plane: "prod", Name: "busy"}, bucket{Plane: "prod", Name: "open"}
	// An open incident holds on to all that is observed after it.
	evidence := slices.Concat(drifting(busy, 3), open.Seen(0, true), open.Opened(hour), watched(4*day))
	for at := 2 * hour; at < day; at += 2 * minute {
		evidence = append(evidence, open.Seen(at, false)...)
	}
	r.take(evidence)
	standing, read := r.only(open), map[time.Duration]int64{}
	for _, before := range []time.Duration{day, 2 * day} {
		r.tap.bytesRead.Store(0)
		if r.expire(before) == 0 {
			t.Errorf("nothing expired before %s", before)
		}
		read[before] = r.tap.bytesRead.Load()
	}
	if read[2*day] > read[day]/4 {
		t.Errorf("the first expiry read %d bytes, and the next %d", read[day], read[2*day])
	}
	expect.Alike(t, "incidents that are left of the busy one", 1, len(r.list(drift.Filter{Name: busy.Name})))
	expect.Alike(t, "the open incident", standing, r.only(open))
	r.sound("at the end")
}
