package reporter

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/text"
)

// Imports lists what collector import has published.
type Imports struct {
	ServiceFlags
	Output render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one import a line."`
}

// Run prints the imports, oldest first.
func (c *Imports) Run(ctx context.Context, s cli.Streams) error {
	service, err := c.client()
	if err != nil {
		return err
	}
	imports, err := service.Imports(ctx)
	if err != nil {
		return err
	}
	if len(imports) == 0 {
		fmt.Fprintln(s.Err, "No import is stored.")
		return nil
	}
	if c.Output == render.JSON {
		for _, each := range imports {
			if err := render.Line(s.Out, each); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "IMPORT\tARRIVED (UTC)\tFROM\tUNTIL\tFACTS\tSPANS\tSTATE")
	for _, each := range imports {
		state := "stands"
		if r := each.Retraction; r != nil {
			state = fmt.Sprintf("retracted by %s at %s: %s", r.Reviewer, render.Clock(r.Time), r.Reason)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%s\n", text.Plain(each.Name), render.Clock(each.Arrived.From),
			render.Clock(each.Period.From), render.Clock(each.Period.Until), each.Facts, len(each.Coverage),
			text.Plain(state))
	}
	return table.Flush()
}

// Retract withdraws what rests on a wrong import.
type Retract struct {
	Import string `arg:"" help:"Name of the import, as collector import and reporter imports print it."`
	ServiceFlags
	Reason   string        `required:"" env:"-" placeholder:"TEXT" help:"Why the import is wrong. It goes into the ledger."`
	Reviewer string        `placeholder:"NAME" help:"Your name, if the reporter has no sign-in (default: $$USER)."`
	Output   render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one object."`
}

// Help is shown by retract --help.
func (*Retract) Help() string {
	return `The import's evidence stays stored and no longer counts. If interrupted, the service ` +
		`finishes a retraction that it has recorded.

    reporter imports
    reporter retract prod/5d41402abc4b --reason "Recorded in staging"`
}

// Run returns once the incidents have been revised.
func (c *Retract) Run(ctx context.Context, s cli.Streams) error {
	service, err := c.client()
	if err != nil {
		return err
	}
	done, err := service.Retract(ctx, c.Import, c.Reason, cmp.Or(c.Reviewer, os.Getenv("USER")))
	if err != nil {
		return err
	}
	if c.Output == render.JSON {
		return render.Line(s.Out, done)
	}
	wrong := done.Retraction.Import
	_, err = fmt.Fprintf(s.Out, "Retracted %s: %s, and %s of coverage. Incidents withdrawn or revised: %d.\n",
		text.Plain(wrong.Name), render.Count(wrong.Facts, "fact"), render.Count(len(wrong.Coverage), "span"),
		done.Revisions)
	return err
}
