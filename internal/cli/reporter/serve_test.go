package reporter_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/reporter"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/leaktest"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	if len(os.Args) > 1 && os.Args[1] == "serve" { // for a test that needs a process of its own
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		streams := cli.Streams{Out: os.Stdout, Err: os.Stderr}
		os.Exit(cli.Run(ctx, "reporter", reporter.Description, &reporter.CLI{}, os.Args[1:], streams))
	}
	expect.MostlyWaiting(4)
	leaktest.Main(m)
}

// A process is a command of the reporter that runs within the test.
type process struct {
	t        *testing.T
	out, log expect.Transcript
	stop     context.CancelFunc
	exited   chan struct{}
	code     int
	url      string // once serving
}

func launch(t *testing.T, args ...string) *process {
	ctx, stop := context.WithCancel(t.Context())
	p := &process{t: t, stop: stop, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		p.code = cli.Run(ctx, "reporter", reporter.Description, &reporter.CLI{}, args,
			cli.Streams{Out: &p.out, Err: &p.log})
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

// exits waits for the command to end with a code, and to have said something.
func (p *process) exits(code int, saying string) *process {
	p.t.Helper()
	<-p.exited
	if said := p.out.String() + p.log.String(); p.code != code || !strings.Contains(said, saying) {
		p.t.Fatalf("exit code %d, want %d and %q in:\n%s", p.code, code, saying, said)
	}
	return p
}

func (p *process) until(what string, holds func() bool) {
	p.t.Helper()
	// The pauses grow, since asking keeps the reporter from its work.
	for deadline, pause := time.After(2*time.Minute), 10*time.Millisecond; !holds(); {
		select {
		case <-time.After(pause):
			pause = min(2*pause, 250*time.Millisecond)
		case <-p.exited:
			p.t.Fatalf("the reporter exited before %s:\n%s", what, &p.log)
		case <-deadline:
			p.t.Fatalf("gave up waiting until %s:\n%s", what, &p.log)
		}
	}
}

// logged waits for the first value of a key in the log.
func (p *process) logged(key string) string {
	p.t.Helper()
	pattern := regexp.MustCompile(`"` + key + `":"?([^",}]+)`)
	p.until("it logged "+key, func() bool { return pattern.MatchString(p.log.String()) })
	return pattern.FindStringSubmatch(p.log.String())[1]
}

func serveArgs(t *testing.T, flags ...string) []string {
	return append([]string{
		"serve", "--listen", "127.0.0.1:0", "--log-level", "debug", "--poll-interval", "10m",
		"--clickhouse-library", embeddedtest.Library(t), "--provider-principal", pipelinetest.Provider,
	}, flags...)
}

func serving(t *testing.T, flags ...string) *process {
	t.Helper()
	p := launch(t, serveArgs(t, flags...)...)
	p.url = p.logged("url")
	p.probes("/readyz", http.StatusOK)
	return p
}

func (p *process) probes(path string, status int) {
	p.t.Helper()
	p.until(path+" gave "+http.StatusText(status), func() bool {
		response, err := http.Get(p.url + path)
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == status
	})
}

// lists waits until the incidents command prints just what the evidence gives in replay.
func (p *process) lists(count int, evidence []drift.Evidence) []drift.Incident {
	p.t.Helper()
	want := pipelinetest.Plain(replay.All(pipelinetest.Rules(p.t), evidence, time.Time{}).Incidents)
	if len(want) != count {
		p.t.Fatalf("replay finds %d incidents, want %d", len(want), count)
	}
	var got []drift.Incident
	p.until("it listed replay's incidents", func() bool {
		got = nil
		for line := range strings.Lines(
			launch(p.t, "incidents", "--url", p.url, "--output", "json").exits(0, "").out.String()) {
			var in drift.Incident
			if err := json.Unmarshal([]byte(line), &in); err != nil {
				p.t.Fatal(err)
			}
			got = append(got, in)
		}
		return cmp.Equal(want, pipelinetest.Plain(got), cmpopts.EquateEmpty())
	})
	return got
}

func publish(t *testing.T, nats bus.Flags, parts ...[]drift.Evidence) []drift.Evidence {
	t.Helper()
	b, err := bus.Connect(t.Context(), nats, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	evidence := slices.Concat(parts...)
	if err := b.Sink("prod")(t.Context(), evidence); err != nil {
		t.Fatal(err)
	}
	return evidence
}

// stillOpen is the evidence of a change that is a minute old.
func stillOpen(name string) []drift.Evidence {
	b := pipelinetest.Bucket{Plane: "prod", Name: name}
	return slices.Concat(b.Seen(0, true), b.Opened(5*time.Minute), pipelinetest.Watched("prod", 0, 6*time.Minute))
}

func TestServeEmbedded(t *testing.T) {
	t.Parallel()
	local := bus.Flags{DataDir: t.TempDir()}
	first := serving(t, "--data-dir", local.DataDir)
	evidence := publish(t, local, stillOpen("invoices"))
	pending := first.lists(1, evidence)[0]
	launch(t, serveArgs(t, "--data-dir", local.DataDir)...).exits(1, local.DataDir)
	first.stop()
	first.exits(0, "stopped")

	second := serving(t, "--data-dir", local.DataDir)
	evidence = append(evidence, publish(t, local, pipelinetest.Watched("prod", 0, time.Hour))...)
	if got := second.lists(1, evidence)[0]; pending.Outcome != drift.Pending || got.Outcome != drift.Unenforced ||
		got.ID != pending.ID || got.Revision != 2 {
		t.Errorf("%s was %s, and after a restart and a heartbeat %s is %s in revision %d",
			pending.ID, pending.Outcome, got.ID, got.Outcome, got.Revision)
	}
	second.stop()
	second.exits(0, "stopped")

	third := serving(t, "--data-dir", local.DataDir, "--provider-principal", "arn:aws:iam::*:role/admin")
	third.until("it applied the new rules", func() bool {
		return strings.Contains(third.log.String(), `"resources":1,"revisions":1`)
	})
	launch(t, "recorrelate", "--url", third.url).exits(0, "Resources recorrelated: 1. New revisions: 0.").exits(0,
		"correlating: 1 of 1")
	launch(t, "incidents", "--url", third.url, "--withdrawn", "--output", "json").exits(0, `"withdrawn":true`)

	engine, err := strconv.Atoi(third.logged("pid"))
	if err == nil {
		err = syscall.Kill(engine, syscall.SIGKILL)
	}
	if err != nil {
		t.Fatal(err)
	}
	third.exits(1, "the embedded ClickHouse has stopped")
	launch(t, "recorrelate", "--url", third.url).exits(1, "start reporter serve")
}

func TestServeOnOutsideServers(t *testing.T) {
	for _, protocol := range []string{"HTTP", "native"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			nats, dsns, unused := embeddedtest.NATS(t), embeddedtest.ClickHouse(t), filepath.Join(t.TempDir(), "data")
			key := filepath.Join(t.TempDir(), "ledger.key")
			launch(t, "keygen", key).exits(0, "Fingerprint")
			p := serving(t, "--data-dir", unused, "--ledger-key", key, "--nats-url", nats.NATSURL, "--clickhouse-dsn",
				map[string]string{"HTTP": dsns.HTTP, "native": dsns.Native}[protocol])

			b := pipelinetest.Bucket{Plane: "prod", Name: "logs"}
			evidence := publish(t, nats, stillOpen("invoices"), b.Seen(0, true), b.Reverted(30*time.Minute, 1),
				pipelinetest.Watched("prod", 0, 5*time.Hour))
			shown := p.lists(2, evidence)
			evidence = append(evidence,
				publish(t, nats, b.Opened(24*time.Minute), b.Closed(30*time.Minute+time.Second))...)
			p.lists(2, evidence)
			for _, in := range shown {
				launch(t, "explain", "--url", p.url, in.ID).exits(0, pipelinetest.Person)
			}
			launch(t, "recorrelate", "--url", p.url).exits(0, "Resources recorrelated: 2. New revisions: 0.")
			if _, err := os.Stat(unused); err == nil {
				t.Error("a data folder was made, though nothing runs in it")
			}
		})
	}
}

func TestServeOutlastsAnOutageOfClickHouse(t *testing.T) {
	t.Parallel()
	clickhouse := linkTo(t, embeddedtest.ClickHouse(t).HTTP)
	dsn := expect.Must(url.Parse(clickhouse.dsn))
	local := bus.Flags{DataDir: t.TempDir()}
	p := serving(t, "--data-dir", local.DataDir, "--clickhouse-dsn", dsn.String())

	before := publish(t, local, stillOpen("logs"))
	p.lists(1, before) // so that it has finished starting

	clickhouse.fault.Store(new(refuse))
	evidence := slices.Concat(before, publish(t, local, stillOpen("invoices")))
	p.until("it failed to store the batch", func() bool {
		return strings.Contains(p.log.String(), "cannot store evidence")
	})
	p.probes("/readyz", http.StatusServiceUnavailable)
	p.probes("/healthz", http.StatusOK)
	launch(t, "incidents", "--url", p.url).exits(1, "ClickHouse did not answer")

	clickhouse.fault.Store(nil)
	p.lists(2, evidence)
	p.probes("/readyz", http.StatusOK)
	if secret := dsn.Query().Get("http_path"); strings.Contains(p.log.String(), secret[1:]) {
		t.Errorf("the log holds the DSN's secret:\n%s", &p.log)
	}
}

func TestServeRefusesInOneLine(t *testing.T) {
	foreign := httptest.NewServer(http.NotFoundHandler())
	defer foreign.Close()
	for want, flags := range map[string][]string{
		"no sign-in":             {"--listen", "0.0.0.0:0"},
		"--poll-interval":        {"--poll-interval", "0s"},
		"missing.yaml":           {"--catalog", "missing.yaml"},
		"--clickhouse-library":   {"--clickhouse-library", "missing.so"},
		"check --clickhouse-dsn": {"--clickhouse-dsn", foreign.URL},
	} {
		t.Run(want, func(t *testing.T) {
			p := launch(t, serveArgs(t, append(flags, "--data-dir", t.TempDir(), "--log-level", "info")...)...).exits(1,
				want)
			if log := p.log.String(); strings.Count(log, "\n") != 1 {
				t.Errorf("not one line:\n%s", log)
			}
		})
	}
}
