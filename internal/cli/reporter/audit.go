package reporter

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/text"
)

// Audit has a running reporter check its database against the ledger.
type Audit struct {
	ServiceFlags
	Output render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one object with the signed checkpoint."`
}

// Help is shown by audit --help.
func (*Audit) Help() string {
	return `It names each row that was edited, removed or slipped in, and then exits with 1. The ` +
		`service goes on taking evidence meanwhile.`
}

// Run prints the findings, and fails if there are any.
func (c *Audit) Run(ctx context.Context, s cli.Streams) error {
	service, err := c.client()
	if err != nil {
		return err
	}
	audit, err := service.Audit(ctx)
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, finding := range audit.Findings {
		fmt.Fprintln(&out, text.Plain(finding.String()))
	}
	if audit.More > 0 {
		fmt.Fprintf(&out, "and %d more\n", audit.More)
	}
	if len(audit.Findings) == 0 {
		fmt.Fprintf(&out, "The database is as the ledger says. Rows checked: %d. Leaves: %d.\nSigned by the key %s.\n",
			audit.Rows, audit.Leaves, text.Plain(audit.Key))
	}
	if c.Output == render.JSON {
		err = render.Line(s.Out, audit)
	} else {
		_, err = io.WriteString(s.Out, out.String())
	}
	if err == nil && len(audit.Findings) > 0 {
		err = fmt.Errorf("the database departs from the ledger in %s",
			render.Count(len(audit.Findings)+audit.More, "place"))
	}
	return err
}
