package reporter

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/bundle"
	"github.com/driftwindow/driftwindow/internal/ledger/verify"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/text"
)

// Bundle writes a period's record with its proofs.
type Bundle struct {
	ServiceFlags
	From        cli.Time `placeholder:"TIME" help:"Leave out the incidents that ended before this: a time, a date, or a duration ago such as 90d."`
	To          cli.Time `placeholder:"TIME" help:"Leave out the incidents that began after this. A date is its first moment."`
	AllEvidence bool     `env:"-" help:"Disclose the calls that match no managed resource too, and not only their digests."`
	Dir         string   `arg:"" type:"path" help:"Folder to write, which must be new or empty."`
}

// Help is shown by bundle --help.
func (*Bundle) Help() string {
	return `It covers every control plane, and holds the retained evidence of every managed resource, since ` +
		`incidents follow from a resource's whole history. Of other calls it has only digests.

    reporter bundle --from 2026-07-01 --to 2026-10-01 q3`
}

// Run fetches the bundle from a running reporter.
func (c *Bundle) Run(ctx context.Context, s cli.Streams) error {
	if !c.To.IsZero() && c.To.Before(c.From.Time) {
		return errors.New("--to is before --from: swap them")
	}
	service, err := c.client()
	if err != nil {
		return err
	}
	manifest, fingerprint, err := verify.Save(c.Dir, func(keep func(string, io.Reader) error) error {
		return service.Bundle(ctx, c.From.Time, c.To.Time, c.AllEvidence, keep)
	})
	if err != nil {
		return err
	}
	if manifest.Lacking > 0 {
		return fmt.Errorf("the bundle in %s will not verify: the database lacks %s that the ledger calls for, "+
			"which reporter audit names",
			c.Dir, render.Count(manifest.Lacking, "row"))
	}
	_, err = fmt.Fprintf(s.Out, "Wrote %s %s to %s.\nSigned by the key %s.\n",
		render.Count(manifest.Incidents, "incident"), periodOf(manifest), text.Plain(c.Dir), fingerprint)
	if err != nil {
		return err
	}
	if manifest.Withheld > 0 {
		fmt.Fprintf(s.Out, "It has only digests for %s of calls that match no managed resource.\n",
			render.Count(manifest.Withheld, "row"))
	}
	report, err := service.Coverage(ctx, drift.Filter{From: manifest.From, To: manifest.Elapsed().Until})
	if err != nil {
		return fmt.Errorf("the bundle is whole, and reporter verify shows its blind spots: %w", err)
	}
	return render.Caveats(s.Err, report)
}

func periodOf(m bundle.Manifest) string {
	from := "the beginning"
	if !m.From.IsZero() {
		from = utc(m.From)
	}
	return "from " + from + " until " + utc(m.Elapsed().Until)
}
