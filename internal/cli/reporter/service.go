package reporter

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/settings"
	"github.com/driftwindow/driftwindow/internal/store"
)

// A service is the parts of a running reporter.
type service struct {
	// folder is nil if no engine is embedded.
	folder   *embedded.Folder
	store    *store.Store
	bus      *bus.Bus
	lease    *bus.Lease
	pipeline *pipeline.Pipeline
	desk     *review.Desk
	duties   []duty
	// url is where people find the pages.
	url     string
	keyFile string
	metrics *prometheus.Registry
	log     *slog.Logger
	// stuck is set while a batch keeps failing.
	stuck atomic.Bool
}

// open connects to NATS and ClickHouse, after starting whichever was not named.
func (c *Serve) open(ctx context.Context, svc *service, folder *embedded.Folder, s cli.Streams) (err error) {
	door, err := c.door(c.NATSURL != "")
	if err != nil {
		return err
	}
	svc.folder = folder
	dsn, library, nats := c.ClickHouseDSN, c.ClickHouseLibrary, c.Flags
	if dsn == "" {
		if library == "" {
			library, err = embedded.Locate(ctx, s.Err)
			if err != nil {
				return err
			}
		}
		dsn, err = folder.ClickHouse(ctx, library, svc.log)
		if err != nil {
			return err
		}
	}
	if nats.NATSURL == "" {
		nats, err = folder.SharedNATS(ctx, door, svc.log)
		if err != nil {
			return err
		}
	}
	svc.store, err = store.Connect(ctx, dsn)
	if err != nil {
		return c.adviseOnDSN(err)
	}
	if c.ClickHouseDSN == "" {
		svc.store.GuardWrites(folder.GuardWrite)
	}
	svc.bus, err = bus.Connect(ctx, nats, svc.log)
	if err != nil {
		return err
	}
	if err := svc.bus.Prepare(ctx); err != nil {
		return err
	}
	if c.NATSURL == "" {
		if err := svc.bus.FreeLeases(ctx); err != nil {
			return err
		}
	}
	// A replica that loses this lease must not go on migrating, so its context ends.
	waited := c.lease(svc.bus, "schema").Hold(ctx, func(ctx context.Context) { err = svc.store.Migrate(ctx) })
	return cmp.Or(waited, c.adviseOnDSN(err))
}

func (c *Serve) adviseOnDSN(err error) error {
	if err == nil || c.ClickHouseDSN == "" {
		return err
	}
	return fmt.Errorf("%w; check --clickhouse-dsn, that its database exists and that its user may create tables", err)
}

// assemble makes the parts that work on NATS and ClickHouse.
func (c *Serve) assemble(
	ctx context.Context, svc *service, rules correlate.Rules, inForce settings.Settings,
) (err error) {
	// Only a start that has come this far should leave a new key behind.
	var key *ledger.Key
	key, svc.keyFile, err = c.key(c.DataDir, svc.log)
	if err != nil {
		return err
	}
	svc.lease = c.lease(svc.bus, "leader")
	svc.lease.Database, err = svc.store.Identity(ctx)
	if err != nil {
		return err
	}
	svc.pipeline = pipeline.New(pipeline.Options{
		Lock:  c.writeLock(svc),
		Store: svc.store, Bus: svc.bus, Lease: svc.lease, Key: key, Rules: rules, Settings: inForce,
		Revised: svc.revised, Log: svc.log,
	})
	svc.desk, err = review.Open(ctx, review.Options{Store: svc.store, Bus: svc.bus, Project: svc.project, Log: svc.log})
	if err != nil {
		return err
	}
	svc.duties = []duty{
		{run: svc.pipeline.Run},
		{run: svc.pipeline.RunRecorrelations},
		{run: svc.desk.Run},
		{run: func(ctx context.Context) { svc.retain(ctx, c.Retention.Duration) }},
	}
	for _, begin := range []func(context.Context, *service) (duty, error){c.PromptFlags.duty, c.NotifyFlags.duty} {
		d, err := begin(ctx, svc)
		if err != nil {
			return err
		}
		svc.duties = append(svc.duties, d)
	}
	return nil
}

func (svc *service) close() {
	if svc.bus != nil {
		svc.bus.Close()
	}
	if svc.store != nil {
		svc.store.Close()
	}
}

func (svc *service) announce(url string) {
	svc.log.Info("serving", "url", url, "ledgerKey", ledger.Fingerprint(svc.pipeline.Key.Public()))
}

func (svc *service) take(ctx context.Context, batch []drift.Evidence) error {
	began := time.Now()
	err := svc.pipeline.Offer(ctx, batch)
	svc.stuck.Store(err != nil)
	svc.log.DebugContext(ctx, "took a batch", "evidence", len(batch), "took", time.Since(began), "error", err)
	return err
}
