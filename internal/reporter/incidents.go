package reporter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/render"
)

// ServiceFlags say where a running reporter is.
type ServiceFlags struct {
	URL string `default:"http://127.0.0.1:8470" help:"Address of reporter serve."`
}

// ListFlags say how a list of incidents is printed.
type ListFlags struct {
	Output render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one incident a line."`
}

// ScopeFlags limit an answer to a period and a control plane.
type ScopeFlags struct {
	From         cli.Time `group:"Filters" placeholder:"TIME" help:"Leave out what ended before this: a time, a date, or a duration ago such as 24h."`
	To           cli.Time `group:"Filters" placeholder:"TIME" help:"Leave out what began after this."`
	ControlPlane string   `group:"Filters" placeholder:"NAME" help:"Only this control plane."`
}

func (f ScopeFlags) scope() (client.Scope, error) {
	if !f.To.IsZero() && f.To.Before(f.From.Time) {
		return client.Scope{}, errors.New("--to is before --from: swap them")
	}
	return client.Scope{From: f.From.Time, To: f.To.Time, ControlPlane: f.ControlPlane}, nil
}

// Incidents lists what a running reporter has recorded.
type Incidents struct {
	ServiceFlags
	ListFlags
	ScopeFlags
	Account   string   `group:"Filters" placeholder:"ID" help:"Only this AWS account."`
	Kind      string   `group:"Filters" help:"Only this kind of resource, such as Bucket."`
	Name      string   `group:"Filters" help:"Only resources of this name."`
	Actor     string   `group:"Filters" help:"Only changes by this actor."`
	Outcome   []string `group:"Filters" help:"Only these outcomes: reverted, undone, adopted, removed, absorbed, paused, revert_failing, unenforced, pending."`
	Withdrawn bool     `group:"Filters" help:"Also list incidents that later evidence disproved."`
}

// Run prints the incidents, and then what may be missing from them.
func (c *Incidents) Run(ctx context.Context, s cli.Streams) error {
	filter, err := c.filter()
	if err != nil {
		return err
	}
	service, err := client.New(c.URL)
	if err != nil {
		return err
	}
	summary, err := c.Output.Style(time.Now()).Write(s.Out, service.Incidents(ctx, filter))
	if err != nil {
		return err
	}
	if err := summary.Write(s.Err); err != nil {
		return err
	}
	report, err := service.Coverage(ctx, filter.Scope)
	if err != nil {
		return fmt.Errorf("the list is whole, but its blind spots are not known: %w", err)
	}
	return render.Caveats(s.Err, report)
}

func (c *Incidents) filter() (client.Filter, error) {
	scope, err := c.scope()
	if err != nil {
		return client.Filter{}, err
	}
	filter := client.Filter{Scope: scope, Account: c.Account, Kind: c.Kind, Name: c.Name, Actor: c.Actor, Withdrawn: c.Withdrawn}
	for _, typed := range c.Outcome {
		outcome := drift.Outcome(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "-", "_"))
		if !slices.Contains(drift.Outcomes(), outcome) {
			return client.Filter{}, fmt.Errorf("--outcome %q is none of %v", typed, drift.Outcomes())
		}
		filter.Outcomes = append(filter.Outcomes, outcome)
	}
	return filter, nil
}
