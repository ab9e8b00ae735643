// Package kube reads the parts of Kubernetes objects that all controllers have in common.
// It makes no requests and needs no client library.
package kube

import (
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// An Object is what is read of a Kubernetes object of any kind. The rest, such
// as a CRD's schema or a Secret's data in a file, is skipped while decoding.
type Object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	// Their shapes depend on the kind, so they are decoded once that is known.
	Spec   jsontext.Value `json:"spec"`
	Status jsontext.Value `json:"status"`

	eventFields
}

// Metadata is what is read of an object's metadata.
type Metadata struct {
	Name            string            `json:"name"`
	Namespace       string            `json:"namespace"`
	UID             string            `json:"uid"`
	ResourceVersion string            `json:"resourceVersion"`
	Generation      int64             `json:"generation"`
	Created         Timestamp         `json:"creationTimestamp"`
	Deleting        Timestamp         `json:"deletionTimestamp"`
	Labels          map[string]string `json:"labels"`
	Annotations     map[string]string `json:"annotations"`
	Owners          []Reference       `json:"ownerReferences"`
	ManagedFields   []ManagedFields   `json:"managedFields"`
}

// A Reference names another object, such as an owner.
type Reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

// Resource names the object in a control plane.
func (o *Object) Resource(controlPlane string) drift.Resource {
	return drift.Resource{
		ControlPlane: controlPlane, APIVersion: o.APIVersion, Kind: o.Kind,
		Namespace: o.Metadata.Namespace, Name: o.Metadata.Name, UID: o.Metadata.UID,
	}
}

// Group returns the API group or, for the core group, the version.
func (o *Object) Group() string {
	group, _, _ := strings.Cut(o.APIVersion, "/")
	return group
}

// Plain returns the reference as evidence has it.
func (r Reference) Plain() drift.Reference {
	return drift.Reference{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// Controller returns the owner that controls the object, if any.
func (m *Metadata) Controller() drift.Reference {
	for _, owner := range m.Owners {
		if owner.Controller {
			// An owner is in the same namespace, or in none; the reference does not say.
			return drift.Reference{
				APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: m.Namespace, Name: owner.Name,
			}
		}
	}
	return drift.Reference{}
}

// LastStamp returns the latest time that the API server has put on an object.
func (m *Metadata) LastStamp() time.Time {
	latest := m.Created.At
	for _, w := range m.ManagedFields {
		latest = drift.Later(latest, w.Time.At)
	}
	return latest
}

// ParseVersion gives zero, which orders nothing, for what is not a number.
func ParseVersion(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

// ManagedFields say which fields one field manager owns.
type ManagedFields struct {
	Manager string         `json:"manager"`
	Time    Timestamp      `json:"time"`
	Fields  jsontext.Value `json:"fieldsV1"`
}

// A FieldSet is one level of managedFields, whose keys read "f:name".
type FieldSet[T any] map[string]T

// Owned marks a field, whatever lies below it.
type Owned struct{}

// A Condition is an entry of status.conditions.
type Condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Since   Timestamp `json:"lastTransitionTime"`
}

// Status is what the statuses of most kinds have in common.
type Status struct {
	Conditions []Condition `json:"conditions"`
}
