package pipeline_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

const (
	second = time.Second
	minute = time.Minute
	hour   = time.Hour
)

type bucket = pipelinetest.Bucket

func watched(until time.Duration) []drift.Evidence { return pipelinetest.Watched("prod", 0, until) }

// agreesWithReplay holds the store to what the same evidence gives all at once.
func (r *rig) agreesWithReplay() {
	r.t.Helper()
	r.awaitRun()
	want := replay.All(r.rules, r.evidence, time.Time{})
	expect.Alike(r.t, "incidents against replay's",
		pipelinetest.Plain(want.Incidents), pipelinetest.Plain(r.list(drift.Filter{})))
	expect.Alike(r.t, "unmatched writes against replay's", len(want.Unmatched), r.unmatched())
	loops, err := r.store.Loops(r.t.Context(), "", drift.Span{})
	expect.OK(r.t, err)
	expect.Alike(r.t, "loops against replay's", want.Loops, loops)
	r.sound("at the end")
}

// live has a bucket observed through quiet hours, so that it has a snapshot.
func (r *rig) live(b bucket, from, until time.Duration) {
	r.t.Helper()
	for at := from; at <= until; at += 2 * hour {
		r.take(b.Seen(at, true), pipelinetest.Watched(b.Plane, 0, at))
	}
	states, err := r.store.States(r.t.Context(), []drift.ResourceID{b.Resource().ID()})
	expect.OK(r.t, err)
	if states[0].Snapshot == nil {
		r.t.Fatal("the resource has no snapshot")
	}
}

func TestHeartbeatsAloneTurnPendingIntoUnenforced(t *testing.T) {
	t.Parallel()
	r := newRig(t).run()
	for _, restart := range []bool{false, true} {
		b := bucket{Plane: fmt.Sprint("restart-", restart), Name: fmt.Sprint("invoices-", restart)}
		r.take(b.Seen(0, true), b.Opened(5*minute), pipelinetest.Watched(b.Plane, 0, 6*minute))
		expect.Alike(t, "outcome at first", drift.Pending, r.only(b).Outcome)
		due := replay.All(r.rules, r.evidence[len(r.evidence)-3:], time.Time{}).Resources[0].Due.Sub(pipelinetest.At(0))
		if due < 25*minute || due > 30*minute {
			t.Fatalf("due after %s, want two polls after the change", due)
		}

		for _, step := range []struct {
			until time.Duration
			want  drift.Outcome
		}{{due - second, drift.Pending}, {due + second, drift.Unenforced}, {due + hour, drift.Unenforced}} {
			if restart {
				r.restart()
			}
			r.take(pipelinetest.Watched("another plane", 0, 24*hour))
			r.take(pipelinetest.Watched(b.Plane, 0, step.until))
			expect.Alike(t, fmt.Sprint("outcome after ", step.until), step.want, r.only(b).Outcome)
		}
		expect.Alike(t, "revision", 2, r.only(b).Revision)
	}
}

func TestCloudTrailThatIsHoursLateRevisesTheIncident(t *testing.T) {
	t.Parallel()
	r, b := newRig(t).run(), bucket{Plane: "prod", Name: "invoices"}
	r.take(b.Seen(0, true), b.Reverted(30*minute, 1), watched(31*minute))
	r.live(b, 2*hour, 8*hour)
	shown := r.only(b)
	expect.Alike(t, "actor at first", nil, shown.Actor)

	r.take(b.Opened(24*minute), b.Closed(30*minute+second))
	got := r.only(b)
	if got.Actor == nil || got.Actor.Name != pipelinetest.Person ||
		!got.Window.Start.Earliest.Equal(pipelinetest.At(24*minute)) {
		t.Errorf("the incident is by %+v from %s, want the call's actor and time", got.Actor, got.Window.Start.Earliest)
	}
	resolved, err := r.store.Incident(t.Context(), shown.ID)
	expect.OK(t, err)
	expect.Alike(t, "what the ID that was shown resolves to", got, resolved)
	kept := r.revisions(shown.ID)
	shown.Review = drift.ReviewStatus{} // which is no part of a revision
	expect.Alike(t, "the revision that was shown", shown, kept[shown.Revision-1])
	expect.Alike(t, "revisions", shown.Revision+1, len(kept))
	r.agreesWithReplay()
}

