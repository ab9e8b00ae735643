package bus_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func clusterOf(namespace string, crds ...string) drift.Binding {
	return drift.Binding{Cluster: drift.Cluster{Namespace: namespace, CRDs: crds}}
}

func TestOfClustersThatStartAtOnceOneGetsTheName(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	checkpoints := expect.Must(b.Checkpoints(t.Context(), "prod"))
	errs := make([]error, 8)
	var asking sync.WaitGroup
	for i := range errs {
		asking.Go(func() { _, errs[i] = checkpoints.Bind(patient(t), clusterOf(fmt.Sprint("cluster-", i))) })
	}
	asking.Wait()
	owner := expect.Must(checkpoints.Binding(t.Context())).Cluster.ID()
	for i, err := range errs {
		if id := fmt.Sprint("cluster-", i); id == owner {
			expect.OK(t, err)
		} else {
			wantError(t, err, id)
			wantError(t, err, owner)
		}
	}
}

func TestWhoMayHaveAName(t *testing.T) {
	t.Parallel()
	b, _ := prepared(t, quiet())
	checkpoints := expect.Must(b.Checkpoints(t.Context(), "prod"))
	replacing := func(old string, cluster drift.Binding) drift.Binding {
		cluster.TakenFrom = old
		return cluster
	}
	for _, step := range []struct {
		reason  string
		binding drift.Binding
		refused bool
	}{
		{"the name is free", clusterOf("", "a1", "a2"), false},
		{"it has no CRD in common", clusterOf("", "b1"), true},
		{"it may now read the namespace, and one CRD is new", clusterOf("a", "a2", "a3"), false},
		{"it has lost that permission again", clusterOf("", "a3"), false},
		{"its namespace is still remembered", clusterOf("a", "a9"), false},
		{"it replaces a cluster that does not have the name", replacing("c", clusterOf("b")), true},
		{"it replaces the one that does", replacing("a", clusterOf("b")), false},
		{"the flag may be dropped afterwards", clusterOf("b"), false},
		{"the former cluster is back", clusterOf("a", "a9"), true},
		{"a third has a copy of the flag", replacing("a", clusterOf("c")), true},
	} {
		_, err := checkpoints.Bind(t.Context(), step.binding)
		_, refused := errors.AsType[drift.NameTakenError](err)
		if refused != step.refused || !refused && err != nil {
			t.Fatalf("%s: got %v, want a refusal: %t", step.reason, err, step.refused)
		}
	}
}

func TestDocumentedSpokeBindsItsNameAndHearsOfALoss(t *testing.T) {
	t.Parallel()
	f, ctx := documentedFleet(t), patient(t)
	checkpoints := expect.Must(connect(t, f.flags("prod"), quiet()).Checkpoints(ctx, "prod"))
	bound := expect.Must(checkpoints.Bind(ctx, clusterOf("a")))
	run := expect.Must(checkpoints.BeginRun(ctx, drift.SourceKubernetes, bound, nil))
	heartbeat := covering(drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "prod"}, "")
	expect.OK(t, run.Sink()(ctx, []drift.Evidence{heartbeat}))

	sent := bus.Loss{Resources: []drift.Resource{{UID: "u"}}}
	expect.OK(t, expect.Must(f.hub.Checkpoints(ctx, "prod")).ReportLoss(ctx, drift.SourceKubernetes, sent))
	expect.Equal(t, "the notice", &sent, expect.Must(run.AwaitLoss(ctx, 0)))
}
