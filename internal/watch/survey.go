package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// installed is what a cluster's CRDs say.
type installed struct {
	managed, configs []collection
	ancestors        []definition
	crds             map[string]ownedKind // of the managed kinds
	crossplane       bool
}

// Check returns one line on why the cluster cannot be watched, if so: no
// access, no Crossplane, or a denied permission. As long as one kind may be
// read, the others are left for the coverage to report.
func (w *Watcher) Check(ctx context.Context) error {
	ctx = quietly(ctx)
	found, err := w.discover(ctx)
	if err != nil {
		return err
	}
	if len(found.managed) == 0 {
		w.options.Log.Warn(
			"Crossplane has no managed resource kinds yet; they will be watched once a provider is installed")
		return nil
	}
	for _, c := range found.managed {
		if !apierrors.IsForbidden(w.api.permitted(ctx, c)) {
			return nil
		}
	}
	return fmt.Errorf("permission to read any managed resource, such as %s, is denied; "+
		"bind the collector to the ClusterRole crossplane-view", found.managed[0])
}

func (w *Watcher) discover(ctx context.Context) (installed, error) {
	found := installed{crds: map[string]ownedKind{}}
	for _, c := range []collection{crdCollection(), eventCollection()} {
		if err := w.api.permitted(ctx, c); err != nil {
			return found, w.api.explain(c, err)
		}
	}
	_, err := w.api.list(ctx, crdCollection(), func(crd *object) error {
		d, err := readDefinition(crd)
		switch {
		case !d.established:
		case d.managed:
			found.managed = append(found.managed, d.collection)
			found.crds[crd.Metadata.Name], _ = readOwnedKind(crd)
		case isAWSConfig(d.group, d.kind):
			found.configs = append(found.configs, d.collection)
		case d.above != "":
			found.ancestors = append(found.ancestors, d)
		}
		found.crossplane = found.crossplane || d.managed || strings.HasSuffix(d.group, ".crossplane.io")
		return err
	})
	switch {
	case err != nil:
		return found, w.api.explain(crdCollection(), err)
	case !found.crossplane:
		return found, fmt.Errorf("the cluster at %s has no Crossplane; install it with a provider, "+
			"or choose another cluster with --context", w.api.host)
	}
	return found, nil
}

// A Survey is a cluster at one moment. Kinds are named as Bucket.s3.aws.upbound.io.
type Survey struct {
	Kinds  []string // all that are installed, sorted
	Denied []string // those that may not be listed or watched
	// Problems has one line for each other kind that could not be read in full.
	Problems     []string
	Observations []drift.Observation
	// Ancestors are the installed kinds that say whose resources are, sorted.
	Ancestors []AncestorKind
	// Providers has the API groups, and then the AWS ProviderConfigs that may be read.
	Providers []drift.Provider
}

// An AncestorKind is a kind of composite, claim, deployer or source.
type AncestorKind struct {
	// Resource names it as RBAC does: applications.argoproj.io.
	Resource string
	Role     drift.Role
	Denied   bool
}

// Survey lists every managed resource once. Its errors are those of Check, but
// for denied kinds, which are in the result.
func (w *Watcher) Survey(ctx context.Context) (Survey, error) {
	ctx = quietly(ctx)
	found, err := w.discover(ctx)
	if err != nil {
		return Survey{}, err
	}
	reader := &setupReader{api: w.api, namespace: w.options.CrossplaneNamespace}
	setup, err := reader.read(ctx, found.crds, true)
	var all Survey
	if err == nil {
		all.Providers = setup.facts(w.options.ControlPlane)
	} else {
		all.Problems = append(all.Problems, err.Error())
	}
	var accounts accounts
	for _, c := range found.configs {
		// A ProviderConfig that cannot be read only leaves out the account.
		_, _ = w.api.list(ctx, c, func(o *object) error {
			config := readConfig(o, w.options.ControlPlane)
			accounts.learn(config)
			all.Providers = append(all.Providers, config)
			return nil
		})
	}

	slices.SortFunc(found.managed, func(a, b collection) int { return cmp.Compare(a.groupKind(), b.groupKind()) })
	parts := make([]Survey, len(found.managed))
	var lists errgroup.Group
	lists.SetLimit(maxLists)
	for i, c := range found.managed {
		lists.Go(func() error {
			parts[i] = w.surveyKind(ctx, c, &accounts)
			return ctx.Err()
		})
	}
	slices.SortFunc(found.ancestors, func(a, b definition) int { return cmp.Compare(a.String(), b.String()) })
	all.Ancestors = make([]AncestorKind, len(found.ancestors))
	for i, d := range found.ancestors {
		lists.Go(func() error {
			all.Ancestors[i] = AncestorKind{
				d.String(), d.above, apierrors.IsForbidden(w.api.permitted(ctx, d.collection)),
			}
			return ctx.Err()
		})
	}
	if err := lists.Wait(); err != nil {
		return Survey{}, fmt.Errorf("list the managed resources: %w", err)
	}
	for _, part := range parts {
		all.Kinds = append(all.Kinds, part.Kinds...)
		all.Denied = append(all.Denied, part.Denied...)
		all.Problems = append(all.Problems, part.Problems...)
		all.Observations = append(all.Observations, part.Observations...)
	}
	return all, nil
}

func (w *Watcher) surveyKind(ctx context.Context, c collection, accounts *accounts) Survey {
	survey := Survey{Kinds: []string{c.groupKind()}}
	version, err := w.api.list(ctx, c, func(o *object) error {
		s, err := reduce(o, w.options.ControlPlane, accounts, repeats{})
		if err != nil {
			survey.Problems = append(survey.Problems,
				fmt.Sprintf("%s %s cannot be read: %s", c.kind, o.Metadata.Name, oneLine(err)))
			return nil
		}
		s.draft.Listed = true
		survey.Observations = append(survey.Observations, s.observation())
		return nil
	})
	if err == nil && apierrors.IsForbidden(w.api.tryWatch(ctx, c, version)) || apierrors.IsForbidden(err) {
		survey.Denied = survey.Kinds
	} else if err != nil {
		survey.Problems = append(survey.Problems, w.api.explain(c, err).Error())
	}
	return survey
}
