package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestProvidersThatAgreeShareALine(t *testing.T) {
	r := coverage.Report{Providers: []coverage.ProviderSetting{
		{
			ControlPlane: "prod", Setting: coverage.Principal, Value: "*:role/old\x1b", Origin: coverage.OriginGiven,
			Source: "--provider-principal", Warning: "it matches none of the provider's calls",
		},
		{ControlPlane: "lab", For: "s3.aws.upbound.io", Setting: coverage.PollInterval, Origin: coverage.OriginUnknown},
	}}
	for i := range 200 {
		r.Providers = append(r.Providers, coverage.ProviderSetting{
			ControlPlane: "prod", For: fmt.Sprintf("g%03d.aws.upbound.io", i), Setting: coverage.PollInterval,
			Value: "10m", Origin: coverage.OriginCluster, Source: "--poll", Since: second(1),
		})
	}
	var out strings.Builder
	expect.OK(t, Findings(&out, r))
	_, providers, _ := strings.Cut(out.String(), "\n\n")
	check(t, providers, `
Providers
  lab, s3.aws.upbound.io: poll interval unknown
  prod, g000.aws.upbound.io, g001.aws.upbound.io and 198 more: poll interval 10m
    read from the cluster: --poll, since 2026-03-02 09:00:01
  prod: principal *:role/old\x1b
    given: --provider-principal
    ! it matches none of the provider's calls
`)
}
