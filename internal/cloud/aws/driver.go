package aws

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text"
)

// Driver returns what is wired in for AWS.
func Driver() cloud.Driver {
	return cloud.Driver{
		Log:            drift.SourceCloudTrail,
		New:            func(entries ...text.File) (cloud.Cloud, error) { return New(entries...) },
		IsPrincipal:    isOneARN,
		Family:         "aws",
		ReadConfig:     readConfig,
		RoleAnnotation: "eks.amazonaws.com/role-arn",
		IsRole:         func(arn string) bool { return accountOfRole(arn) != "" },
	}
}

func isOneARN(pattern string) bool {
	beginsAsARN := strings.HasPrefix(pattern, "arn:") || strings.HasPrefix(pattern, "*")
	return beginsAsARN && strings.Count(pattern, "arn:") <= 1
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

// readConfig reduces a ProviderConfig to the role that it acts as.
func readConfig(providerConfig jsontext.Value) cloud.Credentials {
	var config cloud.Credentials
	var spec configSpec
	err := kube.DecodePart(providerConfig, &spec)
	arn, field := spec.lastRole()
	switch source := spec.Credentials.Source; {
	case err != nil:
		config.Source = "its spec cannot be read"
	case accountOfRole(arn) != "":
		config = cloud.Credentials{Principal: arn, Source: field, Account: accountOfRole(arn)}
	case field != "":
		config.Source = field + " is not the ARN of a role"
	case source == "IRSA" || source == "InjectedIdentity":
		config.Source = "it names no role, and uses that of the provider's service account"
	default:
		config.Source = "it names no role, and its credentials are not read"
	}
	return config
}

// accountOfRole returns the account in a role's ARN, or nothing.
func accountOfRole(arn string) string {
	parts := strings.Split(arn, ":")
	if len(parts) < 6 || len(parts[4]) != 12 || strings.Trim(parts[4], "0123456789") != "" {
		return ""
	}
	return parts[4]
}
