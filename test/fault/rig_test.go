package fault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/load"
)

const evidenceStream = "DRIFTWINDOW_EVIDENCE"

// A temper is how long reporters wait for each other and for ClickHouse.
type temper struct{ lease, readTimeout time.Duration }

// usual is the defaults, which hold on a machine that other tests share.
func usual() temper { return temper{lease: 10 * time.Second, readTimeout: 5 * time.Minute} }

// hasty lets an outage cause a takeover or a timeout.
func hasty() temper { return temper{lease: 3 * time.Second, readTimeout: 6 * time.Second} }

// A rig is an installation with no single point of failure but ClickHouse, and
// a link that can be broken wherever two of its parts meet.
type rig struct {
	ctx context.Context
	// fail ends the rig, and whatever waits on it, with a cause.
	fail     context.CancelCauseFunc
	running  sync.WaitGroup
	bin, dir string
	log      *os.File
	tally    *tally

	aws        *awstest.AWS
	clickHouse *process
	inserts    *inserts
	nodes      [3]*node
	replicas   []*replica
	// Collectors and imports come and go, and their links stay.
	collectors, imports access
	// js is the test's own way into NATS, which no fault breaks.
	js jetstream.JetStream

	// signed holds the checkpoint of every audit so far.
	signed []string
}

// A node is a NATS server.
type node struct {
	*process
	peers []*link
}

// An access is a client's way to the NATS nodes.
type access struct {
	*link
	url string
}

// A replica is a reporter.
type replica struct {
	*process
	name       string
	nats       access
	clickHouse *link
}

// newRig starts everything, and waits until it is ready. A test that fails keeps its folder.
func newRig(t *testing.T, tally *tally, reporters temper) *rig {
	t.Helper()
	r := &rig{bin: os.Getenv("SANDBOX_BIN"), tally: tally, aws: awstest.New(t)}
	if r.bin == "" {
		t.Fatal("SANDBOX_BIN is not set: run make test, or set it to the folder with the built programs")
	}
	var err error
	r.dir, err = os.MkdirTemp("", "driftwindow-fault-") //nolint:usetesting // It outlasts a failure.
	expect.OK(t, err)
	r.log, err = os.Create(filepath.Join(r.dir, "log"))
	expect.OK(t, err)
	r.ctx, r.fail = context.WithCancelCause(context.Background())
	t.Cleanup(func() { r.close(t) })

	self, err := os.Executable()
	expect.OK(t, err)
	r.inserts = &inserts{rig: r}
	r.clickHouse = r.launch(r.ctx, program{
		name: clickHouseRole, path: self, quit: syscall.SIGTERM, up: listening,
		env:  []string{roleVariable + "=" + clickHouseRole},
		args: []string{filepath.Join(r.dir, clickHouseRole), embeddedtest.Library(t)},
	})
	r.startNATS(self)
	r.collectors, r.imports = r.newAccess(), r.newAccess()
	conn, err := nats.Connect(r.newAccess().url, nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1),
		nats.ReconnectWait(restartDelay))
	expect.OK(t, err)
	t.Cleanup(conn.Close)
	r.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	expect.OK(t, err)
	expect.OK(t, r.until("NATS has a leader", func() error {
		_, err := r.js.AccountInfo(r.ctx)
		return err
	}))

	// Both start at once, on an empty database.
	expect.OK(t, ledger.MakeKey(r.key()))
	for _, name := range []string{"reporter-http", "reporter-native"} {
		r.replicas = append(r.replicas, r.startReporter(name, reporters))
	}
	expect.OK(t, r.ready())
	return r
}

func (r *rig) close(t *testing.T) {
	t.Helper()
	if cause := context.Cause(r.ctx); cause != nil && !t.Failed() {
		t.Error(cause)
	}
	r.fail(nil)
	r.running.Wait()
	r.log.Close()
	if !t.Failed() {
		expect.OK(t, os.RemoveAll(r.dir))
		return
	}
	text, _ := os.ReadFile(r.log.Name())
	text = regexp.MustCompile(`(?m)^.*(\[INF\]|"DEBUG").*\n`).ReplaceAll(text, nil)
	t.Logf("the data and the whole log are kept in %s; it ends:\n%s", r.dir, text[max(0, len(text)-6000):])
}

func (r *rig) startNATS(self string) {
	var routes [len(r.nodes)][]string
	started := make(chan struct{})
	defer close(started)
	for i := range r.nodes {
		r.nodes[i] = &node{}
		for j := range i {
			between := r.newLink()
			for from, to := range map[int]int{i: j, j: i} {
				r.nodes[from].peers = append(r.nodes[from].peers, between)
				routes[from] = append(routes[from],
					"nats://"+between.to(func() string { <-started; return r.nodes[to].said().Route }, plainly))
			}
		}
	}
	nowhere := r.listen().Addr().String()
	for i, n := range r.nodes {
		name := fmt.Sprint("nats-", i)
		n.process = r.launch(r.ctx, program{
			name: name, path: self, up: listening, env: []string{roleVariable + "=" + natsRole},
			args: []string{name, filepath.Join(r.dir, name), strings.Join(routes[i], ","), nowhere},
		})
	}
}

