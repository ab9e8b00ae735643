package reporter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftwindow/driftwindow/internal/api"
	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
)

// grace is how long a batch and the requests under way may take at shutdown.
const grace = 10 * time.Second

// Serve runs the service.
type Serve struct {
	Listen string `default:"127.0.0.1:8470" placeholder:"HOST:PORT" help:"Loopback address for the API and the probes (default: ${default})."`
	bus.Flags
	ClickHouseDSN     string `name:"clickhouse-dsn" placeholder:"DSN" help:"Outside ClickHouse in place of the embedded one: clickhouse://USER:PASSWORD@HOST:9000/DATABASE, or http(s)://."`
	ClickHouseLibrary string `name:"clickhouse-library" type:"path" placeholder:"FILE" help:"libchdb for the embedded ClickHouse, in place of the one that is fetched into the user's cache."`
	RuleFlags
}

// Help is shown by serve --help.
func (*Serve) Help() string {
	return `With neither --nats-url nor --clickhouse-dsn, both run inside the data folder.

    reporter serve --provider-principal 'arn:aws:iam::*:role/crossplane-*'
    reporter serve --nats-url nats://nats:4222 --clickhouse-dsn clickhouse://clickhouse:9000/driftwindow`
}

// Run serves until ctx ends or an engine dies.
func (c *Serve) Run(ctx context.Context, s cli.Streams, log *slog.Logger) error {
	rules, err := c.Rules()
	if err != nil {
		return err
	}
	var folder *embedded.Folder
	if c.NATSURL == "" || c.ClickHouseDSN == "" {
		if folder, err = embedded.Open(c.DataDir); err != nil {
			return err
		}
		defer folder.Close()
	}
	listener, err := api.Listen(c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}

	// The probes answer from the start, since a first start can take minutes.
	var handler atomic.Pointer[http.Handler]
	handler.Store(new(api.Starting()))
	server := &http.Server{
		Handler:           api.Local(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) })),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { fail(fmt.Errorf("serve HTTP: %w", server.Serve(listener))) }()
	if folder != nil {
		go func() {
			select {
			case err := <-folder.Done():
				fail(err)
			case <-running.Done():
			}
		}()
	}

	svc, err := c.open(running, folder, rules, s, log)
	if err != nil {
		return err
	}
	defer svc.close()
	handler.Store(new(api.New(api.Options{Store: svc.store, Pipeline: svc.pipeline, Ready: svc.ready, Version: cli.Version(), Log: log})))
	svc.announce(running, rules, listener.Addr())

	var stopping sync.WaitGroup
	lingering, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	stopping.Go(func() {
		<-running.Done()
		time.AfterFunc(grace, cutOff)
		if server.Shutdown(lingering) != nil {
			log.Warn("cut off the requests that were still under way")
		}
	})
	fail(svc.bus.Consume(running, func(_ context.Context, batch []drift.Evidence) error { return svc.take(lingering, batch) }))
	stopping.Wait()
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	log.Info("stopped")
	return nil
}

// A service is the parts of a running reporter.
type service struct {
	store    *store.Store
	bus      *bus.Bus
	pipeline *pipeline.Pipeline
	log      *slog.Logger
	// stuck is set while a batch keeps failing.
	stuck atomic.Bool
}

// open connects to NATS and ClickHouse, after starting whichever was not named.
func (c *Serve) open(ctx context.Context, folder *embedded.Folder, rules correlate.Rules, s cli.Streams, log *slog.Logger) (_ *service, err error) {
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
		if nats, err = folder.NATS(ctx, log); err != nil {
			return nil, err
		}
	}

	svc := &service{log: log}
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
	svc.pipeline = pipeline.New(svc.store, rules)
	return svc, nil
}

func (svc *service) close() {
	svc.bus.Close()
	svc.store.Close()
}

func (svc *service) announce(ctx context.Context, rules correlate.Rules, address net.Addr) {
	if len(rules.ProviderPrincipals) == 0 {
		svc.log.Warn("with no --provider-principal, a call's user agent decides whether Crossplane made it; collector doctor suggests a value")
	}
	switch outdated, err := svc.store.Outdated(ctx, rules.Fingerprint()); {
	case err != nil:
		svc.log.Warn("cannot tell whether the rules have changed", "error", err)
	case outdated > 0:
		svc.log.Warn("the rules have changed; run reporter recorrelate to apply them to all that is stored", "resources", outdated)
	}
	svc.log.Info("serving", "url", "http://"+address.String())
}

func (svc *service) take(ctx context.Context, batch []drift.Evidence) error {
	began := time.Now()
	err := svc.pipeline.Take(ctx, batch)
	svc.stuck.Store(err != nil)
	svc.log.Debug("took a batch", "evidence", len(batch), "took", time.Since(began), "error", err)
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
