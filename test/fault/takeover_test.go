package fault

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// takeover is how soon the survivor must list what its leader left undone.
const takeover = 30 * time.Second

func TestTheSurvivorTakesOver(t *testing.T) {
	if !alone() {
		t.Skip("the time means something only while nothing else runs: make faults")
	}
	times := max(1, setting(t, "FAULT_ROUNDS", fewRounds)/64)
	for name, strike := range map[string]func(*process) func(){"killed": (*process).kill, "frozen": (*process).freeze} {
		t.Run("from a leader that is "+name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, &tally{}, usual())
			var worst time.Duration
			for seed := range times {
				took, err := r.newRound(t, 1+seed).depose(strike)
				expect.OK(t, err)
				worst = max(worst, took)
			}
			expect.OK(t, r.countedOnce())
			t.Logf("the slowest of %d took %.1fs", times, worst.Seconds())
			if worst > takeover {
				t.Errorf("that is more than %s", takeover)
			}
		})
	}
}

// depose strikes the leader in the middle of a batch, and brings it back once
// the other lists every incident. It returns how long that took.
func (ro *round) depose(strike func(*process) func()) (time.Duration, error) {
	leader, err := read(ro.rig, "who leads", ro.leader)
	if err != nil {
		return 0, err
	}
	inserting := ro.inserts.begun.upcoming()
	if err := ro.importAll("--control-plane", ro.plane, "--kube", ro.kube[1]); err != nil {
		return 0, err
	}
	select {
	case <-inserting:
	case <-time.After(patience):
		return 0, errors.New("the leader inserts nothing")
	}
	restore, struck := strike(leader.process), time.Now()
	if restore == nil {
		return 0, errors.New("the leader is not running")
	}
	if err := ro.importAll(ro.whole()...); err != nil {
		return 0, err
	}
	survivor := ro.other(leader)
	if err := ro.until("the survivor lists what replay finds",
		func() error { return ro.listedBy(survivor) }); err != nil {
		return 0, err
	}
	took := time.Since(struck)

	restore()
	if err := ro.settle(); err != nil {
		return 0, err
	}
	if _, err := read(ro.rig, "who leads", ro.leader); err != nil {
		return 0, err
	}
	return took, ro.check()
}

// leader fails unless just one reporter says that it leads.
func (r *rig) leader() (*replica, error) {
	var leaders []*replica
	for _, re := range r.replicas {
		leads, err := r.metric(re.said().URL, "driftwindow_leader")
		if err != nil {
			return nil, err
		}
		if leads == 1 {
			leaders = append(leaders, re)
		}
	}
	if len(leaders) != 1 {
		return nil, fmt.Errorf("%d reporters say that they do", len(leaders))
	}
	return leaders[0], nil
}

// countedOnceWithoutNATS cuts off the leader for good, and then its successor. Neither
// hears of the other, and yet just one of them must give the metrics.
func (r *rig) countedOnceWithoutNATS() error {
	leader, err := read(r, "who leads", r.leader)
	if err != nil {
		return err
	}
	successor := r.other(leader)
	for _, step := range []struct {
		cut   *replica
		leads float64
	}{{leader, 1}, {successor, 0}} {
		step.cut.nats.cut()
		err := r.until("a lease has run out", func() error {
			leads, err := r.metric(successor.said().URL, "driftwindow_leader")
			if err == nil && leads != step.leads {
				err = fmt.Errorf("%s has driftwindow_leader %v", successor.name, leads)
			}
			return err
		})
		if err == nil {
			err = r.countedOnce()
		}
		if err != nil {
			return fmt.Errorf("with %s cut off from NATS: %w", step.cut.name, err)
		}
	}
	return nil
}

func (r *rig) other(re *replica) *replica { return r.replicas[1-slices.Index(r.replicas, re)] }
