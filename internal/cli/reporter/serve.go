package reporter

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/server/api"
	"github.com/driftwindow/driftwindow/internal/telemetry"
)

// grace is how long a batch and the requests under way may take at shutdown.
const grace = 10 * time.Second

// ballast is heap that is never touched, and so takes no memory itself. Little
// else outlives a batch, so without it each would take several collections.
const ballast = 96 << 20

// Serve runs the service.
type Serve struct {
	HTTPFlags
	bus.Flags
	ClickHouseDSN     string `name:"clickhouse-dsn" placeholder:"DSN" help:"Outside ClickHouse in place of the embedded one: clickhouse://USER:PASSWORD@HOST:9000/DATABASE, or http(s)://."`
	ClickHouseLibrary string `name:"clickhouse-library" type:"path" placeholder:"FILE" help:"libchdb for the embedded ClickHouse, in place of the one that is fetched into the user's cache."`
	RuleFlags
	LedgerFlags
	ReplicaFlags
	TelemetryFlags
	DoorFlags
	PromptFlags
	NotifyFlags
}

// Help is shown by serve --help.
func (*Serve) Help() string {
	return `With neither --nats-url nor --clickhouse-dsn, both run inside the data folder.

    reporter serve
    reporter serve --nats-url nats://nats:4222 --clickhouse-dsn clickhouse://clickhouse:9000/driftwindow`
}

// Run serves until ctx ends or an engine dies.
func (c *Serve) Run(ctx context.Context, s cli.Streams, log *slog.Logger) error {
	if c.Lease < time.Second {
		return errors.New("--lease must be a second or more, such as 10s")
	}
	defer runtime.KeepAlive(make([]byte, ballast))
	inForce, rules, err := c.load()
	if err != nil {
		return err
	}
	var folder *embedded.Folder
	if c.NATSURL == "" || c.ClickHouseDSN == "" {
		folder, err = embedded.Open(c.DataDir)
		if err != nil {
			return err
		}
		defer folder.Close()
	}
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	front, err := c.listen(ctx, fail, log)
	if err != nil {
		return err
	}
	defer front.close()
	if folder != nil {
		go func() {
			select {
			case err := <-folder.Done():
				fail(err)
			case <-running.Done():
			}
		}()
	}

	svc := &service{
		url: cmp.Or(c.Access.PublicURL, front.url), metrics: telemetry.NewRegistry("driftwindow", cli.Version()),
		log: log,
	}
	defer svc.close()
	if err := c.open(running, svc, folder, s); err != nil {
		return err
	}
	if err := c.assemble(running, svc, rules, inForce); err != nil {
		return err
	}
	instruments, err := c.instrument(running, svc)
	if err != nil {
		return err
	}
	defer instruments.flush()

	lingering, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	context.AfterFunc(running, func() { time.AfterFunc(grace, cutOff) })
	svc.duties = append(svc.duties, duty{run: func(term context.Context) {
		if err := svc.receive(term, lingering, instruments.measure(lingering, svc.take)); term.Err() == nil {
			fail(err)
		}
	}})
	var stopping sync.WaitGroup
	stopping.Go(func() {
		<-running.Done()
		if front.shutdown(lingering) != nil {
			log.Warn("cut off the requests that were still under way")
		}
	})
	fail(svc.lead(running, func() {
		front.open(api.New(api.Options{
			Store: svc.store, Pipeline: svc.pipeline, Desk: svc.desk, Pages: svc.pages(), Metrics: instruments.metrics,
			Ready: svc.ready, Version: cli.Version(), Log: log,
		}))
		svc.announce(front.url)
	}))
	stopping.Wait()
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	log.Info("stopped")
	return nil
}
