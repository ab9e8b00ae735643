// Package setup finds the poll interval and the role of each Crossplane provider, from
// its Deployment or from what Crossplane makes that of.
package setup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

const (
	// CategoryManaged is the category of the CRDs of managed resources.
	CategoryManaged = "managed"
	// defaultNamespace is where Crossplane's chart puts the providers' pods.
	defaultNamespace = "crossplane-system"

	packageGroup = "pkg.crossplane.io"
)

func deploymentCollection() kube.Collection {
	return kube.Collection{Group: "apps", Version: "v1", Plural: "deployments", Kind: "Deployment"}
}

func serviceAccountCollection() kube.Collection {
	return kube.Collection{Version: "v1", Plural: "serviceaccounts", Kind: "ServiceAccount"}
}

func providerCollection() kube.Collection {
	return kube.Collection{Group: packageGroup, Version: "v1", Plural: "providers", Kind: "Provider"}
}

func revisionCollection() kube.Collection {
	return kube.Collection{Group: packageGroup, Version: "v1", Plural: "providerrevisions", Kind: "ProviderRevision"}
}

func runtimeConfigCollection() kube.Collection {
	return kube.Collection{
		Group: packageGroup, Version: "v1beta1", Plural: "deploymentruntimeconfigs", Kind: "DeploymentRuntimeConfig",
	}
}

// Providers is a controller.Setup.
type Providers struct {
	*setup
	namespace string // where the providers' Deployments are thought to be
}

// New returns Providers that know nothing yet. The first cloud is the one that they are taken to run in.
func New(namespace string, clouds cloud.Drivers) *Providers {
	return &Providers{newSetup(clouds), cmp.Or(namespace, defaultNamespace)}
}

// Change reads a CRD, Provider, ProviderRevision, DeploymentRuntimeConfig, Deployment or ServiceAccount.
func (p *Providers) Change(o *kube.Object, gone bool) func() {
	group := o.Group()
	if group == o.APIVersion {
		group = "" // the core group
	}
	change := p.read(o.Kind+"."+group, o, gone)
	if change == nil {
		return nil
	}
	return func() { change(p.setup) }
}

// A setup holds the objects that say how providers run, reduced. Its maps are
// by name, which for a namespaced object is namespace/name.
type setup struct {
	clouds         cloud.Drivers
	crds           map[string]ownedKind
	packages       map[string]providerPackage // by kind/name
	runtimeConfigs map[string]runtimeConfig
	deployments    map[string]deployment
	roles          map[string]roles // of service accounts
	denied         []string         // the collections that may not be read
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
	templateAccount string
	roles           roles
}

// roles are the annotations in which a service account names a principal of some cloud.
type roles map[string]string

func (s *setup) rolesIn(annotations map[string]string) roles {
	found := roles{}
	for _, c := range s.clouds {
		found[c.RoleAnnotation] = annotations[c.RoleAnnotation]
	}
	return found
}

type deployment struct {
	providerPod
	namespace, revision string
}

func newSetup(clouds cloud.Drivers) *setup {
	return &setup{
		clouds: clouds,
		crds:   map[string]ownedKind{}, packages: map[string]providerPackage{}, roles: map[string]roles{},
		runtimeConfigs: map[string]runtimeConfig{}, deployments: map[string]deployment{},
	}
}

// A setupChange applies one state of an object, which it does not hold on to.
type setupChange func(*setup)

// read returns nil for an object that says nothing about providers. One
// that cannot be decoded counts as absent.
func (s *setup) read(groupKind string, o *kube.Object, gone bool) setupChange {
	name := strings.TrimPrefix(o.Metadata.Namespace+"/"+o.Metadata.Name, "/")
	switch groupKind {
	case kube.CRDs().GroupKind():
		d, err := kube.ReadDefinition(o)
		kind, ok := ownedKindOf(d), err == nil && slices.Contains(d.Categories, CategoryManaged)
		return func(s *setup) { keep(s.crds, name, kind, ok && !gone) }
	case providerCollection().GroupKind(), revisionCollection().GroupKind():
		p, ok := readPackage(o)
		return func(s *setup) { keep(s.packages, groupKind+"/"+name, p, ok && !gone) }
	case runtimeConfigCollection().GroupKind():
		config, ok := s.readRuntimeConfig(o)
		return func(s *setup) { keep(s.runtimeConfigs, name, config, ok && !gone) }
	case serviceAccountCollection().GroupKind():
		role := s.rolesIn(o.Metadata.Annotations)
		return func(s *setup) { keep(s.roles, name, role, !gone) }
	case deploymentCollection().GroupKind():
		revisions := packageOwners(o.Metadata.Owners, revisionCollection().Kind)
		if len(revisions) == 0 {
			return nil
		}
		var spec deploymentSpec
		ok := kube.DecodePart(o.Spec, &spec) == nil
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
func packageOwners(owners []kube.Reference, kind string) []string {
	var names []string
	for _, owner := range owners {
		if owner.Kind == kind && strings.HasPrefix(owner.APIVersion, packageGroup+"/") {
			names = append(names, owner.Name)
		}
	}
	return names
}

func ownedKindOf(d kube.Definition) ownedKind {
	return ownedKind{d.Group, packageOwners(d.Owners, revisionCollection().Kind)}
}

func readPackage(o *kube.Object) (providerPackage, bool) {
	var spec struct {
		RuntimeConfig    kube.Reference `json:"runtimeConfigRef"`
		ControllerConfig kube.Reference `json:"controllerConfigRef"`
		State            string         `json:"desiredState"`
	}
	var status struct {
		Revision string `json:"currentRevision"`
	}
	err := cmp.Or(kube.DecodePart(o.Spec, &spec), kube.DecodePart(o.Status, &status))
	return providerPackage{
		runtimeConfig: spec.RuntimeConfig.Name, controllerConfig: spec.ControllerConfig.Name != "",
		inactive: spec.State == "Inactive", currentRevision: status.Revision,
		provider: cmp.Or(packageOwners(o.Metadata.Owners, providerCollection().Kind)...),
	}, err == nil
}

func (s *setup) readRuntimeConfig(o *kube.Object) (runtimeConfig, bool) {
	var spec struct {
		Deployment struct {
			Spec deploymentSpec `json:"spec"`
		} `json:"deploymentTemplate"`
		ServiceAccount struct {
			Metadata kube.Metadata `json:"metadata"`
		} `json:"serviceAccountTemplate"`
	}
	err := kube.DecodePart(o.Spec, &spec)
	pod := readPod(spec.Deployment.Spec, "DeploymentRuntimeConfig "+o.Metadata.Name)
	account := spec.ServiceAccount.Metadata
	return runtimeConfig{pod, account.Name, s.rolesIn(account.Annotations)}, err == nil
}
