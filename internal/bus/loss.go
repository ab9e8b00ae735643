package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// intactKey is in every bucket of checkpoints that a reporter has restored. No
// collector's key is a single token.
const intactKey = "intact"

// A Loss is the reporter's notice that a run cannot go on. It is kept among the
// collector's checkpoints, which even a confined spoke may read.
type Loss struct {
	// Run is empty if NATS has lost the checkpoints, which concerns every run.
	Run string `json:"run,omitempty"`
	// Owner is set if the evidence was refused, as the name is this other cluster's.
	Owner drift.Cluster `json:"owner,omitzero"`
	// Read is the collector's coverage of CloudTrail that the store holds.
	Read []Read `json:"read,omitempty"`
	// Resources are those that the store takes to exist in the control plane.
	Resources []drift.Resource `json:"resources,omitempty"`
}

// A Read is a period that was read through a channel.
type Read struct {
	Channel drift.Channel `json:"channel"`
	Scope   drift.Scope   `json:"scope"`
	Span    drift.Span    `json:"span"`
}

func lossKey(source drift.Source) string { return "loss/" + string(source) }

// ReportLoss tells the collector of a loss.
func (c *Checkpoints) ReportLoss(ctx context.Context, source drift.Source, loss Loss) error {
	err := c.Save(ctx, lossKey(source), &loss)
	if errors.Is(err, errTooLarge) {
		// With less to go by, the collector reads all of CloudTrail again, and
		// knows of deletions only from its own checkpoints.
		c.bus.log.Warn("cannot tell a collector what the store holds", "collector", c.collector, "error", err)
		return c.Save(ctx, lossKey(source), &Loss{Run: loss.Run})
	}
	return err
}

// Loss returns the loss that the run of these checkpoints makes up for, or nil.
// After one, a checkpoint may stand for evidence that the store lacks, so whoever
// loads it must correct it and save it again.
func (c *Checkpoints) Loss() *Loss {
	if c.run == nil {
		return nil
	}
	return c.run.loss
}

// ResourcesAfterLoss returns the Resources of the Loss, and whether there is one.
func (c *Checkpoints) ResourcesAfterLoss() (stored []drift.Resource, lost bool) {
	loss := c.Loss()
	if loss == nil {
		return nil, false
	}
	return loss.Resources, true
}

// AwaitLoss looks for a notice at every interval, until there is one for this run or ctx ends.
func (r *Run) AwaitLoss(ctx context.Context, interval time.Duration) (*Loss, error) {
	for {
		if !parallel.Sleep(ctx, interval) {
			return nil, ctx.Err()
		}
		loss, err := r.takeLoss(ctx)
		if loss != nil || err != nil {
			return loss, err
		}
	}
}

// takeLoss returns the notice for this run, if there is one, and removes it.
func (r *Run) takeLoss(ctx context.Context) (*Loss, error) {
	r.mu.Lock()
	run, key := r.last.Run, lossKey(r.last.Source)
	r.mu.Unlock()

	// An old value will do, since the notice stays until it is taken.
	value, err := r.Checkpoints.read(ctx, key, r.Checkpoints.anyCopy)
	if err != nil || len(value) == 0 {
		return nil, err
	}
	var loss Loss
	if _, err := r.Checkpoints.decode(key, value, &loss); err != nil {
		return nil, err
	}
	if loss.Run != "" && loss.Run != run {
		return nil, nil
	}
	return &loss, r.Checkpoints.put(ctx, key, nil)
}

// RestoreCheckpoints calls restore if the bucket of checkpoints is new to the
// reporter, as it is after NATS has lost its data.
func (b *Bus) RestoreCheckpoints(ctx context.Context, restore func(context.Context) error) error {
	bucket, err := b.js.KeyValue(ctx, checkpointBucket)
	if err == nil {
		_, err = bucket.Get(ctx, intactKey)
	}
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		if err := restore(ctx); err != nil {
			return err
		}
		_, err = bucket.Put(ctx, intactKey, nil)
	}
	if err != nil {
		return fmt.Errorf("check the NATS bucket %s: %w", checkpointBucket, err)
	}
	return nil
}