func TestCloudTrailBeforeItsResourceIsKnown(t *testing.T) {
	t.Parallel()
	r, b := newRig(t).run(), bucket{Plane: "prod", Name: "invoices"}
	r.take(b.Opened(24*minute), b.Closed(30*minute+second), bucket{Name: "nobody's"}.Opened(minute))
	r.take(b.Opened(24 * minute))
	expect.Alike(t, "unmatched writes", 3, r.unmatched())
	expect.Alike(t, "incidents", nil, r.list(drift.Filter{}))

	r.restart()
	r.take(b.Seen(0, true), b.Reverted(30*minute, 1), watched(31*minute))
	expect.Alike(t, "attribution", drift.Attributed, r.only(b).Attribution)
	expect.Alike(t, "unmatched writes", 1, r.unmatched())
	r.take(r.evidence)
	expect.Alike(t, "revision after all came again", 1, r.only(b).Revision)
	r.agreesWithReplay()
}

func TestCoverageRevisesWhatAwaitsIt(t *testing.T) {
	t.Parallel()
	r, b := newRig(t).run(), bucket{Plane: "prod", Name: "invoices"}
	r.take(b.Seen(0, true), watched(10*minute))
	r.take(b.Reverted(50*minute, 1), pipelinetest.Watched("prod", 45*minute, 51*minute))
	for at := 2 * hour; at <= 6*hour; at += 2 * hour {
		r.take(b.Seen(at, true), pipelinetest.Watched("prod", 45*minute, at))
	}
	before := r.only(b)
	expect.Alike(t, "attribution before CloudTrail is read", drift.Awaited, before.Attribution)

	r.restart()
	r.take(pipelinetest.Read(0, hour))
	expect.Alike(t, "attribution after", drift.NoCall, r.only(b).Attribution)
	r.agreesWithReplay()

	r.take(pipelinetest.Watched("prod", 10*minute, 45*minute))
	if start := r.only(b).Window.Start.Earliest; !start.After(before.Window.Start.Earliest) {
		t.Errorf("the start is still %s, though the gap in the watch was filled", start)
	}
	r.agreesWithReplay()
}

func TestAWSsWordOverrulesAFiles(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, fileFirst := range []bool{true, false} {
		changed, blamed := bucket{
			Plane: "prod", Name: fmt.Sprint("changed-", fileFirst),
		}, bucket{Plane: "prod", Name: fmt.Sprint("blamed-", fileFirst)}
		r.take(changed.Seen(0, true), blamed.Seen(0, true), watched(10*minute))
		genuine, edited := changed.Opened(2*minute), blamed.Opened(8*minute)
		edited[0].ID, edited[0].Call.EventID, edited[0].Origin.Channel = genuine[0].ID, genuine[0].ID, drift.ChannelFile
		if fileFirst {
			r.take(edited)
			expect.Alike(t, "the file's incident is historical", true, r.only(blamed).Historical)
		}
		r.take(genuine)
		r.take(edited)

		expect.Alike(t, "start", pipelinetest.At(2*minute), r.only(changed).Window.Start.Earliest)
		expect.Alike(t, "revision", 1, r.only(changed).Revision)
		expect.Alike(t, "the file's incidents", nil, r.list(drift.Filter{Name: blamed.Name}))
		expect.Alike(t, "a withdrawn one is left",
			fileFirst, len(r.list(drift.Filter{Name: blamed.Name, Withdrawn: true})) == 1)
		expect.Alike(t, "unmatched writes", 0, r.unmatched())
	}
}

