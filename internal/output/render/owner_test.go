package render

import (
	"regexp"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func owned() drift.Incident {
	in := publicBucket()
	in.Labels = map[string]string{"team": "payments", "environment": "production"}
	in.Owner = drift.Owner{
		Name: "flux:flux-system/billing", Composite: drift.Reference{Kind: "XDatabase", Name: "invoices-x7k2p"},
		Claim:    drift.Reference{Namespace: "billing", Name: "invoices"},
		Deployer: drift.Reference{Kind: "Kustomization", Namespace: "flux-system", Name: "billing"},
		Sources: []drift.Revision{
			{Repository: "https://git.example.com/platform", Path: "./billing", Revision: "main@sha1:4f1c9ab"},
		},
		AdoptedBy: []drift.Revision{
			{Repository: "https://git.example.com/platform", Path: "./moved", Revision: "main@sha1:9d03e7c"},
		},
	}
	in.Prompts = []drift.Prompted{
		{Time: second(3), PromptAnswer: drift.PromptAnswer{Result: drift.PromptRefused, Reason: drift.PromptPaused}},
	}
	return in
}

func TestAnExplanationNamesTheOwner(t *testing.T) {
	got := written(t, Explanations(nil, second(600)), owned())
	for _, want := range []string{"  Labels    environment=production, team=payments\n", `
Owner
  Name           flux:flux-system/billing
  Composite      XDatabase/invoices-x7k2p
  Claim          billing/invoices
  Kustomization  flux-system/billing
  Repository     https://git.example.com/platform
  Path           ./billing
  Revision       main@sha1:4f1c9ab
  Adopted by     main@sha1:9d03e7c of https://git.example.com/platform ./moved
`, `
Prompt revert (UTC)
  2026-03-02 09:00:03  Driftwindow did not prompt the provider: reconciliation is paused
`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}

func TestATableNamesEachOwnerOnce(t *testing.T) {
	lines := func(style Style) string {
		table := written(t, style, owned(), owned(), publicBucket())
		return strings.Join(regexp.MustCompile(`(== |owner: ).*`).FindAllString(table, -1), "\n")
	}
	check(t, lines(ByOwner(second(600))), "== flux:flux-system/billing\n== (no known owner)")
	check(t, lines(Table.Style(second(600))), "owner: flux:flux-system/billing\nowner: flux:flux-system/billing")
}
