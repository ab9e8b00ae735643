// Package fault runs the built programs against a NATS cluster and ClickHouse,
// all as processes on loopback, and breaks them. docs/faults.md has the method.
package fault

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const (
	// patience is how long anything may take that has no deadline of its own.
	patience = 4 * time.Minute
	// rigsAtOnce is more than there may be processors, since a rig mostly waits
	// for timeouts and elections.
	rigsAtOnce = 6
)

func TestMain(m *testing.M) {
	embedded.Engine()
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	var err error
	switch args := os.Args[1:]; os.Getenv(roleVariable) {
	case natsRole:
		err = beNATS(args[0], args[1], args[2], args[3], log)
	case clickHouseRole:
		err = beClickHouse(args[0], args[1], log)
	default:
		expect.MostlyWaiting(rigsAtOnce)
		m.Run()
		return
	}
	log.Error("stopped", "error", err)
	os.Exit(1)
}

// alone reports whether this is make faults, and not one of many tests on the machine.
func alone() bool { return os.Getenv("FAULT_ROUNDS") != "" }

// setting returns a positive number from the environment.
func setting(t *testing.T, name string, fallback uint64) uint64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil || n == 0 {
		t.Fatalf("%s must be a whole number above zero, not %q", name, text)
	}
	return n
}

// A tally counts what was done, over all rigs.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

// newTally returns one that is printed when the test and its subtests have ended.
func newTally(t *testing.T) *tally {
	t.Helper()
	all := &tally{}
	t.Cleanup(func() {
		var table strings.Builder
		for _, name := range slices.Sorted(maps.Keys(all.counts)) {
			fmt.Fprintf(&table, "\n%6d  %s", all.counts[name], name)
		}
		t.Log("tally:", table.String())
	})
	return all
}

func (t *tally) add(name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name] += n
}
