package watch

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

// An UnlistedKind is a managed kind that is missing from a snapshot.
type UnlistedKind struct {
	GroupKind string
	Err       error
}

// Snapshot passes on each object that bears on drift once, as kubectl get would print it. Of
// those that only add detail, such as the providers' Deployments, it takes what it may read.
func (w *Watcher) Snapshot(ctx context.Context, each func(*kube.Object) error) ([]UnlistedKind, error) {
	ctx = quietly(ctx)
	found, err := w.discover(ctx, each)
	if err != nil {
		return nil, err
	}
	var details []*kube.Object
	keepDetails := func(
		ctx context.Context, c kube.Collection, namespace string, use func(*kube.Object),
	) (bool, error) {
		return w.api.listOptional(ctx, c, namespace, func(o *kube.Object) {
			use(o)
			details = append(details, o)
		})
	}
	setups := w.newReducer().NewSetups(w.options.ControllerNamespace)
	if err := setups.Load(ctx, keepDetails, found.definitions, true); err != nil {
		return nil, err
	}
	optional := slices.Clone(found.configs) // before the resources, whose accounts they name
	for _, ancestor := range found.ancestors {
		optional = append(optional, ancestor.Collection)
	}
	for _, c := range append(optional, kube.Events()) {
		if _, err := keepDetails(ctx, c, "", func(*kube.Object) {}); err != nil {
			return nil, err
		}
	}

	resources, unlisted := w.listAll(ctx, found.managed)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, o := range slices.Concat(details, resources) {
		if err := each(o); err != nil {
			return unlisted, err
		}
	}
	if len(resources) == 0 && len(unlisted) == 0 {
		return nil, fmt.Errorf("the cluster at %s has no managed resource; choose another with --context", w.api.host)
	}
	return unlisted, nil
}

// listAll lists many kinds at once, and returns their objects in the order of the kinds.
func (w *Watcher) listAll(ctx context.Context, kinds []kube.Collection) ([]*kube.Object, []UnlistedKind) {
	objects, errs := make([][]*kube.Object, len(kinds)), make([]error, len(kinds))
	var lists errgroup.Group
	lists.SetLimit(maxLists)
	for i, c := range kinds {
		lists.Go(func() error {
			_, errs[i] = w.api.list(ctx, c, func(o *kube.Object) error {
				objects[i] = append(objects[i], o)
				return nil
			})
			return nil
		})
	}
	_ = lists.Wait() // Each kind has an error of its own.
	var unlisted []UnlistedKind
	for i, c := range kinds {
		if errs[i] != nil {
			unlisted = append(unlisted, UnlistedKind{c.GroupKind(), w.api.explain(c, errs[i])})
		}
	}
	return slices.Concat(objects...), unlisted
}