func (r *rig) newAccess() access {
	l := r.newLink()
	var urls []string
	for _, n := range r.nodes {
		urls = append(urls, "nats://"+l.to(func() string { return n.said().Client }, plainly))
	}
	return access{l, strings.Join(urls, ",")}
}

// startReporter starts one that speaks the ClickHouse protocol in its name.
func (r *rig) startReporter(name string, with temper) *replica {
	re := &replica{name: name, nats: r.newAccess(), clickHouse: r.newLink()}
	var dsn string
	if strings.HasSuffix(name, "http") {
		proxy := r.inserts.overHTTP(re)
		dsn = "http://" + re.clickHouse.to(func() string { return proxy }, plainly)
	} else {
		dsn = "clickhouse://" + re.clickHouse.to(func() string {
			return hostOf(r.clickHouse.said().Native)
		}, r.inserts.natively(re))
	}
	re.process = r.launch(r.ctx,
		program{name: name, path: filepath.Join(r.bin, "reporter"), up: "serving", args: append([]string{
			"serve", "--listen", "127.0.0.1:0", "--log-level", "debug", "--ledger-key", r.key(), "--nats-url",
			re.nats.url,
			"--clickhouse-dsn", fmt.Sprintf("%s/driftwindow?read_timeout=%s", dsn, with.readTimeout), "--lease",
			with.lease.String(),
		}, load.Rules()...)})
	return re
}

func hostOf(dsn string) string {
	u, err := url.Parse(dsn)
	if err != nil {
		return ""
	}
	return u.Host
}

func (r *rig) key() string { return filepath.Join(r.dir, "ledger.key") }

// roles returns the reporter that wrote last, and the other.
func (r *rig) roles() (writer, standby *replica) {
	writer, standby = r.replicas[0], r.replicas[1]
	if r.inserts.writer.Load() == standby {
		return standby, writer
	}
	return writer, standby
}

// environment holds nothing of the user's, so that no program can reach anything else.
func (r *rig) environment() []string {
	return append([]string{"HOME=" + r.dir, "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}, r.aws.Environment()...)
}

// output runs one of the product's commands to its end.
func (r *rig) output(program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(r.bin, program), args...)
	cmd.Env, cmd.SysProcAttr = r.environment(), bound(syscall.SIGKILL)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %w: %s", program, args[0], err, exit.Stderr)
	}
	return out, err
}

// column returns the one column of a query, which goes straight to ClickHouse.
func (r *rig) column(sql string, args ...any) (values []string, _ error) {
	options, err := clickhouse.ParseDSN(r.clickHouse.said().Native)
	if err != nil {
		return nil, fmt.Errorf("ClickHouse is not up: %w", err)
	}
	db := clickhouse.OpenDB(options)
	defer db.Close()
	rows, err := db.QueryContext(r.ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// ready waits until every server is up, and every reporter says that it is ready.
func (r *rig) ready() error {
	return r.until("all are ready", func() error {
		for _, n := range r.nodes {
			if n.said().Client == "" {
				return fmt.Errorf("%s is not up", n.name)
			}
		}
		for _, re := range r.replicas {
			if _, err := get(r.ctx, re.said().URL+"/readyz"); err != nil {
				return fmt.Errorf("%s: %w", re.name, err)
			}
		}
		return nil
	})
}

// until waits for a condition to return nil.
func (r *rig) until(what string, condition func() error) error {
	deadline := time.Now().Add(patience)
	for wait := 20 * time.Millisecond; ; wait = min(wait*3/2, time.Second) {
		err := condition()
		switch {
		case err == nil:
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("waited %s until %s: %w", patience, what, err)
		case !pause(r.ctx, wait):
			return context.Cause(r.ctx)
		}
	}
}

func get(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// listen returns a listener that lasts as long as the rig.
func (r *rig) listen() net.Listener {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		panic(err) // as httptest does
	}
	context.AfterFunc(r.ctx, func() { listener.Close() })
	return listener
}

// note adds to the one log of all processes and faults.
func (r *rig) note(who, format string, args ...any) { r.logger(who).Printf(format, args...) }

func (r *rig) logger(who string) *log.Logger {
	return log.New(r.log, fmt.Sprintf("%-16s", who), log.Ltime|log.Lmicroseconds|log.Lmsgprefix)
}
