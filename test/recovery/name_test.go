package recovery

import (
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
)

// idOf returns the cluster's ID as a collector logs it.
func (in *installation) idOf(collector *process) (id string) {
	in.Helper()
	in.until("the collector has a name", func() bool {
		if found := regexp.MustCompile(`"cluster":"([\w-]+)"`).FindStringSubmatch(collector.output()); found != nil {
			id = found[1]
		}
		return id != ""
	})
	return id
}

func TestOneNameOneCluster(t *testing.T) {
	t.Parallel()
	a, b := twoClusters(t)
	in := install(t)
	a.create(t, "named")
	old := in.collect("prod", a.flag(t))
	idA, idB := in.idOf(old), in.idOf(in.collect("other", b.flag(t)))
	in.watched("prod")
	a.show(t, "named", 5)

	t.Log("a second cluster is refused, also after NATS was lost")
	in.exits(in.collect("prod", b.flag(t)), 1, idA, idB, "--take-over")
	in.exits(in.launch("collector", "doctor", "--control-plane=prod", "--no-lookup-events", b.flag(t)), 1, idA, idB,
		"--take-over")
	in.exits(in.launch("collector", "doctor", "--control-plane=prod", "--no-lookup-events", a.flag(t)), 0,
		"belongs to this cluster")
	in.watched("prod")
	old.stop()
	in.reporter.stop()
	expect.OK(t, os.RemoveAll(filepath.Join(in.data, "nats")))
	in.serve()
	in.exits(in.collect("prod", b.flag(t)), 1, idA, idB)

	t.Log("it takes the name over from a collector that still runs")
	between := time.Now()
	old = in.collect("prod", a.flag(t))
	in.watched("prod")
	in.collect("prod", b.flag(t), "--take-over", idA)
	in.exits(old, 1, idA, idB)
	in.watched("prod")
	if end := in.only("prod", "named").Window.End; end != nil {
		t.Errorf("the former cluster's incident was closed: %+v", end)
	}
	if !in.blind(watchOf("prod"), between) {
		t.Error("the time in which no collector ran is no blind spot")
	}
}

// Both kubeconfigs call their context "test".
func TestAutomaticNames(t *testing.T) {
	t.Parallel()
	a, b := twoClusters(t)
	in := install(t)
	nameOf := func(c cluster) (name, id string) {
		collector := in.collect("default", c.flag(t), "--auto-name")
		defer collector.stop()
		id = in.idOf(collector)
		name = regexp.MustCompile(`"controlPlane":"([^"]+)"`).FindStringSubmatch(collector.output())[1]
		in.watched(name)
		return name, id
	}
	in.reporter.stop()
	script := in.start("../../scripts/run", nil, "KUBECONFIG="+kubetest.Kubeconfig(t, a.Config),
		"DRIFTWINDOW_LISTEN="+in.address)
	in.reporter = script
	in.awaitReporter()
	in.watched("test")
	script.stop()

	in.serve()
	first, _ := nameOf(a)
	second, id := nameOf(b)
	again, _ := nameOf(b)
	expect.Equal(t, "the names", []string{"test", "test-" + id[:8], "test-" + id[:8]}, []string{first, second, again})
}

func TestAnInstallationWithNoRecordedIdentityKeepsItsName(t *testing.T) {
	t.Parallel()
	a, b := twoClusters(t)
	in := install(t)
	uid := a.Create(t, queues(), "recorded", "spec: {forProvider: {region: eu-west-1}}").GetUID()
	nats := expect.Must(bus.Connect(t.Context(), bus.Flags{DataDir: in.data}, slog.New(slog.DiscardHandler)))
	defer nats.Close()
	resource := drift.Resource{
		ControlPlane: "default", APIVersion: queues().APIVersion(), Kind: "Queue", Name: "recorded", UID: string(uid),
	}
	checkpoints := expect.Must(nats.Checkpoints(t.Context(), "default"))
	expect.OK(t,
		checkpoints.Save(t.Context(), "kubernetes/default/resources/0", []map[string]any{{"resource": resource}}))

	in.collect("default", b.flag(t), "--auto-name")
	in.watched("test")
	in.collect("default", a.flag(t), "--auto-name")
	in.watched("default")
}

func TestACollectorThatStallsBesideAnotherDuplicatesNothing(t *testing.T) {
	t.Parallel()
	c, _ := twoClusters(t)
	in := install(t)
	c.create(t, "twice")
	stalling, other := in.collect("prod", c.flag(t)), in.collect("prod", c.flag(t))
	for _, p := range []*process{stalling, other} {
		in.until("both watch", func() bool { return strings.Contains(p.output(), "watching Kubernetes") })
	}
	driftOnce := func() {
		c.show(t, "twice", 5)
		c.show(t, "twice", declared)
		in.watched("prod")
	}
	driftOnce()
	expect.OK(t, stalling.cmd.Process.Signal(syscall.SIGSTOP))
	driftOnce()
	driftOnce()
	before := in.incidents("prod", "twice")
	expect.Equal(t, "the number of incidents", 3, len(before))

	expect.OK(t, stalling.cmd.Process.Signal(syscall.SIGCONT))
	in.watched("prod")
	other.stop()
	in.watched("prod")
	windows := func(incidents []drift.Incident) map[string]drift.Window {
		byID := map[string]drift.Window{}
		for _, incident := range incidents {
			byID[incident.ID] = incident.Window
		}
		return byID
	}
	expect.Equal(t, "the windows", windows(before), windows(in.incidents("prod", "twice")))
}
