package policy_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/policy"
	"github.com/driftwindow/driftwindow/internal/text/yamldoc"
)

func TestSelector(t *testing.T) {
	in := drift.Incident{
		Outcome: drift.Pending, Attribution: drift.Awaited,
		Labels: map[string]string{"env": "prod"}, Owner: drift.Owner{Name: "argocd:billing"},
		Fields: []drift.Field{{Setting: "tags"}, {Setting: "acl", Observed: `"public-read"`}},
		Assessment: drift.Assessment{
			Severity: drift.SeverityCritical, Rule: "public-acl", Controls: []string{"soc2:CC6.1"},
		},
	}
	for name, c := range map[string]struct {
		when        string
		want, fails bool
	}{
		"no expression":                 {want: true},
		"severities compare by gravity": {when: "severity >= high && severity in [high, critical]", want: true},
		"a lesser severity":             {when: "severity <= medium"},
		"the owner and a label":         {when: `owner.name == "argocd:billing" && labels.env == "prod"`, want: true},
		"what the rules found": {
			when: `rule == "public-acl" && "soc2:CC6.1" in controls && !excepted`, want: true,
		},
		"any one field is enough":        {when: `field.setting == "acl" && after == "public-read"`, want: true},
		"an actor that is not known yet": {when: `!changes.exists(c, c.actor == "terraform")`},
		"waiting for CloudTrail":         {when: "!awaited"},
		"an expression that fails":       {when: "controls[3] == ''", fails: true},
	} {
		selector, err := policy.NewSelector(yamldoc.Scalar{Text: c.when})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := selector.Selects(in); got != c.want || (err != nil) != c.fails {
			t.Errorf("%s: got %t and %v", name, got, err)
		}
	}
}
