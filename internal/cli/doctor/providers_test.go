package doctor

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/watch"
)

func TestProvidersAreShownWithTheirSources(t *testing.T) {
	const role = "arn:aws:iam::111122223333:role/crossplane"
	prod := drift.Observation{Resource: drift.Resource{APIVersion: "s3.aws.upbound.io/v1"}, ProviderConfig: "prod"}
	unread := drift.Observation{Resource: prod.Resource, ProviderConfig: "unread"}
	var r Report
	r.examineProviders(watch.Survey{
		Observations: []drift.Observation{prod, unread},
		Providers: []drift.Provider{
			{ProviderKey: prod.GroupKey(), PollSeconds: 3600, PollSource: "--poll", PrincipalSource: "no annotation"},
			{ProviderKey: prod.ConfigKey(), Principal: role, PrincipalSource: "spec.assumeRole"},
		},
	}, ruleset.Controllers())
	expect.Alike(t, "findings", Report{
		{OK, "Provider", "s3.aws.upbound.io: polls every 1h0m0s (--poll); role unknown (no annotation)"},
		{OK, "Provider", "ProviderConfig.aws.upbound.io/prod: role " + role + " (spec.assumeRole)"},
		{Note, "Provider", "ProviderConfig.aws.upbound.io/unread: role unknown (not found, or may not be read)"},
	}, r)
}
