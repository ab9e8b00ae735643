// Package reduce turns Kubernetes objects into redacted evidence, and tells which updates
// matter. A live watch and a recording share it. What is particular to a controller, it
// asks of that controller's Reader.
package reduce

import (
	"cmp"
	"strings"
	"sync"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/cache"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// cacheBytes is how much text each cache holds before it is emptied.
const cacheBytes = 32 << 20

// A Reducer reduces the objects of one control plane. It is safe for concurrent use.
type Reducer struct {
	controlPlane string
	controllers  controller.Set

	// Most of a resource is as it was before an update. These are nil unless NewCached made them.
	values  *cache.Map[string, *value]
	writers []*cache.Map[string, drift.Writer] // by controller

	mu       sync.RWMutex
	accounts map[drift.ProviderKey]string // by config
}

// New returns a Reducer for a live watch, which has more time than memory.
func New(controlPlane string, controllers controller.Set) *Reducer {
	return &Reducer{
		controlPlane: controlPlane, controllers: controllers, accounts: map[drift.ProviderKey]string{},
		writers: make([]*cache.Map[string, drift.Writer], len(controllers)),
	}
}

// NewCached returns a Reducer that spends memory to read many updates quickly.
func NewCached(controlPlane string, controllers controller.Set) *Reducer {
	r := New(controlPlane, controllers)
	r.values = cache.Limited[*value](2 * cacheBytes) // specs and statuses
	for i := range r.writers {
		r.writers[i] = cache.Limited[drift.Writer](cacheBytes)
	}
	return r
}

func (r *Reducer) controllerOf(o *kube.Object) controller.Adapter {
	return r.controllers.For(o.Resource(r.controlPlane))
}

// ClassifyKind says what the objects of a CRD are.
func (r *Reducer) ClassifyKind(d kube.Definition) controller.Class {
	kind := drift.Resource{ControlPlane: r.controlPlane, APIVersion: d.Group + "/" + d.Version, Kind: d.Kind}
	class := r.controllers.For(kind).ClassifyKind(d)
	class.Role = cmp.Or(class.Role, gitOpsRole(d.Group, d.Kind))
	return class
}

// ClassifyObject says what an object is, where its CRD is not at hand.
func (r *Reducer) ClassifyObject(o *kube.Object) controller.Class {
	if role := gitOpsRole(o.Group(), o.Kind); role != "" {
		return controller.Class{Role: role}
	}
	return r.controllerOf(o).ClassifyObject(o)
}

// ConfigDeleted is the PrincipalSource of a config that is gone.
const ConfigDeleted = "the ProviderConfig was deleted"

// Config reduces a config to the principal that it acts as, and notes its account for the
// resources that refer to it. That outlasts a deletion, since their last states can come later.
func (r *Reducer) Config(o *kube.Object) drift.Provider {
	config := r.controllerOf(o).ReadConfig(o)
	key := drift.ProviderKey{
		Group: o.Group(), Config: drift.Reference{Kind: o.Kind, Namespace: o.Metadata.Namespace, Name: o.Metadata.Name},
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accounts[key] = config.Account
	return drift.Provider{
		ControlPlane: r.controlPlane, ProviderKey: key, Principal: config.Principal, PrincipalSource: config.Source,
	}
}

func (r *Reducer) accountOf(config drift.ProviderKey) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.accounts[config]
}

// markers keeps a closed list of labels and annotations, since others can hold anything:
// kubectl's last-applied-configuration repeats the spec with its secrets.
func markers(m *kube.Metadata, reader controller.Reader) map[string]string {
	var kept map[string]string
	for _, pairs := range []map[string]string{m.Labels, m.Annotations} {
		for key, value := range pairs {
			isMarker := reader.IsMarker(key) || isGitOpsMarker(key) || strings.HasPrefix(key, "driftwindow.io/")
			if value == "" || !isMarker {
				continue
			}
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = redact.Plain(value)
		}
	}
	return kept
}
