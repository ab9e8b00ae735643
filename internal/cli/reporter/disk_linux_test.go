package reporter_test

import (
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// A diskBound is a reporter in a process of its own. A limit on the size of its files
// makes its writes fail as a full disk does, and takes no privilege to set and lift.
type diskBound struct {
	*process
	pid int
}

func serveApart(t *testing.T, dataDir string) diskBound {
	t.Helper()
	p := &process{t: t, exited: make(chan struct{})}
	cmd := exec.CommandContext(t.Context(), os.Args[0], serveArgs(t, "--data-dir", dataDir)...)
	cmd.Stderr = &p.log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	expect.OK(t, cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // until reports an early exit
	}()
	t.Cleanup(func() { <-p.exited })
	p.url = p.logged("url")
	p.probes("/readyz", http.StatusOK)
	return diskBound{p, cmd.Process.Pid}
}

// engine returns the pid of the ClickHouse that was started last.
func (r diskBound) engine() int {
	started := regexp.MustCompile(`"pid":(\d+)`).FindAllStringSubmatch(r.log.String(), -1)
	return expect.Must(strconv.Atoi(started[len(started)-1][1]))
}

// limit lets no file of a process grow beyond a size.
func (r diskBound) limit(pid int, bytes uint64) {
	r.t.Helper()
	var limit unix.Rlimit
	expect.OK(r.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(bytes, limit.Max)
	expect.OK(r.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func (r diskBound) pauses(engine string) {
	r.t.Helper()
	paused := regexp.MustCompile(`recording has paused.*"engine":"` + engine)
	r.until(engine+" paused", func() bool { return paused.MatchString(r.log.String()) })
	r.probes("/readyz", http.StatusServiceUnavailable)
	r.probes("/healthz", http.StatusOK)
}

func TestRecordingResumesOnceAFullDiskHasRoom(t *testing.T) {
	t.Parallel()
	local := bus.Flags{DataDir: t.TempDir()}
	r := serveApart(t, local.DataDir)
	evidence := publish(t, local, stillOpen("before"))
	r.lists(1, evidence)
	collector := expect.Must(bus.Connect(t.Context(), local, slog.New(slog.DiscardHandler)))
	defer collector.Close()

	// ClickHouse alone cannot write, and is started again, without the limit.
	r.limit(r.engine(), 0)
	evidence = append(evidence, publish(t, local, stillOpen("acknowledged"))...)
	r.until("ClickHouse was started again", func() bool {
		return strings.Contains(r.log.String(), "recording resumes")
	})
	r.lists(2, evidence)

	// Nothing can write, and NATS stays stopped until that ends.
	r.limit(r.pid, 0)
	during, delivered := stillOpen("during"), make(chan error, 1)
	go func() { delivered <- collector.Sink("prod")(t.Context(), during) }()
	r.pauses("nats")
	launch(t, "incidents", "--url", r.url).exits(0, "acknowledged")
	expect.OK(t, syscall.Kill(r.engine(), syscall.SIGKILL))
	r.until("ClickHouse paused", func() bool { return strings.Contains(r.log.String(), "ClickHouse has stopped") })

	r.limit(r.pid, unix.RLIM_INFINITY)
	expect.OK(t, <-delivered)
	r.probes("/readyz", http.StatusOK)
	r.lists(4, slices.Concat(evidence, during, publish(t, local, stillOpen("after"))))
	launch(t, "audit", "--url", r.url).exits(0, "The database is as the ledger says")
}
