package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/summary"
	"github.com/driftwindow/driftwindow/test/load"
)

// formerPlane is the control plane of the past quarters. It is retired, so nobody is expected to watch it now.
const formerPlane = "former"

// A past is the recording of the last three quarters.
type past struct {
	load.Recording
	// quarter is the last of them, and fleet the file that describes their control plane.
	quarter drift.Span
	fleet   string
}

func writePast(dir string, now time.Time) (p past, err error) {
	current := time.Date(now.Year(), (now.Month()-1)/3*3+1, 1, 0, 0, 0, 0, time.UTC)
	p.quarter, p.fleet = drift.Span{From: current.AddDate(0, -3, 0), Until: current}, filepath.Join(dir, "fleet.yaml")
	recorded := drift.Span{
		From:  current.AddDate(0, -9, 0),
		Until: drift.Earlier(current.Add(time.Minute), now.Truncate(time.Second)),
	}
	p.Recording, err = load.WriteHistory(dir, recorded)
	if err != nil {
		return past{}, err
	}
	fleet := fmt.Sprintf("controlPlanes:\n- {name: %s, providerPrincipals: [%q], pollInterval: %s, retired: %s}\n",
		formerPlane, load.ProviderPrincipal, load.PollInterval, recorded.Until.Format(time.RFC3339))
	return p, os.WriteFile(p.fleet, []byte(fleet), 0o600)
}

// importPast loads the recording as a user would, and waits for its incidents.
func (d *demo) importPast(ctx context.Context, p past) error {
	d.say("Importing three quarters of a former control plane, from a made-up recording and trail.")
	output, err := d.box.Command(ctx, "collector", "import", "--data-dir", d.box.DataDir(),
		"--control-plane", formerPlane, "--kube", p.Kube, "--cloudtrail", p.Trail, "--cloudtrail-complete",
	).CombinedOutput()
	if err != nil {
		return fmt.Errorf("import the past quarters: %w\n%s", err, output)
	}
	return d.box.Until(ctx, func() error {
		found := 0
		for _, err := range d.reporter.Incidents(ctx, drift.Filter{ControlPlane: formerPlane}, "") {
			if err != nil {
				return err
			}
			found++
		}
		if found < p.Incidents {
			return fmt.Errorf("the reporter has %d of the past's %d incidents", found, p.Incidents)
		}
		return nil
	})
}

func (d *demo) inviteToReview(p past) {
	from, until := p.quarter.From, p.quarter.Until
	d.say("%s is there to review and sign off, at %s/signoffs?from=%s&to=%s.", summary.PeriodName(p.quarter),
		d.reporter.URL, from.Format(time.DateOnly), until.AddDate(0, 0, -1).Format(time.DateOnly))
	d.say("Its scope: %s.",
		d.typed("inventory", "--from", from.Format(time.DateOnly), "--to", until.Format(time.DateOnly)))
}
