package drift

import (
	"cmp"
	"strings"
	"time"
)

// A Provider is what a cluster says about how a provider is set up. It holds from
// the time of its evidence until the next one with the same Key.
type Provider struct {
	ControlPlane string `json:"controlPlane"`
	ProviderKey

	// PollSeconds is zero for a ProviderConfig, and where the cluster does not say.
	PollSeconds float64 `json:"pollSeconds,omitzero"`
	// Principal is the ARN of the role that the provider acts as, if the cluster names one.
	Principal string `json:"principal,omitempty"`
	// Revisions names the package revisions that serve an API group, with spaces between them.
	Revisions string `json:"revisions,omitempty"`
	// Each source says in a few words where the value was read, or why there is none.
	PollSource      string `json:"pollSource,omitempty"`
	PrincipalSource string `json:"principalSource,omitempty"`
}

// A ProviderKey names the resources that a Provider is about: those of an API
// group, or those that refer to a ProviderConfig.
type ProviderKey struct {
	// Group is that of the managed resources or, with a Config, that of the ProviderConfig.
	Group string `json:"group"`
	// Config has a Kind and a Name, and a Namespace if its kind has one.
	Config Reference `json:"config,omitzero"`
}

// String names the API group or the ProviderConfig for people.
func (k ProviderKey) String() string {
	if k.Config.Name == "" {
		return k.Group
	}
	k.Config.Kind += "." + k.Group
	return k.Config.String()
}

// Evidence returns the settings as a fact of the given time.
func (p Provider) Evidence(at time.Time, via Channel) Evidence {
	return identified(Evidence{Time: at, Provider: &p}, via)
}

// GroupKey returns the key of the provider that reconciles the resource.
func (o Observation) GroupKey() ProviderKey { return ProviderKey{Group: o.Resource.Group()} }

// ConfigKey returns the key of the ProviderConfig that the resource refers to.
func (o Observation) ConfigKey() ProviderKey {
	// Resources of s3.aws.upbound.io are configured in aws.upbound.io.
	_, family, _ := strings.Cut(o.Resource.Group(), ".")
	kind, name, hasKind := strings.Cut(o.ProviderConfig, "/")
	if !hasKind {
		kind, name = "", kind
	}
	config := Reference{Kind: cmp.Or(kind, "ProviderConfig"), Name: cmp.Or(name, "default")}
	if kind == "ProviderConfig" { // only namespaced resources name the kind
		config.Namespace = o.Resource.Namespace
	}
	return ProviderKey{Group: family, Config: config}
}
