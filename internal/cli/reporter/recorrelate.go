package reporter

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/text"
)

// Recorrelate has a running reporter apply its rules to all stored evidence.
type Recorrelate struct {
	ServiceFlags
}

// Help is shown by recorrelate --help.
func (*Recorrelate) Help() string {
	return `The service does this by itself when the rules change. Run it after replacing the ledger's ` +
		`key, or when an audit asks for it. Incidents that come out differently get a new revision. ` +
		`If interrupted, the service finishes it.`
}

// Run shows progress until the service has finished.
func (c *Recorrelate) Run(ctx context.Context, s cli.Streams) error {
	service, err := c.client()
	if err != nil {
		return err
	}
	sometimes := rate.Sometimes{Interval: 2 * time.Second}
	last, err := service.Recorrelate(ctx, func(p client.Progress) {
		show := func() { fmt.Fprintf(s.Err, "%s: %d of %d\n", text.Plain(p.Stage), p.Done, p.Total) }
		if p.Done == p.Total {
			show()
			return
		}
		sometimes.Do(show)
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s.Out, "Resources recorrelated: %d. New revisions: %d.\n", last.Done, last.Revisions)
	return err
}
