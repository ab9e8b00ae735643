package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const (
	// fewRounds are played unless FAULT_ROUNDS says otherwise.
	fewRounds = 3
	// roundsPerRig bounds the cost of an audit, which reads all that a rig has stored.
	roundsPerRig = 10
)

func TestIncidentsEqualReplayAfterAnyFaults(t *testing.T) {
	t.Parallel()
	rounds, seed := setting(t, "FAULT_ROUNDS", fewRounds), setting(t, "FAULT_SEED", 1)
	tally, reporters := newTally(t), usual()
	perRig := rounds
	if alone() {
		reporters, perRig = hasty(), min(roundsPerRig, rounds/rigsAtOnce+1)
	}
	for first := seed; first < seed+rounds; first += perRig {
		last := min(first+perRig, seed+rounds) - 1
		t.Run(fmt.Sprintf("seeds %d to %d", first, last), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, tally, reporters)
			var played []*round
			for seed := first; seed <= last; seed++ {
				ro, began := r.newRound(t, seed), time.Now()
				if err := ro.play(); err != nil {
					t.Fatalf("%v\nThe faults were %q.\nTo repeat: make faults FAULT_SEED=%d FAULT_ROUNDS=1",
						err, ro.faults, seed)
				}
				t.Logf("seed %d passed in %.1fs: %q", seed, time.Since(began).Seconds(), ro.faults)
				tally.add("rounds passed", 1)
				played = append(played, ro)
			}
			// Later faults must not have harmed what was right before.
			for _, ro := range played[:len(played)-1] {
				expect.OK(t, ro.equalsReplay())
			}
			expect.OK(t, r.countedOnce())
			expect.OK(t, r.countedOnceWithoutNATS())
		})
	}
}

// A round hands one input to a rig while faults strike.
type round struct {
	*rig
	*input
	faults     []fault
	deliveries []delivery

	// want is what replay finds.
	want map[string]drift.Incident

	collector *process
	importing atomic.Pointer[process]
	// shown holds each ID that a reporter listed meanwhile.
	shown map[string]bool
}

// A delivery is a piece of the input, and when it is handed in.
type delivery struct {
	at   time.Duration
	file string
	way  way
}

type way string

const (
	importKube  way = "--kube"
	importTrail way = "--cloudtrail"
	throughS3   way = "S3"
)

func (r *rig) newRound(t *testing.T, seed uint64) *round {
	t.Helper()
	dice := rand.New(rand.NewPCG(seed, 0))
	ro := &round{rig: r, shown: map[string]bool{}}
	ro.faults = ro.schedule(dice)
	var err error
	ro.input, err = newInput(r.ctx, filepath.Join(r.dir, fmt.Sprint("seed-", seed)), seed, dice)
	expect.OK(t, err)
	expect.OK(t, ro.replay())

	for _, file := range ro.kube {
		ro.deliveries = append(ro.deliveries, delivery{within(dice, loadTime), file, importKube})
	}
	// Most of the trail comes through S3 alone, so a collector that skips a file is found out.
	for _, file := range ro.trail {
		for _, by := range [][]way{
			{throughS3}, {throughS3}, {throughS3}, {importTrail}, {throughS3, importTrail},
		}[dice.IntN(5)] {
			ro.deliveries = append(ro.deliveries, delivery{within(dice, loadTime), file, by})
		}
	}
	slices.SortStableFunc(ro.deliveries, func(a, b delivery) int { return int(a.at - b.at) })
	return ro
}

func (ro *round) play() error {
	ro.note("round", "%s begins: %q", ro.plane, ro.faults)
	if err := ro.collect(); err != nil {
		return err
	}
	watching, stop := context.WithCancel(ro.ctx)
	var onlooker, faults sync.WaitGroup
	onlooker.Go(func() { ro.lookOn(watching) })
	defer onlooker.Wait()
	defer stop()

	working, done := context.WithCancel(ro.ctx)
	for _, f := range ro.faults {
		faults.Go(func() { ro.inject(working, f) })
	}
	var deliveries errgroup.Group
	deliveries.Go(func() error { return ro.deliver(throughS3) })
	deliveries.Go(func() error { return ro.deliver(importKube, importTrail) })
	err := deliveries.Wait()
	if err == nil {
		err = ro.until("the stream is empty", ro.drained)
	}
	done()
	faults.Wait()
	if err != nil {
		return err
	}
	if err := ro.settle(); err != nil {
		return err
	}
	stop()
	onlooker.Wait()
	return ro.check()
}

