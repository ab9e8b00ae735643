package fault

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const (
	// loadTime is the period in which a round's evidence is handed in, and its faults begin.
	loadTime = 2 * time.Second
	// outage outlasts a hasty reporter's patience, and an election in NATS.
	outage = 10 * time.Second
)

// A kind is one way to break a rig.
type kind struct {
	name   string
	weight int
	// cue is the work that it interrupts.
	cue *pulse
	// strike returns what ends the fault, or nil if it found nothing to hit.
	strike func(fault) (end func())
}

// A fault is a kind with all that the seed decides about it.
type fault struct {
	kind
	// It strikes some beats of its cue after a moment of the round, and a little later still.
	at, jitter, lasts time.Duration
	beats             int
	// pick chooses among nodes, and says how many inserts in a row are hit.
	pick int
}

func (f fault) String() string {
	return fmt.Sprintf("at %s and %d beats, for %s: %s (%d)", f.at, f.beats, f.lasts, f.name, f.pick)
}

func (ro *round) kinds() []kind {
	writer := func() *replica { w, _ := ro.roles(); return w }
	standby := func() *replica { _, s := ro.roles(); return s }
	inserting, collecting, importing := &ro.inserts.begun, &ro.collectors.sent, &ro.imports.sent
	return []kind{
		{"kill the writer", 4, inserting, func(fault) func() { return writer().kill() }},
		{"kill the standby", 1, inserting, func(fault) func() { return standby().kill() }},
		{"kill the collector", 4, collecting, func(fault) func() { return ro.collector.kill() }},
		{"kill an import", 3, importing, func(fault) func() { return ro.importer().kill() }},
		{"kill ClickHouse", 4, inserting, func(fault) func() { return ro.clickHouse.kill() }},
		{"kill a NATS node", 4, inserting, func(f fault) func() { return ro.nodes[f.pick].kill() }},
		{"kill all NATS nodes", 1, inserting, func(fault) func() {
			return all(ro.nodes[0].kill(), ro.nodes[1].kill(), ro.nodes[2].kill())
		}},

		{"freeze the writer", 3, inserting, func(fault) func() { return writer().freeze() }},
		{"freeze the collector", 1, collecting, func(fault) func() { return ro.collector.freeze() }},
		{"freeze ClickHouse", 2, inserting, func(fault) func() { return ro.clickHouse.freeze() }},
		{"freeze a NATS node", 2, inserting, func(f fault) func() { return ro.nodes[f.pick].freeze() }},

		{"cut the writer from NATS", 3, inserting, func(fault) func() { return writer().nats.cut() }},
		{"cut the writer from ClickHouse", 2, inserting, func(fault) func() { return writer().clickHouse.cut() }},
		{"cut the collector from NATS", 2, collecting, func(fault) func() { return ro.collectors.cut() }},
		{"cut the imports from NATS", 2, importing, func(fault) func() { return ro.imports.cut() }},
		{"cut a NATS node from its peers", 2, inserting, func(f fault) func() {
			peers := ro.nodes[f.pick].peers
			return all(peers[0].cut(), peers[1].cut())
		}},
		{"stall the writer's link to NATS", 2, inserting, func(fault) func() { return writer().nats.stall() }},
		{"stall the writer's link to ClickHouse", 2, inserting, func(fault) func() {
			return writer().clickHouse.stall()
		}},

		ro.dooming(refused, 4), ro.dooming(severed, 4), ro.dooming(timedOut, 1), ro.dooming(belated, 6),
	}
}

// dooming settles the fates of the next few inserts, which are counted as they meet them.
func (ro *round) dooming(end fate, weight int) kind {
	return kind{string(end), weight, &ro.inserts.begun, func(f fault) func() {
		if end == timedOut {
			f.pick = 0 // Each takes an outage.
		}
		for range 1 + f.pick {
			ro.inserts.doom(doom{end, f.lasts})
		}
		return nil
	}}
}

func all(ends ...func()) func() {
	return func() {
		for _, end := range ends {
			if end != nil {
				end()
			}
		}
	}
}

// schedule draws two to five faults, which may overlap.
func (ro *round) schedule(dice *rand.Rand) []fault {
	var urn []kind
	for _, k := range ro.kinds() {
		for range k.weight {
			urn = append(urn, k)
		}
	}
	faults := make([]fault, 2+dice.IntN(4))
	for i := range faults {
		faults[i] = fault{
			kind: urn[dice.IntN(len(urn))], pick: dice.IntN(len(ro.nodes)), beats: 1 + dice.IntN(8),
			at: within(dice, loadTime), jitter: within(dice, 10*time.Millisecond), lasts: within(dice, 2*time.Second),
		}
		// What is slow to be noticed does its harm only if it lasts.
		if slow := !strings.HasPrefix(faults[i].name, "kill"); slow && dice.IntN(10) == 0 {
			faults[i].lasts = outage
		}
	}
	return faults
}

func within(dice *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(dice.Int64N(int64(d))).Round(100 * time.Microsecond)
}

// inject returns when the fault is over. It waits for its cue while there is work left.
func (ro *round) inject(working context.Context, f fault) {
	pause(ro.ctx, f.at)
	f.cue.await(working, f.beats)
	pause(ro.ctx, f.jitter)
	end := f.strike(f)
	if end == nil {
		return
	}
	ro.tally.add(f.name, 1)
	if working.Err() != nil {
		ro.tally.add("faults that came after the work", 1)
	}
	ro.note("fault", "%s (%d)", f.name, f.pick)
	pause(ro.ctx, f.lasts)
	end()
	ro.note("fault", "over: %s", f.name)
}

func TestAFaultWhoseCueNeverComesIsCounted(t *testing.T) {
	t.Parallel()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	expect.OK(t, err)
	defer log.Close()
	ro := &round{rig: &rig{ctx: t.Context(), log: log, tally: &tally{}}}
	working, done := context.WithCancel(t.Context())
	done()
	ro.inject(working,
		fault{beats: 1, kind: kind{name: "late", cue: &pulse{}, strike: func(fault) func() { return func() {} }}})
	expect.Alike(t, "the tally", map[string]int{"late": 1, "faults that came after the work": 1}, ro.tally.counts)
}
