package collector

import (
	"context"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/feed"
	"github.com/driftwindow/driftwindow/internal/prompt"
	"github.com/driftwindow/driftwindow/internal/telemetry"
	"github.com/driftwindow/driftwindow/internal/watch"
)

// Run is the collector as a service.
type Run struct {
	ControlPlane ControlPlane `required:"" placeholder:"NAME" help:"Name of the control plane, or of this collector if it reads only CloudTrail. Checkpoints are kept under it."`
	OpsListen    string       `placeholder:"HOST:PORT" help:"Address for /metrics, /healthz and /readyz (default: none)."`

	Sources Sources   `embed:""`
	NATS    bus.Flags `embed:"" group:"NATS"`
}

// Validate refuses flags that do not go together.
func (c *Run) Validate() error { return c.Sources.validate() }

// Run collects until ctx ends. Only a mistake in the set-up stops it sooner.
func (c *Run) Run(ctx context.Context, log *slog.Logger) error {
	err := c.collect(ctx, log)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being told to stop is how a service ends.
	}
	return err
}

func (c *Run) collect(ctx context.Context, log *slog.Logger) error {
	name := string(c.ControlPlane)
	tracing, flush, err := telemetry.Tracing(ctx, service, cli.Version(), log)
	if err != nil {
		return err
	}
	defer flush()
	ops := newOps(c.Sources.Kubernetes)
	if c.OpsListen != "" {
		stop, err := ops.serve(c.OpsListen, log)
		if err != nil {
			return err
		}
		defer stop()
	}
	// The sources are checked first, since connecting waits for a reporter.
	feeds, err := c.check(ctx, log)
	if err != nil {
		return err
	}
	ops.feeds.Store(feeds)
	nats, err := bus.Connect(ctx, c.NATS, log)
	if err != nil {
		return err
	}
	defer nats.Close()
	nats.Trace(tracing)
	ops.nats.Store(nats)
	checkpoints, err := nats.Checkpoints(ctx, name)
	if err != nil {
		return err
	}

	sink := nats.Sparing(ops.measure(nats.Sink(name)))
	collecting, ctx := errgroup.WithContext(ctx)
	if c.Sources.Kubernetes {
		watcher, err := c.Sources.watcher(watch.Options{ControlPlane: name, Log: log, Checkpoints: checkpoints})
		if err != nil {
			return err
		}
		ops.watcher.Store(watcher)
		collecting.Go(func() error { return watcher.Run(ctx, sink) })
	}
	if len(c.Sources.PromptGroup) > 0 {
		answerer, err := c.Sources.answerer(prompt.AnswererOptions{ControlPlane: name, Bus: nats, Checkpoints: checkpoints, Sink: sink, Log: log})
		if err != nil {
			return err
		}
		collecting.Go(func() error { return answerer.Run(ctx) })
	}
	if feeds != nil {
		collecting.Go(func() error {
			feeds.Run(ctx, sink, checkpoints)
			return nil
		})
	}
	log.Info("collecting", "controlPlane", name, "kubernetes", c.Sources.Kubernetes, "cloudtrail", feeds != nil)
	return collecting.Wait()
}

// check tries the sources, and returns those of CloudTrail if there are any.
func (c *Run) check(ctx context.Context, log *slog.Logger) (*feed.Feeds, error) {
	if c.Sources.Kubernetes {
		watcher, err := c.Sources.watcher(watch.Options{ControlPlane: string(c.ControlPlane), Log: log})
		if err != nil {
			return nil, err
		}
		if err := watcher.Check(ctx); err != nil {
			return nil, err
		}
	}
	if !c.Sources.readsCloudTrail() {
		return nil, nil
	}
	feeds, err := c.Sources.feeds(ctx, log)
	if err != nil {
		return nil, err
	}
	return feeds, feeds.Check(ctx)
}
