package export_test

import (
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/export"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func owned() drift.Incident {
	in := closed()
	in.Labels = map[string]string{"team": "payments", "environment": "production", "cloud": "aws"}
	in.Owner = drift.Owner{
		Name: "argocd:billing", Composite: drift.Reference{Kind: "XDatabase", Name: "invoices-x7k2p"},
		Claim:    drift.Reference{Kind: "Database", Namespace: "billing", Name: "invoices"},
		Deployer: drift.Reference{Kind: "Application", Name: "<billing>"},
		Sources: []drift.Revision{
			{Repository: "=charts", Revision: "1.2.0"},
			{Repository: "git@example.com:platform", Path: "teams", Revision: "4f1c9ab"},
		},
		AdoptedBy: []drift.Revision{{Revision: "9d03e7c"}},
	}
	return in
}

func TestOwnersAndLabelsInCSV(t *testing.T) {
	rows := csvRecords(t, owned(), open())
	for column, want := range map[string]string{
		"labels": "cloud=aws | environment=production | team=payments", "owner": "argocd:billing",
		"composite": "XDatabase/invoices-x7k2p",
		"claim":     "Database/billing/invoices", "claim_namespace": "billing", "deployer": "Application/<billing>",
		"repository": "'=charts | git@example.com:platform", "path": "| teams", "applied_revision": "1.2.0 | 4f1c9ab",
		"adopting_revision": "9d03e7c",
	} {
		expect.Equal(t, column, []string{want, ""}, []string{rows[0][column], rows[1][column]})
	}
}

func TestOwnersAndLabelsInOtherFormats(t *testing.T) {
	var report strings.Builder
	_, err := export.Report(&report, export.Statement{Now: minute(60)},
		export.Listed([]drift.Incident{open(), owned(), owned()}))
	expect.OK(t, err)
	for text, wants := range map[string][]string{
		// A digest of the file is the same only if the labels keep their order.
		write(t, export.JSONLines, owned()): {`"labels":{"cloud":"aws","environment":"production","team":"payments"}`},
		write(t, export.OCSF, owned()): {
			`"labels":["cloud=aws","environment=production","team=payments"],"group":{"name":"argocd:billing"}`,
			`"adoptedBy":[{"revision":"9d03e7c"}]`,
		},
		report.String(): {
			"team=payments", "Owner: argocd:billing", "Application: &lt;billing&gt;", "Adopted by: 9d03e7c",
			"<tr><td>argocd:billing</td><td>2</td><td>0</td><td>2</td><td>0</td><td>2</td></tr>\n<tr><td>(no known " +
				"owner)</td><td>1</td><td>1</td>",
		},
	} {
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("no %s in:\n%s", want, text)
			}
		}
	}
}
