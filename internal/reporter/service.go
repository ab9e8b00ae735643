package reporter

import (
	"context"
	"errors"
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
	"github.com/driftwindow/driftwindow/internal/review"
	"github.com/driftwindow/driftwindow/internal/settings"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/telemetry"
)

// A service is the parts of a running reporter.
type service struct {
	store    *store.Store
	bus      *bus.Bus
	pipeline *pipeline.Pipeline
	desk     *review.Desk
	duties   []duty
	metrics  *prometheus.Registry
	log      *slog.Logger
	// stuck is set while a batch keeps failing.
	stuck atomic.Bool
}

// open connects to NATS and ClickHouse, after starting whichever was not named.
func (c *Serve) open(ctx context.Context, folder *embedded.Folder, rules correlate.Rules, inForce settings.Settings, s cli.Streams, log *slog.Logger) (_ *service, err error) {
	door, err := c.door(c.NATSURL != "")
	if err != nil {
		return nil, err
	}
	dsn, library, nats := c.ClickHouseDSN, c.ClickHouseLibrary, c.Flags
	if dsn == "" {
		if library == "" {
			if library, err = embedded.Locate(ctx, s.Err); err != nil {
				return nil, err
			}
		}
		if dsn, err = folder.ClickHouse(ctx, library, log); err != nil {
			return nil, err
		}
	}
	if nats.NATSURL == "" {
		if nats, err = folder.SharedNATS(ctx, door, log); err != nil {
			return nil, err
		}
	}

	svc := &service{log: log, metrics: telemetry.NewRegistry("driftwindow", cli.Version())}
	if svc.store, err = store.Open(ctx, dsn); err != nil {
		if c.ClickHouseDSN != "" {
			err = fmt.Errorf("%w; check --clickhouse-dsn, that its database exists and that its user may create tables", err)
		}
		return nil, err
	}
	if svc.bus, err = bus.Connect(ctx, nats, log); err != nil {
		return nil, errors.Join(err, svc.store.Close())
	}
	if err := svc.bus.Prepare(ctx); err != nil {
		svc.close()
		return nil, err
	}
	// Only a start that has come this far should leave a new key behind.
	key, keyFile, err := c.key(c.DataDir, log)
	if err != nil {
		svc.close()
		return nil, err
	}
	svc.pipeline = pipeline.New(pipeline.Options{Store: svc.store, Bus: svc.bus, Key: key, Rules: rules, Settings: inForce, Revised: svc.revised, Log: log})
	for _, begin := range []func(context.Context, *service) (duty, error){c.PromptFlags.duty, c.NotifyFlags.duty} {
		d, err := begin(ctx, svc)
		if err != nil {
			svc.close()
			return nil, err
		}
		svc.duties = append(svc.duties, d)
	}
	if err := svc.pipeline.Start(ctx); err != nil {
		svc.close()
		if errors.Is(err, pipeline.ErrWrongKey) {
			err = fmt.Errorf("%w than %s: pass that one as --ledger-key or, to replace it, add its public half to this file", err, keyFile)
		}
		return nil, err
	}
	if svc.desk, err = review.Open(ctx, review.Options{Store: svc.store, Bus: svc.bus, Project: svc.pipeline.Reviews, Log: log}); err != nil {
		svc.close()
		return nil, err
	}
	return svc, nil
}

func (svc *service) revised(revisions []drift.Incident) {
	for _, d := range svc.duties {
		if d.revised != nil {
			d.revised(revisions)
		}
	}
}

func (svc *service) close() {
	svc.bus.Close()
	svc.store.Close()
}

func (svc *service) announce(ctx context.Context, rules correlate.Rules, url string) {
	if len(rules.ProviderPrincipals) == 0 {
		svc.log.Warn("with no --provider-principal, a call's user agent decides whether Crossplane made it; collector doctor suggests a value")
	}
	switch outdated, err := svc.store.Outdated(ctx, rules.Fingerprint()); {
	case err != nil:
		svc.log.Warn("cannot tell whether the rules have changed", "error", err)
	case outdated > 0:
		svc.log.Warn("the rules have changed; run reporter recorrelate to apply them to all that is stored", "resources", outdated)
	}
	svc.log.Info("serving", "url", url, "ledgerKey", ledger.Fingerprint(svc.pipeline.Key.Public()))
}

func (svc *service) take(ctx context.Context, batch []drift.Evidence) error {
	began := time.Now()
	err := svc.pipeline.Take(ctx, batch)
	svc.stuck.Store(err != nil)
	svc.log.DebugContext(ctx, "took a batch", "evidence", len(batch), "took", time.Since(began), "error", err)
	return err
}

func (svc *service) ready(ctx context.Context) error {
	switch {
	case svc.store.Ping(ctx) != nil:
		return errors.New("ClickHouse does not answer")
	case !svc.bus.Connected():
		return errors.New("NATS cannot be reached")
	case svc.stuck.Load():
		return errors.New("evidence cannot be stored: the log of reporter serve has the cause")
	}
	return nil
}
