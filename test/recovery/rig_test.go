// Package recovery tests the built programs on bad days: restores, clusters that
// share a name, and collectors that stall.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
	"github.com/driftwindow/driftwindow/internal/testutil/promtest"
)

// clusters are shared by the tests, each of which has resources of its own.
var clusters struct {
	once sync.Once
	both [2]cluster
}

func TestMain(m *testing.M) {
	embedded.Engine()
	expect.MostlyWaiting(4)
	m.Run()
	for _, c := range clusters.both {
		if c.Cluster != nil {
			c.Stop()
		}
	}
}

type cluster struct{ *kubetest.Cluster }

func queues() kubetest.Kind {
	return kubetest.Kind{Group: "sqs.aws.upbound.io", Version: "v1beta1", Name: "Queue"}
}

func twoClusters(t *testing.T) (a, b cluster) {
	t.Helper()
	clusters.once.Do(func() {
		var starting sync.WaitGroup
		var errs [2]error
		for i := range clusters.both {
			starting.Go(func() { clusters.both[i].Cluster, errs[i] = kubetest.Start() })
		}
		starting.Wait()
		expect.OK(t, errors.Join(errs[:]...))
		for _, c := range clusters.both {
			c.Install(t, queues(), "managed")
		}
	})
	return clusters.both[0], clusters.both[1]
}

// declared is the timeout in every queue's spec.
const declared = 60

func (c cluster) create(t *testing.T, name string) {
	t.Helper()
	c.Create(t, queues(), name, fmt.Sprintf(`
spec: {forProvider: {name: %[1]s, region: eu-west-1, visibilityTimeoutSeconds: %[2]d}}
status:
  atProvider: {arn: "arn:aws:sqs:eu-west-1:111122223333:%[1]s", visibilityTimeoutSeconds: %[2]d}
  conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]`, name, declared))
}

// show writes what a provider's poll found.
func (c cluster) show(t *testing.T, name string, timeout int) {
	t.Helper()
	c.Patch(t, queues(), name, fmt.Sprintf("status: {atProvider: {visibilityTimeoutSeconds: %d}}", timeout))
}

func (c cluster) flag(t *testing.T) string { return "--kubeconfig=" + kubetest.Kubeconfig(t, c.Config) }

// An installation is a data folder, its reporter, and an AWS on loopback.
type installation struct {
	*testing.T
	aws           *awstest.AWS
	data, address string
	reporter      *process
	client        *client.Client
}

func install(t *testing.T) *installation {
	t.Helper()
	in := &installation{
		T: t, aws: awstest.New(t), data: filepath.Join(t.TempDir(), "data"), address: promtest.FreeAddress(t),
	}
	in.client = expect.Must(client.New("http://" + in.address))
	in.serve()
	return in
}

type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func (in *installation) launch(program string, args ...string) *process {
	in.Helper()
	return in.start(filepath.Join(bin(in.T), program), args)
}

func bin(t *testing.T) string {
	t.Helper()
	folder := os.Getenv("SANDBOX_BIN")
	if folder == "" {
		t.Fatal("SANDBOX_BIN is not set: run make test, or set it to the folder with the built programs")
	}
	return folder
}

func (in *installation) start(program string, args []string, env ...string) *process {
	in.Helper()
	log := expect.Must(os.Create(filepath.Join(in.TempDir(), "log")))
	defer log.Close()
	p := &process{log: log.Name(), exited: make(chan struct{})}
	p.cmd = exec.CommandContext(context.WithoutCancel(in.Context()), program, args...)
	usersOwn := func(v string) bool { return strings.HasPrefix(v, "AWS_") || strings.HasPrefix(v, "DRIFTWINDOW_") }
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), usersOwn), in.aws.Environment()...)
	p.cmd.Env = append(append(p.cmd.Env, "DRIFTWINDOW_DATA_DIR="+in.data), env...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	expect.OK(in, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // ProcessState says the same.
		close(p.exited)
	}()
	in.Cleanup(func() {
		p.stop()
		if in.Failed() {
			in.Logf("%s %s:\n%s", program, args, p.output())
		}
	})
	return p
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGCONT) // Both fail only if it has exited.
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	<-p.exited
}

func (p *process) output() string { return string(expect.Must(os.ReadFile(p.log))) }

// exits waits for a process to end by itself, with a code and some words.
func (in *installation) exits(p *process, code int, words ...string) {
	in.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		in.Fatalf("%s still runs", p.cmd)
	}
	said := p.output()
	missing := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(said, word) })
	if got := p.cmd.ProcessState.ExitCode(); got != code || missing {
		in.Fatalf("exit code %d, want %d and %q in:\n%s", got, code, words, said)
	}
}

const patience = 2 * time.Minute

func (in *installation) until(what string, done func() bool) {
	in.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(400 * time.Millisecond) {
		if time.Now().After(deadline) {
			in.Fatalf("waited in vain until %s", what)
		}
	}
}

func (in *installation) serve() {
	in.Helper()
	in.reporter = in.launch("reporter", "serve", "--listen", in.address, "--poll-interval=10s")
	in.awaitReporter()
}

func (in *installation) awaitReporter() {
	in.Helper()
	in.until("the reporter serves", func() bool {
		select {
		case <-in.reporter.exited:
			in.Fatal("the reporter has exited")
		default:
		}
		_, err := in.client.Coverage(in.Context(), drift.Filter{})
		return err == nil
	})
}

// collect starts a collector of Kubernetes alone, unless the flags turn LookupEvents on.
func (in *installation) collect(name string, flags ...string) *process {
	if !slices.Contains(flags, "--lookup-events") {
		flags = append(flags, "--no-lookup-events")
	}
	return in.launch("collector", append([]string{"run", "--control-plane", name, "--heartbeat=500ms"}, flags...)...)
}

// watched waits until a control plane's coverage has passed this moment, and the
// incidents up to it are stored, which follow their batch's coverage.
func (in *installation) watched(name string) {
	in.Helper()
	for range 2 {
		now := time.Now()
		in.until(name+" is watched", func() bool {
			for _, s := range expect.Must(in.client.Coverage(in.Context(), drift.Filter{})).Sources {
				if s.Scope.ControlPlane == name && s.ReadUntil.After(now) {
					return true
				}
			}
			return false
		})
	}
}

// blind reports whether a moment lies in a blind spot of a scope.
func (in *installation) blind(scope drift.Scope, at time.Time) bool {
	for _, spot := range expect.Must(in.client.Coverage(in.Context(), drift.Filter{})).BlindSpots {
		if spot.Scope == scope && spot.Overlaps(drift.Span{From: at, Until: at}) {
			return true
		}
	}
	return false
}

func watchOf(name string) drift.Scope {
	return drift.Scope{Source: drift.SourceKubernetes, ControlPlane: name}
}

func (in *installation) incidents(controlPlane, name string) (found []drift.Incident) {
	in.Helper()
	for incident, err := range in.client.Incidents(in.Context(), drift.Filter{Name: name}, "") {
		expect.OK(in, err)
		if incident.Resource.ControlPlane == controlPlane {
			found = append(found, incident)
		}
	}
	return found
}

// only returns a resource's one incident.
func (in *installation) only(controlPlane, name string) drift.Incident {
	in.Helper()
	found := in.incidents(controlPlane, name)
	if len(found) != 1 {
		in.Fatalf("%s in %s has %d incidents, want one: %+v", name, controlPlane, len(found), found)
	}
	return found[0]
}
