package web

import (
	"html/template"
	"net/url"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestTheCoveragePageJoinsProvidersThatAgree(t *testing.T) {
	body := &survey{Query: &query{values: url.Values{}}}
	body.Providers = []coverage.ProviderSetting{
		{ControlPlane: "lab", Setting: coverage.PollInterval, Origin: coverage.OriginUnknown},
		{
			ControlPlane: "prod", Setting: coverage.Principal, Value: "arn:aws:iam::*:role/<old>",
			Origin: coverage.OriginGiven,
			Source: "--provider-principal", Warning: "it matches none of the provider's calls",
		},
	}
	for _, service := range []string{"ec2", "iam", "rds", "s3", "sqs"} {
		body.Providers = append(body.Providers, coverage.ProviderSetting{
			ControlPlane: "prod", For: service + ".aws.upbound.io", Setting: coverage.PollInterval, Value: "10m",
			Origin: coverage.OriginCluster, Source: "--poll",
		})
	}
	page, err := template.New("frame.html").Funcs(templateFuncs()).ParseFS(files,
		"templates/frame.html", "templates/parts.html", "templates/filters.html", "templates/coverage.html")
	expect.OK(t, err)
	var out strings.Builder
	expect.OK(t, page.Execute(&out, frame{Body: body}))
	for _, want := range []string{
		"ec2.aws.upbound.io, iam.aws.upbound.io and 3 more", "Read from the cluster: --poll",
		"role/&lt;old&gt;", "It matches none", ">Unknown<",
	} {
		expect.Equal(t, "times that the page says "+want, 1, strings.Count(out.String(), want))
	}
}
