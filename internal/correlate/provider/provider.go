// Package provider finds out how often a resource's provider polls and as whom it
// calls the cloud: from the flags, from the cluster, and from what it is seen to do.
package provider

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// KeyPrefix begins the index keys of providers.
const KeyPrefix = "provider:"

// IndexKey returns the key of all that is known of an API group's provider, or of a ProviderConfig.
func IndexKey(controlPlane string, key drift.ProviderKey) drift.IndexKey {
	return drift.IndexKey(KeyPrefix + controlPlane + ":" + key.String())
}

// planeKey stands for all the providers of a control plane.
func planeKey(controlPlane string) drift.IndexKey { return IndexKey(controlPlane, drift.ProviderKey{}) }

// Given is what the flags or the fleet file say. Each part overrides the cluster, unless it is zero.
type Given struct {
	// Principals are patterns, in which * stands for any text.
	Principals   []string
	PollInterval time.Duration
}

// A Tracker follows the provider of one resource. Its exported fields are its part of a snapshot.
type Tracker struct {
	Settings ClusterSettings
	// Inferences are what this resource shows of the provider, and Lookups what it
	// took from the others.
	Inferences []Inference
	Lookups    []Lookup

	given    Given
	inferred *Inferred
	cloud    cloud.Cloud
	presumed presumption

	last          drift.Observation
	profile       controller.Profile
	group, config drift.IndexKey
}

// Configure gives the tracker what a snapshot leaves out.
func (t *Tracker) Configure(given Given, inferred *Inferred, c cloud.Cloud) {
	t.given, t.inferred, t.cloud = given, inferred, c
	if t.Settings == nil {
		t.Settings = ClusterSettings{}
	}
}

// Observe takes in the resource's latest state.
func (t *Tracker) Observe(o drift.Observation, profile controller.Profile) {
	plane := o.Resource.ControlPlane
	t.last, t.profile = o, profile
	t.group, t.config = IndexKey(plane, o.GroupKey()), IndexKey(plane, o.ConfigKey())
}

// ConfigAccounts returns the accounts of the resources that share an observation's ProviderConfig.
func (t *Tracker) ConfigAccounts(o drift.Observation) []string {
	return t.lookUp(accounts, IndexKey(o.Resource.ControlPlane, o.ConfigKey())).accounts
}

// InferAccount notes that an observation's ProviderConfig has a resource in an account. A
// resource that is moved to another keeps showing its old account, so only the first counts.
func (t *Tracker) InferAccount(o drift.Observation, account string) {
	if !slices.ContainsFunc(t.Inferences, func(i Inference) bool { return i.Account == account }) {
		t.infer(Inference{ProviderKey: o.ConfigKey(), Account: account})
	}
}

// lookUp returns what all resources show, and notes that the result rests on it.
func (t *Tracker) lookUp(about topic, key drift.IndexKey) answer {
	q := questionOf(about, key)
	a := t.inferred.answer(q)
	if lookup := lookupOf(q, a); !slices.Contains(t.Lookups, lookup) {
		t.Lookups = append(t.Lookups, lookup)
	}
	return a
}

func (t *Tracker) infer(inference Inference) {
	inference.ControlPlane = t.last.Resource.ControlPlane
	if !slices.Contains(t.Inferences, inference) {
		t.Inferences = append(t.Inferences, inference)
	}
}
