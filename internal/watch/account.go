package watch

import (
	"strings"
	"sync"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const configDeleted = "the ProviderConfig was deleted"

// accounts knows the AWS account that each ProviderConfig acts in, where it
// names a role. The zero value is empty, and it is safe for concurrent use.
type accounts struct {
	mu       sync.RWMutex
	byConfig map[drift.ProviderKey]string
}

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

// lastRole returns the role that is assumed last, and the field that names it.
func (s configSpec) lastRole() (arn, field string) {
	switch {
	case len(s.Chain) > 0:
		return s.Chain[len(s.Chain)-1].ARN, "the last of spec.assumeRoleChain"
	case s.Credentials.Source == "WebIdentity":
		return s.Credentials.WebIdentity.ARN, "spec.credentials.webIdentity"
	case s.Credentials.Source == "Upbound":
		return s.Credentials.Upbound.WebIdentity.ARN, "spec.credentials.upbound.webIdentity"
	case s.Assume.ARN != "":
		return s.Assume.ARN, "spec.assumeRole"
	case s.AssumeARN != "":
		return s.AssumeARN, "spec.assumeRoleARN"
	case s.WebIdentity.ARN != "":
		return s.WebIdentity.ARN, "spec.assumeRoleWithWebIdentity"
	}
	return "", ""
}

// readConfig reduces an AWS ProviderConfig to the role that it acts as.
func readConfig(o *object, controlPlane string) drift.Provider {
	config := drift.Reference{Kind: o.Kind, Namespace: o.Metadata.Namespace, Name: o.Metadata.Name}
	fact := drift.Provider{ControlPlane: controlPlane, ProviderKey: drift.ProviderKey{Group: o.group(), Config: config}}
	var spec configSpec
	err := decodePart(o.Spec, &spec)
	arn, field := spec.lastRole()
	switch source := spec.Credentials.Source; {
	case err != nil:
		fact.PrincipalSource = "its spec cannot be read"
	case accountOf(arn) != "":
		fact.Principal, fact.PrincipalSource = arn, field
	case field != "":
		fact.PrincipalSource = field + " is not the ARN of a role"
	case source == "IRSA" || source == "InjectedIdentity":
		fact.PrincipalSource = "it names no role, and uses that of the provider's service account"
	default:
		fact.PrincipalSource = "it names no role, and its credentials are not read"
	}
	return fact
}

// accountOf returns the account in a role's ARN, or nothing.
func accountOf(arn string) string {
	parts := strings.Split(arn, ":")
	if len(parts) < 6 || len(parts[4]) != 12 || strings.Trim(parts[4], "0123456789") != "" {
		return ""
	}
	return parts[4]
}

// learn notes a ProviderConfig's account. A deleted one is remembered, since
// the last states of its resources can arrive after it has gone.
func (a *accounts) learn(config drift.Provider) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byConfig == nil {
		a.byConfig = map[drift.ProviderKey]string{}
	}
	a.byConfig[config.ProviderKey] = accountOf(config.Principal)
}

// of returns the account of a ProviderConfig.
func (a *accounts) of(config drift.ProviderKey) string {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.byConfig[config]
}
