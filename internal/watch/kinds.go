package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A definition is what is read of a CRD.
type definition struct {
	collection
	managed     bool
	established bool
	// above is the kind's role above managed resources, if it has one.
	above drift.Role
}

func readDefinition(crd *object) (definition, error) {
	var spec struct {
		Group string `json:"group"`
		Names struct {
			Kind       string   `json:"kind"`
			Plural     string   `json:"plural"`
			Categories []string `json:"categories"`
		} `json:"names"`
		Versions []struct {
			Name    string `json:"name"`
			Served  bool   `json:"served"`
			Storage bool   `json:"storage"`
		} `json:"versions"`
	}
	var status resourceStatus
	if err := errors.Join(decodePart(crd.Spec, &spec), decodePart(crd.Status, &status)); err != nil {
		return definition{}, fmt.Errorf("read the CRD %s: %w", crd.Metadata.Name, err)
	}
	d := definition{
		collection: collection{group: spec.Group, plural: spec.Names.Plural, kind: spec.Names.Kind},
		managed:    slices.Contains(spec.Names.Categories, "managed"),
		established: slices.ContainsFunc(status.Conditions, func(c condition) bool {
			return c.Type == "Established" && c.Status == "True"
		}),
	}
	switch categories := spec.Names.Categories; {
	case slices.Contains(categories, "composite"):
		d.above = drift.RoleComposite
	case slices.Contains(categories, "claim"):
		d.above = drift.RoleClaim
	default:
		d.above = gitOpsRole(d.group, d.kind)
	}
	// Any other than the storage version takes the provider's conversion webhook.
	// If none is served, the requests fail and the kind is reported.
	served := false
	for _, v := range spec.Versions {
		if d.version == "" || v.Served && (v.Storage || !served) {
			d.version, served = v.Name, v.Served
		}
	}
	return d, nil
}

// kinds is the handler of CRDs. It keeps an informer running for each kind of
// managed resource, of ancestor and of AWS ProviderConfig.
type kinds struct {
	run *run
	ctx context.Context // the informers' lifetime
	// remembered are the resources of an earlier run, by kind, until a CRD claims them.
	remembered map[string][]remains
	listed     chan struct{} // closed after the first list of CRDs

	mu      sync.Mutex // held to change these, or to read them outside the handler
	byCRD   map[string]*kind
	removed []source // they may still have a gap to report
}

type kind struct {
	uid        string // the CRD's
	collection collection
	handler    handler
	health     *health
	stop       func() // returns once the informer has
}

func (k *kind) source() source { return source{k.collection.groupKind(), k.health} }

func (k *kinds) handle(ctx context.Context, u update) error {
	crd := u.object.Metadata
	k.run.providers.noteCRD(u)
	if u.gone {
		return k.remove(ctx, crd.Name)
	}
	d, err := readDefinition(u.object)
	if err != nil || !d.established {
		return err
	}
	next := kind{uid: crd.UID, collection: d.collection}
	// A kind with known resources stays watched even if it has lost its category.
	switch old, known := k.byCRD[crd.Name], k.remembered[d.groupKind()]; {
	case old != nil && old.uid == next.uid && old.collection == next.collection:
		return nil
	case old != nil:
		old.stop()
		next.handler, next.health = old.handler, old.health
	case d.managed || len(known) > 0:
		next.health = k.run.newHealth(managed)
		next.handler = newResources(k.run, next.health, known)
		delete(k.remembered, d.groupKind())
	case isAWSConfig(d.group, d.kind):
		next.handler, next.health = newConfigs(k.run), k.run.newHealth(optional)
	case d.above != "":
		next.handler, next.health = &ancestors{run: k.run, role: d.above, known: pedigree{}}, k.run.newHealth(optional)
	default:
		return nil
	}
	k.start(crd.Name, next)
	return nil
}

func (k *kinds) sweep(ctx context.Context, present map[string]bool) error {
	k.run.providers.sweepCRDs(present)
	for crd, each := range maps.Clone(k.byCRD) {
		if present[each.uid] {
			continue
		}
		if err := k.remove(ctx, crd); err != nil {
			return err
		}
	}
	for name, known := range k.remembered {
		if err := newResources(k.run, &health{}, known).sweep(ctx, nil); err != nil {
			return err
		}
		delete(k.remembered, name)
	}
	select {
	case <-k.listed:
	default:
		close(k.listed)
	}
	return nil
}

func (k *kinds) start(crd string, next kind) {
	ctx, cancel := context.WithCancel(k.ctx)
	stopped := make(chan struct{})
	next.stop = func() {
		cancel()
		<-stopped
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byCRD[crd] = &next
	k.run.informers.Go(func() {
		defer close(stopped)
		if next.health.role == managed {
			k.awaitConfigs(ctx)
		}
		(&informer{run: k.run, collection: next.collection, handler: next.handler, health: next.health}).follow(ctx)
	})
}

// awaitConfigs lets a resource's first observation have its account, and follow its provider and ancestors.
func (k *kinds) awaitConfigs(ctx context.Context) {
	select {
	case <-k.listed:
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	k.run.providers.await(ctx)
	for _, s := range k.sources(optional) {
		select {
		case <-s.health.first:
		case <-ctx.Done():
		}
	}
}

// remove ends a kind, and reports as gone the resources not yet seen to go.
func (k *kinds) remove(ctx context.Context, crd string) error {
	old := k.byCRD[crd]
	if old == nil {
		return nil
	}
	old.stop()
	// This news may be late: the CRD may be back, and the informer know its new resources.
	back, err := k.run.api.exists(ctx, crdCollection(), crd)
	if err == nil && !back {
		err = old.handler.sweep(ctx, nil)
	}
	if err != nil || back {
		k.start(crd, *old)
		return err
	}
	old.health.retire()
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.byCRD, crd)
	if old.health.role == managed {
		k.removed = append(k.removed, old.source())
	}
	return nil
}

func (k *kinds) sources(role role) []source {
	k.mu.Lock()
	defer k.mu.Unlock()
	var sources []source
	for _, each := range k.byCRD {
		if each.health.role == role {
			sources = append(sources, each.source())
		}
	}
	return sources
}

func (k *kinds) takeRemoved() []source {
	k.mu.Lock()
	defer k.mu.Unlock()
	removed := k.removed
	k.removed = nil
	return removed
}