// collect starts a collector of the round's trail, which is empty but for one file.
func (ro *round) collect() error {
	ro.aws.Deliver(ro.input.log(0))
	ro.collector = ro.launch(ro.ctx,
		program{name: "collector", path: filepath.Join(ro.bin, "collector"), up: "collecting", args: []string{
			"run", "--control-plane", ro.plane, "--nats-url", ro.collectors.url, "--ops-listen", "127.0.0.1:0",
			"--no-kubernetes",
			"--trail", "s3://" + awstest.Bucket + "/" + ro.plane, "--trail-interval", "250ms",
		}})
	return ro.until("the collector runs", func() error {
		if ro.collector.said().Ops == "" {
			return errors.New("it has not said so")
		}
		return nil
	})
}

// deliver hands in, one after the other, the pieces that go some ways.
func (ro *round) deliver(ways ...way) error {
	began := time.Now()
	for i, d := range ro.deliveries {
		if !slices.Contains(ways, d.way) || !pause(ro.ctx, d.at-time.Since(began)) {
			continue
		}
		if d.way != throughS3 {
			if err := ro.importAll("--control-plane", ro.plane, string(d.way), d.file); err != nil {
				return err
			}
			continue
		}
		text, err := os.ReadFile(d.file)
		if err != nil {
			return err
		}
		ro.aws.Put(ro.input.log(1+i).Key(), awstest.Gzip(string(text)))
	}
	return context.Cause(ro.ctx)
}

// importAll runs collector import until it exits with 0.
func (ro *round) importAll(flags ...string) error {
	ctx, cancel := context.WithTimeout(ro.ctx, patience)
	defer cancel()
	job := ro.launch(ctx, program{
		name: "import", path: filepath.Join(ro.bin, "collector"),
		args: append([]string{"import", "--nats-url", ro.imports.url}, flags...),
	})
	ro.importing.Store(job)
	<-job.done
	if ctx.Err() != nil {
		return fmt.Errorf("collector import %q: %w", flags, context.Cause(ctx))
	}
	return nil
}

// importer returns the last import, or one that has never run.
func (ro *round) importer() *process { return cmp.Or(ro.importing.Load(), &process{}) }

// lookOn reads as people and Prometheus would. What cannot be had just then is passed over.
func (ro *round) lookOn(ctx context.Context) {
	for turn := 0; pause(ctx, time.Second); turn++ {
		re := ro.replicas[(turn+len(ro.signed))%len(ro.replicas)]
		c, err := client.New(re.said().URL)
		if err != nil {
			continue
		}
		brief, cancel := context.WithTimeout(ctx, 5*time.Second)
		for in, err := range c.Incidents(brief, drift.Filter{ControlPlane: ro.plane}, "") {
			if err == nil {
				ro.shown[in.ID] = true
			}
		}
		if turn == 2 {
			_, _ = get(brief, re.said().URL+"/metrics")
		}
		cancel()
	}
}

// settle waits until all that was handed in is stored and acknowledged, and no
// insert is on its way.
func (ro *round) settle() error {
	if err := ro.until("every write of the trail is stored", ro.writesAreStored); err != nil {
		return err
	}
	if ro.collector != nil {
		ro.collector.stop()
	}
	if err := ro.until("the stream is empty", ro.drained); err != nil {
		return err
	}
	ro.inserts.pardon()
	if err := ro.until("belated inserts have landed", func() error {
		if n := ro.inserts.late.Load(); n > 0 {
			return fmt.Errorf("%d have not", n)
		}
		return nil
	}); err != nil {
		return err
	}
	return ro.ready()
}

func (r *rig) drained() error {
	stream, err := r.js.Stream(r.ctx, evidenceStream)
	if err != nil {
		return err
	}
	// Without a leader any replica answers, however far behind it is.
	switch info := stream.CachedInfo(); {
	case info.Cluster == nil || info.Cluster.Leader == "":
		return errors.New("it has no leader")
	case info.State.Msgs > 0:
		return fmt.Errorf("it holds %d messages from %d on", info.State.Msgs, info.State.FirstSeq)
	}
	return nil
}
