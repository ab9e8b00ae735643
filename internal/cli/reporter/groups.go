package reporter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/export"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/text"
)

func (c *Incidents) printGroups(ctx context.Context, s cli.Streams, service *client.Client, f drift.Filter) error {
	chosen, err := among("--group-by", []string{c.GroupBy}, store.Groupings())
	if err != nil {
		return err
	}
	if export.Format(c.Output) == export.OCSF {
		return errors.New("OCSF has no form for totals: use --output table, json or csv with --group-by")
	}
	by := string(chosen[0])
	groups, total, err := service.Groups(ctx, f, by)
	if err != nil {
		return err
	}
	switch c.Output {
	case render.Table:
		err = groupTable(s.Out, by, groups, total)
	case render.JSON:
		for i := 0; i < len(groups) && err == nil; i++ {
			err = render.Line(s.Out, groups[i])
		}
	default:
		err = export.Records(s.Out, groupRecords(groups))
	}
	fmt.Fprintf(s.Err, "%s in %s.\n", render.Count(total.Incidents, "incident"), render.Count(len(groups), "group"))
	return err
}

func groupTable(w io.Writer, by string, groups []store.Group, total store.Tally) error {
	if len(groups) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "INCIDENTS\tOPEN\tOVERDUE\tTO REVIEW\tAPPROVED\tEXPOSED\t"+strings.ToUpper(by))
	row := func(name string, t store.Tally) {
		fmt.Fprintf(table, "%d\t%d\t%d\t%d\t%d\t%s\t%s\n", t.Incidents, t.Open, t.Overdue, t.AwaitingReview,
			t.Approved, render.Duration(t.Exposed()), text.Plain(name))
	}
	for _, g := range groups {
		row(g.Name, g.Tally)
	}
	row("(all)", total)
	return table.Flush()
}

func groupRecords(groups []store.Group) [][]string {
	records := [][]string{{
		"key", "name", "incidents", "resources", "open", "overdue", "excepted", "awaiting_review", "needs_follow_up",
		"approved", "attested", "exposed_seconds",
	}}
	for _, g := range groups {
		record := []string{g.Key, g.Name}
		for _, n := range []int{
			g.Incidents, g.Resources, g.Open, g.Overdue, g.Excepted, g.AwaitingReview, g.NeedsFollowUp,
			g.Approved, g.Attested, int(math.Ceil(g.ExposedSeconds)),
		} {
			record = append(record, strconv.Itoa(n))
		}
		records = append(records, record)
	}
	return records
}