// history is a day of a few buckets that drift now and then, as it arrives: calls
// and their coverage lag by minutes or by hours, and some evidence comes twice.
func history(dice *rand.Rand) []drift.Evidence {
	type delivery struct {
		at time.Time
		drift.Evidence
	}
	var deliveries []delivery
	send := func(lag time.Duration, evidence []drift.Evidence) {
		for _, e := range evidence {
			deliveries = append(deliveries, delivery{e.Time.Add(lag), e})
			if dice.IntN(10) == 0 {
				deliveries = append(deliveries, delivery{e.Time.Add(lag + 3*hour), e})
			}
		}
	}
	lag := func() time.Duration { return []time.Duration{-hour, 5 * minute, 15 * minute, 5 * hour}[dice.IntN(4)] }
	for i := range 8 {
		b := bucket{Plane: "prod", Name: fmt.Sprint("bucket-", i)}
		send(0, b.Seen(0, true))
		at := time.Duration(0)
		for count := 1; count <= 5; count++ {
			at += time.Duration(20+dice.IntN(200)) * minute
			if dice.IntN(4) > 0 {
				send(lag(), b.Opened(at-time.Duration(1+dice.IntN(9))*minute))
				send(lag(), b.Closed(at+second))
			}
			send(0, b.Reverted(at, count))
		}
		if dice.IntN(2) == 0 {
			send(lag(), b.Opened(at+hour))
		}
	}
	for at := hour; at <= 24*hour; at += hour {
		send(0, watched(at))
		send(lag(), pipelinetest.Read(at-hour, at))
	}
	slices.SortStableFunc(deliveries, func(a, b delivery) int { return a.at.Compare(b.at) })
	evidence := make([]drift.Evidence, len(deliveries))
	for i, d := range deliveries {
		evidence[i] = d.Evidence
	}
	return evidence
}

func TestIncidentsAndIDsEqualReplays(t *testing.T) {
	t.Parallel()
	r, dice := newRig(t).run(), rand.New(rand.NewPCG(1, 0))
	shown := map[string]bool{}
	for rest := history(dice); len(rest) > 0; {
		n := min(1+dice.IntN(48), len(rest))
		r.take(rest[:n])
		rest = rest[n:]
		for _, in := range r.list(drift.Filter{}) {
			shown[in.ID] = true
		}
		if dice.IntN(5) == 0 {
			r.restart()
		}
	}
	r.agreesWithReplay()
	if len(shown) < 40 {
		t.Fatalf("only %d incidents were shown", len(shown))
	}
	for id := range shown {
		if in, err := r.store.Incident(t.Context(), id); err != nil || in.SupersededBy != "" {
			t.Errorf("the ID %s was shown, and now gives %q, %v", id, in.SupersededBy, err)
		}
	}
}

