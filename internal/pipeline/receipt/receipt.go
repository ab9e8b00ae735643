// Package receipt checks collectors' messages against what the store holds, before
// the pipeline takes their evidence.
//
// A collector numbers the messages of a run, and each names those that it follows.
// If the store lacks one of them, because it was restored from a backup or NATS lost
// a message, the run's coverage no longer counts, and the collector is told to begin
// another. Evidence from a second cluster under one name is refused.
package receipt

import (
	"context"
	"log/slog"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// Options are what a Receiver works with.
type Options struct {
	Store *store.Store
	Bus   *bus.Bus
	// Sink takes the evidence that has passed.
	Sink drift.Sink
	// Reset is called when messages are found missing, since whatever the Sink
	// remembers of the store may then be wrong too.
	Reset func()
	Log   *slog.Logger
}

type receiver struct {
	Options
	bindings map[string]store.Binding
	// notified is when each collector was last told of a loss in a run.
	notified map[runKey]time.Time
}

// Receiver returns what the leading reporter does with the stream of evidence.
func Receiver(o Options) bus.Receiver {
	r := &receiver{Options: o, notified: map[runKey]time.Time{}}
	return bus.Receiver{Begin: r.begin, Take: r.take}
}

// begin gives a NATS that was lost or restored what the collectors need from the store.
func (r *receiver) begin(ctx context.Context) (err error) {
	r.bindings, err = r.Store.Bindings(ctx)
	if err != nil {
		return err
	}
	r.tryToNotify(ctx, func(ctx context.Context) error {
		for name := range r.bindings {
			if err := r.restoreBinding(ctx, name); err != nil {
				return err
			}
		}
		return r.Bus.RestoreCheckpoints(ctx, r.notifyAll)
	})
	return nil
}

// take writes in an order that can be cut off anywhere: a run advances only after
// its evidence and its cluster are stored, and a loss is found again until it is told.
func (r *receiver) take(ctx context.Context, messages []bus.Message) error {
	known, err := r.Store.Runs(ctx, runsNamed(messages))
	if err != nil {
		return err
	}
	b := check(messages, known, r.bindings)
	news := r.notYetNotified(b.ended)
	if len(news) > 0 {
		r.Reset()
	}
	if len(b.evidence) > 0 {
		if err := r.Sink(ctx, b.evidence); err != nil {
			return err
		}
	}
	if err := r.bind(ctx, b.newBindings()); err != nil {
		return err
	}
	if err := r.Store.AdvanceRuns(ctx, b.advancedRuns()); err != nil {
		return err
	}
	r.tryToNotify(ctx, func(ctx context.Context) error { return r.notify(ctx, news) })
	return nil
}

func (r *receiver) bind(ctx context.Context, bindings []store.Binding) error {
	if err := r.Store.Bind(ctx, bindings); err != nil {
		return err
	}
	for _, binding := range bindings {
		old := r.bindings[binding.ControlPlane].Cluster
		if old.ID() != "" && !old.Same(binding.Cluster) {
			r.Log.Warn("another cluster has taken over a control plane's name",
				"controlPlane", binding.ControlPlane, "from", old, "to", binding.Cluster)
		}
		r.bindings[binding.ControlPlane] = binding
	}
	return nil
}

func (r *receiver) restoreBinding(ctx context.Context, name string) error {
	checkpoints, err := r.Bus.Checkpoints(ctx, name)
	if err != nil {
		return err
	}
	return checkpoints.RestoreBinding(ctx, r.bindings[name].Binding)
}

// notifyTimeout ends a write that NATS keeps refusing.
const notifyTimeout = 30 * time.Second

// tryToNotify keeps a full bucket of checkpoints from stopping the recording. Nothing
// wrong is recorded meanwhile, and a run's next message brings another attempt.
func (r *receiver) tryToNotify(ctx context.Context, notify func(context.Context) error) {
	limited, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	if err := notify(limited); err != nil && ctx.Err() == nil {
		r.Log.Error("cannot tell the collectors what the store holds", "error", err)
	}
}
