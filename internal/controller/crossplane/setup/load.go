package setup

import (
	"context"
	"slices"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

// Load lists the objects that say how providers run. They are few and seldom change, and no
// label selects a provider's Deployment, so a watch would be sent every update of every Deployment.
func (p *Providers) Load(ctx context.Context, list controller.Lister, kinds []kube.Definition, search bool) error {
	p.setup = newSetup(p.clouds)
	owned := false
	for _, d := range kinds {
		if slices.Contains(d.Categories, CategoryManaged) {
			kind := ownedKindOf(d)
			p.crds[d.String()], owned = kind, owned || len(kind.revisions) > 0
		}
	}
	if !owned {
		return nil
	}
	if err := p.loadDeployments(ctx, list, search); err != nil {
		return err
	}
	for _, c := range []kube.Collection{revisionCollection(), providerCollection(), runtimeConfigCollection()} {
		if err := p.load(ctx, list, c, ""); err != nil {
			return err
		}
	}
	return nil
}

func (p *Providers) loadDeployments(ctx context.Context, list controller.Lister, search bool) error {
	if err := p.load(ctx, list, deploymentCollection(), p.namespace); err != nil {
		return err
	}
	if len(p.deployments) == 0 && search {
		everywhere := newSetup(p.clouds)
		if err := everywhere.load(ctx, list, deploymentCollection(), ""); err != nil {
			return err
		}
		p.deployments = everywhere.deployments
	}
	for _, d := range p.deployments {
		p.namespace = d.namespace // Crossplane runs all providers in its own
		return p.load(ctx, list, serviceAccountCollection(), p.namespace)
	}
	return nil
}

func (s *setup) load(ctx context.Context, list controller.Lister, c kube.Collection, namespace string) error {
	denied, err := list(ctx, c, namespace, func(o *kube.Object) {
		if change := s.read(c.GroupKind(), o, false); change != nil {
			change(s)
		}
	})
	if denied {
		s.denied = append(s.denied, c.String())
	}
	return err
}
