package reporter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/text"
)

// Signoff signs a period into the ledger.
type Signoff struct {
	ServiceFlags
	From         cli.Time      `required:"" placeholder:"TIME" help:"Start of the period."`
	To           cli.Time      `required:"" placeholder:"TIME" help:"End of the period, which must have passed. A date is its first moment."`
	ControlPlane string        `placeholder:"NAME" help:"Sign only this control plane."`
	Note         string        `env:"-" placeholder:"TEXT" help:"What you have to say of the period. It goes into the ledger."`
	Reviewer     string        `placeholder:"NAME" help:"Your name, if the reporter has no sign-in (default: $$USER)."`
	DryRun       bool          `env:"-" help:"Print what would be signed, with its digest, and sign nothing."`
	Digest       string        `env:"-" help:"Sign only if the period is still as --dry-run printed it."`
	Output       render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one object."`
}

// Help is shown by signoff --help.
func (*Signoff) Help() string {
	return `It records the period's counts, open items and blind spots under your name, for good. ` +
		`reporter signoffs lists what changes afterwards.

    reporter signoff --from 2026-10-01 --to 2027-01-01 --dry-run
    reporter signoff --from 2026-10-01 --to 2027-01-01 --note "Reviewed under CHG-88"`
}

// Run prints what was signed.
func (c *Signoff) Run(ctx context.Context, s cli.Streams) error {
	service, err := c.client()
	if err != nil {
		return err
	}
	if c.DryRun {
		return c.preview(ctx, service, s)
	}
	signed, err := service.SignOff(ctx, client.SignOffRequest{
		From: c.From.Time, To: c.To.Time, ControlPlane: c.ControlPlane,
		Note: c.Note, Reviewer: cmp.Or(c.Reviewer, os.Getenv("USER")),
		Digest: strings.ToLower(strings.TrimSpace(c.Digest)),
	})
	if err != nil {
		return err
	}
	if c.Output == render.JSON {
		return render.Line(s.Out, signed)
	}
	return writeSignOff(s.Out, signed)
}

func (c *Signoff) preview(ctx context.Context, service *client.Client, s cli.Streams) error {
	statement, err := service.PeriodStatement(ctx,
		drift.Filter{From: c.From.Time, To: c.To.Time, ControlPlane: c.ControlPlane})
	if err != nil {
		return err
	}
	defer fmt.Fprintf(s.Err, "Nothing was signed. To sign just this, replace --dry-run with --digest %s.\n",
		statement.Digest())
	if c.Output == render.JSON {
		return render.Line(s.Out, statement)
	}
	return render.PeriodStatement(s.Out, statement)
}

func writeSignOff(w io.Writer, signed signoff.SignOff) error {
	_, err := fmt.Fprintf(w, "Sign-off %s, by %s on %s\n", text.Plain(signed.ID), text.Plain(render.Signer(signed)),
		utc(signed.Time))
	if err == nil && signed.Note != "" {
		_, err = fmt.Fprintln(w, text.PlainLines(signed.Note))
	}
	fmt.Fprintln(w)
	return cmp.Or(err, render.PeriodStatement(w, signed.PeriodStatement))
}

// Signoffs lists sign-offs, or shows one with what has changed since.
type Signoffs struct {
	ID string `arg:"" optional:"" help:"Show this one, and list what has changed since."`
	ServiceFlags
	ScopeFlags
	Output render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one sign-off a line."`
}

// Run prints the sign-offs, the latest first.
func (c *Signoffs) Run(ctx context.Context, s cli.Streams) error {
	filter, scopeErr := c.scope()
	service, err := c.client()
	if err := cmp.Or(scopeErr, err); err != nil {
		return err
	}
	if c.ID != "" {
		return c.show(ctx, service, s.Out)
	}
	listed, err := service.SignOffs(ctx, filter)
	if err == nil && len(listed) == 0 {
		fmt.Fprintln(s.Err, "No sign-off is recorded.")
	}
	for _, signed := range listed {
		if c.Output == render.JSON {
			err = cmp.Or(err, render.Line(s.Out, signed))
		} else {
			err = cmp.Or(err, render.ListedSignOff(s.Out, signed))
		}
	}
	return err
}

func (c *Signoffs) show(ctx context.Context, service *client.Client, w io.Writer) error {
	period, err := service.SignedPeriod(ctx, strings.ToLower(strings.TrimSpace(c.ID)))
	if err != nil {
		return err
	}
	if c.Output == render.JSON {
		return render.Line(w, period)
	}
	return cmp.Or(writeSignOff(w, period.SignOff), render.Changes(w, period.Changes))
}
