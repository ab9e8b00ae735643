package watch

import (
	"cmp"
	"strings"
)

const (
	packageGroup   = "pkg.crossplane.io"
	annotationRole = "eks.amazonaws.com/role-arn"
)

func deploymentCollection() collection { return collection{"apps", "v1", "deployments", "Deployment"} }

func serviceAccountCollection() collection {
	return collection{"", "v1", "serviceaccounts", "ServiceAccount"}
}

func providerCollection() collection { return collection{packageGroup, "v1", "providers", "Provider"} }

func revisionCollection() collection {
	return collection{packageGroup, "v1", "providerrevisions", "ProviderRevision"}
}

func runtimeConfigCollection() collection {
	return collection{packageGroup, "v1beta1", "deploymentruntimeconfigs", "DeploymentRuntimeConfig"}
}

// A setup holds the objects that say how providers run, reduced. Its maps are
// by name, which for a namespaced object is namespace/name.
type setup struct {
	crds           map[string]ownedKind
	packages       map[string]providerPackage // by kind/name
	runtimeConfigs map[string]runtimeConfig
	deployments    map[string]deployment
	roles          map[string]string // of service accounts
	denied         []string          // the collections that may not be read
}

// An ownedKind is the CRD of a managed kind.
type ownedKind struct {
	group     string
	revisions []string
}

// A providerPackage is a Provider or a ProviderRevision.
type providerPackage struct {
	runtimeConfig    string
	controllerConfig bool
	inactive         bool
	provider         string // a revision's
	currentRevision  string // a Provider's
}

type runtimeConfig struct {
	providerPod
	templateAccount, role string
}

type deployment struct {
	providerPod
	namespace, revision string
}

func newSetup() *setup {
	return &setup{
		crds: map[string]ownedKind{}, packages: map[string]providerPackage{}, roles: map[string]string{},
		runtimeConfigs: map[string]runtimeConfig{}, deployments: map[string]deployment{},
	}
}

// A setupChange applies one state of an object, which it does not hold on to.
type setupChange func(*setup)

// readSetup returns nil for an object that says nothing about providers. One
// that cannot be decoded counts as absent.
func readSetup(groupKind string, o *object, gone bool) setupChange {
	name := strings.TrimPrefix(o.Metadata.Namespace+"/"+o.Metadata.Name, "/")
	switch groupKind {
	case crdCollection().groupKind():
		kind, ok := readOwnedKind(o)
		return func(s *setup) { keep(s.crds, name, kind, ok && !gone) }
	case providerCollection().groupKind(), revisionCollection().groupKind():
		p, ok := readPackage(o)
		return func(s *setup) { keep(s.packages, groupKind+"/"+name, p, ok && !gone) }
	case runtimeConfigCollection().groupKind():
		config, ok := readRuntimeConfig(o)
		return func(s *setup) { keep(s.runtimeConfigs, name, config, ok && !gone) }
	case serviceAccountCollection().groupKind():
		role := o.Metadata.Annotations[annotationRole]
		return func(s *setup) { keep(s.roles, name, role, !gone) }
	case deploymentCollection().groupKind():
		revisions := o.Metadata.packageOwners(revisionCollection().kind)
		if len(revisions) == 0 {
			return nil
		}
		var spec deploymentSpec
		ok := decodePart(o.Spec, &spec) == nil
		d := deployment{readPod(spec, "Deployment "+name), o.Metadata.Namespace, revisions[0]}
		return func(s *setup) { keep(s.deployments, name, d, ok && !gone) }
	}
	return nil
}

func keep[T any](all map[string]T, name string, value T, exists bool) {
	if exists {
		all[name] = value
	} else {
		delete(all, name)
	}
}

// packageOwners names the owners that are of one of the package manager's kinds.
func (m *metadata) packageOwners(kind string) []string {
	var names []string
	for _, owner := range m.Owners {
		if owner.Kind == kind && strings.HasPrefix(owner.APIVersion, packageGroup+"/") {
			names = append(names, owner.Name)
		}
	}
	return names
}

func readOwnedKind(crd *object) (ownedKind, bool) {
	d, err := readDefinition(crd)
	return ownedKind{d.group, crd.Metadata.packageOwners(revisionCollection().kind)}, err == nil && d.managed
}

func readPackage(o *object) (providerPackage, bool) {
	var spec struct {
		RuntimeConfig    reference `json:"runtimeConfigRef"`
		ControllerConfig reference `json:"controllerConfigRef"`
		State            string    `json:"desiredState"`
	}
	var status struct {
		Revision string `json:"currentRevision"`
	}
	err := cmp.Or(decodePart(o.Spec, &spec), decodePart(o.Status, &status))
	return providerPackage{
		runtimeConfig: spec.RuntimeConfig.Name, controllerConfig: spec.ControllerConfig.Name != "",
		inactive: spec.State == "Inactive", currentRevision: status.Revision,
		provider: cmp.Or(o.Metadata.packageOwners(providerCollection().kind)...),
	}, err == nil
}

func readRuntimeConfig(o *object) (runtimeConfig, bool) {
	var spec struct {
		Deployment struct {
			Spec deploymentSpec `json:"spec"`
		} `json:"deploymentTemplate"`
		ServiceAccount struct {
			Metadata metadata `json:"metadata"`
		} `json:"serviceAccountTemplate"`
	}
	err := decodePart(o.Spec, &spec)
	pod := readPod(spec.Deployment.Spec, "DeploymentRuntimeConfig "+o.Metadata.Name)
	account := spec.ServiceAccount.Metadata
	return runtimeConfig{pod, account.Name, account.Annotations[annotationRole]}, err == nil
}
