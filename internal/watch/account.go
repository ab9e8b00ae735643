package watch

import (
	"cmp"
	"strings"
	"sync"
)

// accounts knows the AWS account that each ProviderConfig acts in, where it
// names a role. The zero value is empty, and it is safe for concurrent use.
type accounts struct {
	mu       sync.RWMutex
	byConfig map[configKey]string
}

type configKey struct{ group, kind, namespace, name string }

type iamRole struct {
	ARN string `json:"roleARN"`
}

// configSpec has the places in which the two AWS providers name a role.
type configSpec struct {
	Chain       []iamRole `json:"assumeRoleChain"`
	Assume      iamRole   `json:"assumeRole"`
	AssumeARN   string    `json:"assumeRoleARN"`
	WebIdentity iamRole   `json:"assumeRoleWithWebIdentity"`
	Credentials struct {
		Source      string  `json:"source"`
		WebIdentity iamRole `json:"webIdentity"`
		Upbound     struct {
			WebIdentity iamRole `json:"webIdentity"`
		} `json:"upbound"`
	} `json:"credentials"`
}

// isAWSConfig reports whether a kind configures an AWS provider.
func isAWSConfig(group, kind string) bool {
	return strings.HasPrefix(group, "aws.") && (kind == "ProviderConfig" || kind == "ClusterProviderConfig")
}

// account returns that of the role assumed last, or nothing.
func (s configSpec) account() string {
	arn := cmp.Or(s.Assume.ARN, s.AssumeARN, s.WebIdentity.ARN)
	switch {
	case len(s.Chain) > 0:
		arn = s.Chain[len(s.Chain)-1].ARN
	case s.Credentials.Source == "WebIdentity":
		arn = s.Credentials.WebIdentity.ARN
	case s.Credentials.Source == "Upbound":
		arn = s.Credentials.Upbound.WebIdentity.ARN
	}
	parts := strings.Split(arn, ":")
	if len(parts) < 6 || len(parts[4]) != 12 || strings.Trim(parts[4], "0123456789") != "" {
		return ""
	}
	return parts[4]
}

// learn notes a ProviderConfig's account. A deleted one is remembered, since
// the last states of its resources can arrive after it has gone.
func (a *accounts) learn(config *object) {
	var spec configSpec
	if decodePart(config.Spec, &spec) != nil {
		spec = configSpec{} // better no account than a wrong one
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byConfig == nil {
		a.byConfig = map[configKey]string{}
	}
	a.byConfig[configKey{config.group(), config.Kind, config.Metadata.Namespace, config.Metadata.Name}] = spec.account()
}

// of returns the account of the ProviderConfig that a resource refers to.
func (a *accounts) of(resource *object, ref reference) string {
	// Resources of s3.aws.upbound.io are configured in aws.upbound.io.
	_, family, _ := strings.Cut(resource.group(), ".")
	key := configKey{group: family, kind: cmp.Or(ref.Kind, "ProviderConfig"), name: cmp.Or(ref.Name, "default")}
	if ref.Kind == "ProviderConfig" {
		key.namespace = resource.Metadata.Namespace
	}
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.byConfig[key]
}
