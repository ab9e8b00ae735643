package kube

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Collection is all objects of one kind, in every namespace.
type Collection struct {
	Group, Version, Plural, Kind string
}

// CRDs returns the collection of CustomResourceDefinitions.
func CRDs() Collection {
	return Collection{"apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition"}
}

// Events returns the collection of Events.
func Events() Collection { return Collection{"", "v1", "events", "Event"} }

// String names the collection as RBAC does.
func (c Collection) String() string { return strings.TrimSuffix(c.Plural+"."+c.Group, ".") }

// GroupKind names the kind as Bucket.s3.aws.upbound.io.
func (c Collection) GroupKind() string { return c.Kind + "." + c.Group }

// A Definition is what is read of a CRD.
type Definition struct {
	Collection
	Categories  []string
	Owners      []Reference
	Established bool
}

// ReadDefinition reads a CRD, and chooses the version of its kind to watch.
func ReadDefinition(crd *Object) (Definition, error) {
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
	var status Status
	if err := errors.Join(DecodePart(crd.Spec, &spec), DecodePart(crd.Status, &status)); err != nil {
		return Definition{}, fmt.Errorf("read the CRD %s: %w", crd.Metadata.Name, err)
	}
	d := Definition{
		Collection: Collection{Group: spec.Group, Plural: spec.Names.Plural, Kind: spec.Names.Kind},
		Categories: spec.Names.Categories,
		Owners:     crd.Metadata.Owners,
		Established: slices.ContainsFunc(status.Conditions, func(c Condition) bool {
			return c.Type == "Established" && c.Status == "True"
		}),
	}
	// Any other than the storage version takes the provider's conversion webhook.
	// If none is served, the requests fail and the kind is reported.
	served := false
	for _, v := range spec.Versions {
		if d.Version == "" || v.Served && (v.Storage || !served) {
			d.Version, served = v.Name, v.Served
		}
	}
	return d, nil
}
