package owner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// The markers of Argo CD and Flux. Helm sets markInstance too.
const (
	markTracking      = "argocd.argoproj.io/tracking-id"
	markArgoInstance  = "argocd.argoproj.io/instance"
	markInstance      = "app.kubernetes.io/instance"
	markFluxName      = "kustomize.toolkit.fluxcd.io/name"
	markFluxNamespace = "kustomize.toolkit.fluxcd.io/namespace"
)

// A deployer is an Application or Kustomization as markers name it. They leave
// out the namespace of an Application that is in Argo CD's own.
type deployer struct {
	role            drift.Role
	namespace, name string
}

// application reads NAME or NAMESPACE_NAME.
func application(instance string) deployer {
	if namespace, name, guest := strings.Cut(instance, "_"); guest {
		return deployer{drift.RoleApplication, namespace, name}
	}
	return deployer{role: drift.RoleApplication, name: instance}
}

func (d deployer) reference() drift.Reference {
	if d.role == drift.RoleApplication {
		return drift.Reference{Kind: "Application", Namespace: d.namespace, Name: d.name}
	}
	return drift.Reference{Kind: "Kustomization", Namespace: d.namespace, Name: d.name}
}

func (d deployer) ownerName() string {
	if d.role == drift.RoleApplication {
		return "argocd:" + qualified(d.reference())
	}
	return "flux:" + qualified(d.reference())
}

// deploysFor returns the role of the deployers for which a field manager writes, if any.
func deploysFor(manager string) drift.Role {
	switch manager {
	case "argocd-controller", "argocd-application-controller":
		return drift.RoleApplication
	case "kustomize-controller":
		return drift.RoleKustomization
	}
	return ""
}

// lastDeployedBy returns the manager of Argo CD or Flux that wrote last, if any.
func lastDeployedBy(writers []drift.Writer) string {
	var last drift.Writer
	for _, w := range writers {
		if deploysFor(w.Manager) != "" && !w.Time.Before(last.Time) {
			last = w
		}
	}
	return last.Manager
}

// deployerOf returns the deployer that the topmost marked object of a chain names.
func (t *Tracker) deployerOf(c chain, at time.Time) (deployer, bool) {
	for i, l := range slices.Backward(c.links) {
		// Markers stay behind when an object moves from one tool to the other.
		writer := deploysFor(lastDeployedBy(l.Writers))
		flux := deployer{drift.RoleKustomization, l.Markers[markFluxNamespace], l.Markers[markFluxName]}
		if writer != drift.RoleKustomization || flux.name == "" {
			instance := t.trackedBy(c, l, writer, at)
			if instance != "" {
				return application(instance), true
			}
		}
		// What lies below a known top can only have copied its markers.
		if flux.name != "" || c.whole && i == len(c.links)-1 {
			return flux, flux.name != ""
		}
	}
	return deployer{}, false
}

// trackedBy returns the instance name of the Application that tracks an object.
func (t *Tracker) trackedBy(c chain, l link, writer drift.Role, at time.Time) string {
	// The ID reads INSTANCE:GROUP/KIND:NAMESPACE/NAME. Argo CD gives a cluster-scoped
	// object its destination's namespace, and ignores an ID copied from another object.
	if parts := strings.SplitN(l.Markers[markTracking], ":", 3); len(parts) == 3 {
		_, kind, _ := strings.Cut(parts[1], "/")
		namespace, name, _ := strings.Cut(parts[2], "/")
		if slices.ContainsFunc([]drift.Reference{l.reference(), c.composite, c.claim}, func(r drift.Reference) bool {
			return r.Name != "" && r.Name == name && cmp.Or(r.Kind, kind) == kind &&
				cmp.Or(r.Namespace, namespace) == namespace
		}) {
			return parts[0]
		}
		return ""
	}
	instance := l.Markers[markInstance]
	if l.Markers[markArgoInstance] != "" || instance == "" {
		return l.Markers[markArgoInstance]
	}
	d, r := application(instance), l.Resource
	inventory, known := t.nearest(t.deployerKey(drift.RoleInventory, d.reference()), at)
	_, listed := slices.BinarySearch(inventory.Members, drift.Member(r.Group(), r.Kind, r.Namespace, r.Name))
	if listed || !known && writer == drift.RoleApplication {
		return instance
	}
	return ""
}
