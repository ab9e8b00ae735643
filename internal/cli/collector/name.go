package collector

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/watch"
)

// NameFlags say how a cluster comes by its control plane's name.
type NameFlags struct {
	TakeOver string `placeholder:"CLUSTER-ID" help:"Take the name over from the cluster that this one replaces. The refusal gives the ID."`
	AutoName bool   `help:"Name the control plane after the kubeconfig's context, unless this cluster is recorded under --control-plane already."`
}

// autoNames is where the names that --auto-name gave are kept, by cluster. No
// collector can have an empty name.
const autoNames = ""

// chooseName returns the name under which to report a cluster.
func (f NameFlags) chooseName(ctx context.Context, nats *bus.Bus, given string, c candidate) (string, error) {
	if !f.AutoName {
		return given, nil
	}
	recorded, err := c.recordedAs(ctx, nats, given)
	if recorded || err != nil {
		return given, err
	}
	names, err := nats.Checkpoints(ctx, autoNames)
	if err != nil {
		return "", err
	}
	var name string
	found, err := names.Load(ctx, c.Cluster.ID(), &name)
	if found || err != nil {
		return name, err // the context may have been renamed since
	}
	checkpoints, err := nats.Checkpoints(ctx, c.context)
	if err != nil {
		return "", err
	}
	bound, err := checkpoints.Binding(ctx)
	if err != nil || c.MayReplace(bound) {
		return c.context, err
	}
	// Contexts such as kind-kind are given to one cluster after another.
	return fmt.Sprintf("%.90s-%.8s", c.context, c.Cluster.ID()), nil
}

// rememberName keeps an automatic name for the cluster's next start.
func (f NameFlags) rememberName(ctx context.Context, nats *bus.Bus, name string, cluster drift.Cluster) error {
	if !f.AutoName {
		return nil
	}
	names, err := nats.Checkpoints(ctx, autoNames)
	if err != nil {
		return err
	}
	return names.Save(ctx, cluster.ID(), name)
}

// A candidate is a cluster that asks for a name.
type candidate struct {
	drift.Binding
	watcher *watch.Watcher
	// context is the kubeconfig's context, as a name for a control plane.
	context string
}

func (f NameFlags) identify(ctx context.Context, watcher *watch.Watcher, s *Sources) (candidate, error) {
	cluster, err := watcher.Identify(ctx)
	c := candidate{Binding: drift.Binding{Cluster: cluster, TakenFrom: f.TakeOver}, watcher: watcher}
	if f.AutoName {
		c.context = contextName(s.Kubeconfig, s.Context)
	}
	return c, err
}

// recordedAs reports whether a name is the cluster's. If no cluster was ever bound
// to it, the resources that were reported under it tell.
func (c candidate) recordedAs(ctx context.Context, nats *bus.Bus, name string) (bool, error) {
	checkpoints, err := nats.Checkpoints(ctx, name)
	if err != nil {
		return false, err
	}
	bound, err := checkpoints.Binding(ctx)
	if err != nil || bound.Cluster.ID() != "" {
		return c.MayReplace(bound), err
	}
	used, err := checkpoints.InUse(ctx)
	if err != nil || !used {
		return false, err
	}
	return c.watcher.Recognizes(ctx, checkpoints)
}

// contextName drops what comes before a slash, since EKS names contexts by ARN.
func contextName(kubeconfig, context string) string {
	if context == "" {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
		if config, err := rules.Load(); err == nil {
			context = config.CurrentContext
		}
	}
	name := path.Base(cmp.Or(context, "cluster"))
	if ControlPlane(name).Validate() != nil {
		return "cluster"
	}
	return name
}
