package doctor

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// ExamineName adds whether a control plane's name is free for the cluster. If the
// cluster or NATS cannot be reached it adds nothing, since Examine has said so.
func (r *Report) ExamineName(ctx context.Context, s Setup, controlPlane, takeOver string) {
	const subject = "Cluster"
	cluster, err := clusterOf(ctx, s)
	if err != nil {
		return
	}
	if cluster.Namespace == "" {
		r.add(Note, subject, "it is known by its CRDs, and would pass for another if they were all installed anew; "+
			"grant the collector get on the namespace kube-system")
	}
	if controlPlane == "" {
		r.add(Note, subject, fmt.Sprintf("this is %s; pass --control-plane to check that its name is free", cluster))
		return
	}
	bound, err := bindingOf(ctx, s.NATS, controlPlane)
	wanted := drift.Binding{Cluster: cluster, TakenFrom: takeOver}
	switch {
	case err != nil:
	case bound.Cluster.ID() == "":
		r.add(OK, subject, fmt.Sprintf("the name %q is free for this cluster, %s", controlPlane, cluster))
	case cluster.Same(bound.Cluster):
		r.add(OK, subject, fmt.Sprintf("the name %q belongs to this cluster, %s", controlPlane, cluster))
	case wanted.MayReplace(bound):
		r.add(Note, subject,
			fmt.Sprintf("this cluster, %s, will take the name %q over from %s", cluster, controlPlane, bound.Cluster))
	default:
		r.add(Problem, subject,
			drift.NameTakenError{ControlPlane: controlPlane, Owner: bound.Cluster, Refused: cluster}.Error())
	}
}

func clusterOf(ctx context.Context, s Setup) (drift.Cluster, error) {
	watcher, err := s.Watcher()
	if err != nil {
		return drift.Cluster{}, err
	}
	return watcher.Identify(ctx)
}

func bindingOf(ctx context.Context, flags bus.Flags, controlPlane string) (drift.Binding, error) {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	nats, err := bus.Connect(ctx, flags, slog.New(slog.DiscardHandler))
	if err != nil {
		return drift.Binding{}, err
	}
	defer nats.Close()
	checkpoints, err := nats.Checkpoints(ctx, controlPlane)
	if err != nil {
		return drift.Binding{}, err
	}
	return checkpoints.Binding(ctx)
}