// Each insert of a batch fails in turn. The batch has late calls that supersede an
// incident, a new resource, and coverage that fills a gap and lets a revert fall due.
func TestABatchCanBeCutOffAnywhere(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		applied, crash, singly bool
		first                  int64
	}{
		"an insert is refused, and the batch is retried":                        {first: 1},
		"an insert is applied, the process dies, and the batch comes in pieces": {applied: true, crash: true, first: 3},
		"an insert is refused while the next chunk is being loaded":             {singly: true, first: 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.tap.applied.Store(c.applied)
			var undisturbed []int
			// cut reports whether the batch had as many inserts. None fails at zero.
			cut := func(insert int64) bool {
				plane := fmt.Sprint("plane-", insert)
				named := func(name string) bucket { return bucket{Plane: plane, Name: name + "-" + plane} }
				late, due, unwatched, fresh := named("late"), named("due"), named("unwatched"), named("fresh")
				r.evidence = nil
				r.take(
					late.Seen(0, true), late.Reverted(30*minute, 1), late.Seen(4*hour, true),
					due.Seen(0, true), due.Opened(4*hour),
					unwatched.Seen(0, true), unwatched.Reverted(2*hour+minute, 1),
					pipelinetest.Watched(plane, 0, hour), pipelinetest.Watched(plane, 2*hour, 4*hour+minute),
				)
				shown := r.list(drift.Filter{ControlPlane: plane})
				pieces := [][]drift.Evidence{
					late.Seen(5*hour, true),
					slices.Concat(fresh.Seen(0, true), fresh.Opened(5*hour-minute), late.Opened(24*minute),
						late.Closed(30*minute+second), pipelinetest.Watched(plane, 0, 5*hour)),
				}

				take := pipelinetest.Feed
				if c.singly {
					take = pipeline.FeedSingly
				}
				r.tap.fuse.Store(insert)
				err := take(t.Context(), r.pipeline, slices.Concat(pieces...))
				r.tap.fuse.Store(0)
				if err == nil && insert > 0 {
					expect.Alike(t, "inserts that were failed, at least", true, insert > 8)
					return false
				}
				if c.crash {
					r.restart()
					r.take(pieces[0])
					r.take(pieces[1])
				} else {
					r.take(pieces...)
				}

				incidents := r.list(drift.Filter{ControlPlane: plane, Withdrawn: true})
				expect.Alike(t, "incidents after a cut at insert "+plane, pipelinetest.Plain(
					replay.All(r.rules, r.evidence, time.Time{}).Incidents), pipelinetest.Plain(incidents))
				var revisions []int
				for _, in := range slices.Concat(shown, incidents) {
					revisions = append(revisions, len(r.revisions(in.ID)))
				}
				if insert == 0 {
					undisturbed = revisions
				}
				expect.Alike(t, "revisions after a cut at insert "+plane, undisturbed, revisions)
				expect.Alike(t, "unmatched writes after a cut at insert "+plane, 0, r.unmatched())
				return true
			}
			cut(0)
			for insert := range cuts(c.first, 6) {
				if !cut(insert) {
					break
				}
			}
			r.sound("after all the cuts")
		})
	}
}

func TestALoopIsOneFindingAndConstantWork(t *testing.T) {
	t.Parallel()
	r, b := newRig(t), bucket{Plane: "prod", Name: "invoices"}
	r.take(b.Seen(0, true), watched(minute))
	at, count := minute, 0
	loop := func(lasting, every time.Duration) (evidence []drift.Evidence) {
		for end := at + lasting; at < end; at += every {
			count++
			evidence = append(evidence, b.Updated(at, count)...)
		}
		return append(evidence, watched(at)...)
	}
	r.take(loop(20*minute, 5*second))
	r.take(b.Opened(at), b.Closed(at+2*second), loop(minute, second/2))
	found := r.only(b)
	expect.Alike(t, "outcome of a change in the middle", drift.Reverted, found.Outcome)
	for range 5 {
		r.take(loop(5*second, second/2))
	}

	r.take(loop(hour, 5*second))
	_, young := r.cost(loop(minute, 5*second))
	r.take(loop(3*hour, 5*second))
	if _, old := r.cost(loop(minute, 5*second)); old > young*5/4 {
		t.Errorf("a batch read %d bytes after an hour and %d after four", young, old)
	}
	expect.Alike(t, "the incident, thousands of updates later", found, r.only(b))
	r.agreesWithReplay()
}

// drifting is a bucket's history of one incident a day.
func drifting(b bucket, days int) (evidence []drift.Evidence) {
	for day := range days {
		at := time.Duration(day)*24*hour + hour
		evidence = slices.Concat(evidence, b.Opened(at-4*minute), b.Reverted(at, day+1), b.Closed(at+second))
	}
	return append(b.Seen(0, true), evidence...)
}

func fleet(size, days int) (evidence []drift.Evidence) {
	for i := range size {
		evidence = append(evidence, drifting(bucket{Plane: "prod", Name: fmt.Sprint("fleet-", i)}, days)...)
	}
	return evidence
}

