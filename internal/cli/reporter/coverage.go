package reporter

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/output/render"
)

// Coverage shows what a running reporter has and has not seen.
type Coverage struct {
	ServiceFlags
	Output render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for the report as one object."`
	ScopeFlags
}

// Run prints the report.
func (c *Coverage) Run(ctx context.Context, s cli.Streams) error {
	scope, err := c.scope()
	if err != nil {
		return err
	}
	service, err := c.client()
	if err != nil {
		return err
	}
	report, err := service.Coverage(ctx, scope)
	if err != nil {
		return err
	}
	if c.Output == render.JSON {
		return render.Line(s.Out, report)
	}
	return render.Coverage(s.Out, report)
}
