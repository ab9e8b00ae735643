package export_test

import (
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/export"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestAWithdrawnIncidentIsNotOpenOverdueOrAwaitingReview(t *testing.T) {
	in := open()
	in.Withdrawn, in.AllowedSeconds, in.Review.State = true, 60, drift.Unreviewed

	row := csvRecords(t, in)[0]
	for column, want := range map[string]string{
		"outcome": "withdrawn", "longest_seconds": "", "overdue": "false", "review_state": "", "withdrawn": "true",
	} {
		expect.Equal(t, column, want, row[column])
	}

	var report strings.Builder
	_, err := export.Report(&report, statement(), export.Listed([]drift.Incident{in, closed()}))
	expect.OK(t, err)
	finding := write(t, export.OCSF, in)
	for _, c := range []struct {
		file, text string
		want       bool
	}{
		{finding, `"status_code":"withdrawn"`, true},
		{finding, `"message":"Withdrawn: `, true},
		{finding, `"overdue":false`, true},
		{finding, "pending", false},
		{finding, "unreviewed", false},
		{report.String(), "no window: later evidence disproved it", true},
		{report.String(), "1 is withdrawn and left out of the totals", true},
		{report.String(), "<td>low</td>", false},
		{report.String(), ">still open<", false},
	} {
		expect.Equal(t, "has "+c.text, c.want, strings.Contains(c.file, c.text))
	}
}

func TestAFieldNamesItsActorWhereThereAreSeveral(t *testing.T) {
	in := closed()
	in.Changes = append(in.Changes, drift.Change{EventID: "e2", Actor: drift.Actor{Name: "deployer"}})
	in.Fields[0].EventIDs = []string{"e2"}
	expect.Equal(t, "fields", "added ingress[tcp 22 0.0.0.0/0] (by deployer)", csvRecords(t, in)[0]["fields"])
}