func TestWorkGrowsWithNeitherAgeNorFleet(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	young, old := bucket{Plane: "prod", Name: "young"}, bucket{Plane: "prod", Name: "old"}
	now := 366 * 24 * hour
	change := func(b bucket, count int) []drift.Evidence {
		return slices.Concat(b.Opened(now), b.Reverted(now+minute, count), b.Closed(now+minute+second))
	}
	r.take(watched(now+hour), pipelinetest.Read(0, now+hour))
	one, _ := r.cost(drifting(young, 1))
	requests, bytesRead := r.cost(change(young, 2))

	if many, _ := r.cost(drifting(old, 365), fleet(100, 1)); many > one {
		t.Errorf("a batch took %d requests for one resource and %d for a hundred", one, many)
	}
	if gotRequests, gotBytes := r.cost(change(old, 366)); gotRequests > requests || gotBytes > 2*bytesRead {
		t.Errorf("a batch took %d requests and %d bytes, and with a year of history and a fleet %d and %d",
			requests, bytesRead, gotRequests, gotBytes)
	}
	if _, heartbeat := r.cost(watched(now + 2*hour)); heartbeat > bytesRead {
		t.Errorf("a heartbeat read %d bytes", heartbeat)
	}
	r.agreesWithReplay()
}

func TestHeartbeatsAndAdjoiningReportsAreOneSpan(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for day := range time.Duration(3) {
		var reports []drift.Evidence
		for at := day * 24 * hour; at < (day+1)*24*hour; at += 5 * minute {
			reports = append(reports, watched(at + 5*minute)[0], pipelinetest.Read(at, at+5*minute)[0])
		}
		r.restart()
		r.take(reports)
	}
	reports, err := r.store.Coverage(t.Context())
	expect.OK(t, err)
	var spans []drift.Span
	for _, e := range reports {
		spans = append(spans, e.Coverage.Span)
	}
	whole := drift.Span{From: pipelinetest.At(0), Until: pipelinetest.At(72 * hour)}
	expect.Alike(t, "spans", []drift.Span{whole, whole}, spans)
}

func TestOtherRules(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	touched, dormant := bucket{Plane: "prod", Name: "touched"}, bucket{Plane: "prod", Name: "dormant"}
	r.take(touched.Seen(0, true), touched.Opened(minute), dormant.Seen(0, true), dormant.Opened(minute),
		bucket{Name: "nobody's"}.Opened(minute))
	r.live(touched, 2*hour, 6*hour)
	shown := r.only(dormant)

	// The person's role turns out to be a provider's.
	r.rules.ProviderPrincipals = []string{"*"}
	r.restart()
	r.take(touched.Seen(7*hour, true), watched(7*hour))
	expect.Alike(t, "incidents from an outdated snapshot", nil, r.list(drift.Filter{Name: touched.Name}))

	var last pipeline.Progress
	var stages []ledger.Stage
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(p pipeline.Progress) {
		last, stages = p, append(stages, p.Stage)
		r.take(watched(7*hour + time.Duration(len(stages))*second))
		if err := r.pipeline.Recorrelate(t.Context(), nil); !errors.Is(err, pipeline.ErrBusy) {
			t.Errorf("a second recorrelation gave %v", err)
		}
	}))
	expect.Alike(t, "stages", []ledger.Stage{ledger.Indexing, ledger.Correlating, ledger.Finished},
		slices.Compact(stages))
	expect.Alike(t, "resources done", [2]int{2, 2}, [2]int{last.Done, last.Total})
	withdrawn, err := r.store.Incident(t.Context(), shown.ID)
	expect.OK(t, err)
	expect.Alike(t, "withdrawn", true, withdrawn.Withdrawn)
	outdated, err := r.store.Outdated(t.Context(), r.rules.Fingerprint())
	expect.OK(t, err)
	expect.Alike(t, "outdated resources", 0, outdated)
	r.agreesWithReplay()

	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(p pipeline.Progress) { last = p }))
	expect.Alike(t, "revisions by the same rules again", 0, last.Revisions)
}
