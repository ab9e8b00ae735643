package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// freeze holds up a tap's requests from the nth on, until thaw is called.
func freeze(p *tap, nth int64) (frozen <-chan struct{}, thaw func()) {
	var requests atomic.Int64
	reached, thawed := make(chan struct{}), make(chan struct{})
	p.before.Store(new(func() {
		n := requests.Add(1)
		if n == nth {
			close(reached)
		}
		if n >= nth {
			<-thawed
		}
	}))
	return reached, sync.OnceFunc(func() { close(thawed) })
}

// The former leader freezes at one request after another, and wakes when its
// successor has taken the same batch and a later one.
func TestAWriterThatWakesAfterItsSuccessorChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tapped, own := r.connect()
	for request := range cuts(4, 6) {
		plane := fmt.Sprint("plane-", request)
		old, fresh := bucket{Plane: plane, Name: "old-" + plane}, bucket{Plane: plane, Name: "fresh-" + plane}
		ids := []drift.ResourceID{old.Resource().ID(), fresh.Resource().ID()}
		before := slices.Concat(old.Seen(0, true), old.Reverted(30*minute, 1), old.Seen(4*hour, true),
			pipelinetest.Watched(plane, 0, 4*hour))
		batch := slices.Concat(old.Opened(24*minute), old.Closed(30*minute+second), fresh.Seen(0, true),
			fresh.Opened(5*hour), pipelinetest.Watched(plane, 0, 5*hour+minute))
		former := r.replicaOn(own)
		expect.OK(t, pipelinetest.Feed(t.Context(), former, before))
		r.evidence = append(r.evidence, before...)

		frozen, thaw := freeze(tapped, request)
		t.Cleanup(thaw)
		// Its lease has run out when it wakes, so it begins no second attempt.
		woken := make(chan error, 1)
		go func() { woken <- former.FeedOnce(t.Context(), batch) }()
		select {
		case <-frozen:
		case err := <-woken:
			expect.OK(t, err)
			expect.Alike(t, "requests at which it was frozen, at least", true, request > 12)
			tapped.before.Store(nil)
			r.restart()
			r.take(batch)
			r.agreesWithReplay()
			return
		}

		r.restart()
		r.take(batch)
		r.take(fresh.Reverted(5*hour+2*minute, 1), fresh.Closed(5*hour+2*minute+second), fresh.Seen(8*hour, true),
			old.Seen(8*hour, true), pipelinetest.Watched(plane, 0, 8*hour))
		states := r.states(ids)
		thaw()
		if err := <-woken; !errors.Is(err, journal.ErrOvertaken) {
			t.Errorf("frozen at request %d, it woke to %v", request, err)
		}
		expect.Alike(t, fmt.Sprint("states after a freeze at request ", request), states, r.states(ids))
		expect.Alike(t, fmt.Sprint("unmatched writes after a freeze at request ", request), 0, r.unmatched())
	}
}

func TestOnlyTheLatestWriterHasNoSuccessor(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	replicas := []*pipeline.Pipeline{r.replica(), r.replica()}
	for _, leader := range []int{0, 1, 0} {
		replicas[leader].Reset()
		expect.OK(t, replicas[leader].Start(t.Context()))
		for i, replica := range replicas {
			replaced, err := replica.HasSuccessor(t.Context())
			expect.OK(t, err)
			expect.Alike(t, fmt.Sprintf("whether %d has a successor while %d leads", i, leader), i != leader, replaced)
		}
	}
}

func (r *rig) states(ids []drift.ResourceID) map[drift.ResourceID]store.State {
	r.t.Helper()
	states, err := r.store.States(r.t.Context(), ids)
	expect.OK(r.t, err)
	byID := map[drift.ResourceID]store.State{}
	for _, state := range states {
		byID[state.ID] = state
	}
	return byID
}

func imported(parts ...[]drift.Evidence) []drift.Evidence {
	evidence := slices.Concat(parts...)
	for i := range evidence {
		evidence[i].Origin.Channel = drift.ChannelFile
	}
	return evidence
}

func TestAnImportIsCorrelatedOnceAndHoldsUpNothingLive(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	offer := func(parts ...[]drift.Evidence) {
		t.Helper()
		batch := slices.Concat(parts...)
		r.evidence = append(r.evidence, batch...)
		expect.OK(t, r.pipeline.Offer(t.Context(), batch))
	}
	recorded, live, cut := bucket{Plane: "prod", Name: "recorded"}, bucket{Plane: "prod", Name: "live"},
		bucket{Plane: "prod", Name: "cut"}
	offer(imported(recorded.Seen(0, true), recorded.Reverted(30*minute, 1)))
	offer(imported(recorded.Opened(24*minute)), live.Seen(0, true), live.Opened(minute), watched(2*minute))
	expect.Alike(t, "the live incident", drift.Pending, r.only(live).Outcome)
	expect.Alike(t, "imported incidents before their coverage", nil, r.list(drift.Filter{Name: recorded.Name}))
	offer(imported(recorded.Closed(30*minute+second), watched(hour)))
	expect.Alike(t, "revision", 1, r.only(recorded).Revision)

	// No coverage comes, and the writer that acknowledged the import dies.
	offer(imported(cut.Seen(0, true), cut.Opened(minute)))
	r.run()
	r.awaitRun()
	r.only(cut)
	paused := bucket{Plane: "prod", Name: "paused"}
	offer(imported(paused.Seen(0, true), paused.Opened(minute)))
	r.awaitRun()
	r.only(paused)
	r.agreesWithReplay()
}
