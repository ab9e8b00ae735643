package crossplane

import (
	"strings"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/crossplane/setup"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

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

// ReadConfig reduces an AWS ProviderConfig to the role that it acts as.
func (Adapter) ReadConfig(o *kube.Object) controller.Config {
	var config controller.Config
	var spec configSpec
	err := kube.DecodePart(o.Spec, &spec)
	arn, field := spec.lastRole()
	switch source := spec.Credentials.Source; {
	case err != nil:
		config.Source = "its spec cannot be read"
	case setup.AccountOf(arn) != "":
		config = controller.Config{Principal: arn, Source: field, Account: setup.AccountOf(arn)}
	case field != "":
		config.Source = field + " is not the ARN of a role"
	case source == "IRSA" || source == "InjectedIdentity":
		config.Source = "it names no role, and uses that of the provider's service account"
	default:
		config.Source = "it names no role, and its credentials are not read"
	}
	return config
}
