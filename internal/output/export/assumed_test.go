package export_test

import (
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/export"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestEveryExportSaysWhereTheSpecIsAssumed(t *testing.T) {
	for _, assumed := range []bool{true, false} {
		in := closed()
		in.SpecAssumed = assumed
		var report strings.Builder
		_, err := export.Report(&report, export.Statement{Now: minute(60)}, export.Listed([]drift.Incident{in}))
		expect.OK(t, err)
		expect.Equal(t, "report", assumed, strings.Contains(report.String(), "spec of that time assumed"))
		expect.Equal(t, "CSV", assumed, csvRecords(t, in)[0]["spec_assumed"] == "true")
		expect.Equal(t, "JSON", assumed, strings.Contains(write(t, export.JSONLines, in), `"specAssumed":true`))
		expect.Equal(t, "OCSF", assumed, strings.Contains(write(t, export.OCSF, in), `"specAssumed":true`))
	}
}
