package watch

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// DefaultCrossplaneNamespace is where Crossplane's chart puts the providers' pods.
const DefaultCrossplaneNamespace = "crossplane-system"

// A setupReader lists the objects that say how providers run. They are few and
// seldom change, and no label selects a provider's Deployment, so a watch would
// be sent every update of every Deployment.
type setupReader struct {
	api       *api
	namespace string // where the providers' Deployments are thought to be
}

// read returns the set-up of the providers that own the CRDs. With search, it
// looks in all namespaces if their Deployments are not in the expected one.
func (r *setupReader) read(ctx context.Context, crds map[string]ownedKind, search bool) (*setup, error) {
	s := newSetup()
	s.crds = crds
	owned := false
	for _, kind := range crds {
		owned = owned || len(kind.revisions) > 0
	}
	if !owned {
		return s, nil
	}
	if err := r.readDeployments(ctx, s, search); err != nil {
		return nil, err
	}
	for _, c := range []collection{revisionCollection(), providerCollection(), runtimeConfigCollection()} {
		if err := r.list(ctx, s, c, ""); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (r *setupReader) readDeployments(ctx context.Context, s *setup, search bool) error {
	if err := r.list(ctx, s, deploymentCollection(), r.namespace); err != nil {
		return err
	}
	if len(s.deployments) == 0 && search {
		everywhere := newSetup()
		if err := r.list(ctx, everywhere, deploymentCollection(), ""); err != nil {
			return err
		}
		s.deployments = everywhere.deployments
	}
	for _, d := range s.deployments {
		r.namespace = d.namespace // Crossplane runs all providers in its own
		return r.list(ctx, s, serviceAccountCollection(), r.namespace)
	}
	return nil
}

// list takes a kind that is denied, or not installed, for one without objects.
func (r *setupReader) list(ctx context.Context, s *setup, c collection, namespace string) error {
	path := c
	if namespace != "" {
		path.plural = "namespaces/" + namespace + "/" + c.plural
	}
	_, err := r.api.list(ctx, path, func(o *object) error {
		if change := readSetup(c.groupKind(), o, false); change != nil {
			change(s)
		}
		return nil
	})
	switch {
	case apierrors.IsForbidden(err):
		s.denied = append(s.denied, c.String())
	case err != nil && !apierrors.IsNotFound(err):
		return r.api.explain(c, err)
	}
	return nil
}
