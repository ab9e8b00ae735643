package bus

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// bindingKey holds a copy of the store's binding, so that a collector learns of a
// refusal before it publishes anything.
const bindingKey = "cluster"

// Binding returns the cluster that the collector's name belongs to, which is zero
// if there is none yet. It writes nothing.
func (c *Checkpoints) Binding(ctx context.Context) (drift.Binding, error) {
	var bound drift.Binding
	value, err := c.read(ctx, bindingKey, c.anyCopy)
	if err == nil && len(value) > 0 {
		_, err = c.decode(bindingKey, value, &bound)
	}
	return bound, err
}

// Bind gives the collector's name to a cluster, or fails with a drift.NameTakenError.
// Of two clusters that ask at once, one gets it.
func (c *Checkpoints) Bind(ctx context.Context, wanted drift.Binding) (bound drift.Binding, _ error) {
	var refusal error
	err := c.updateBinding(ctx, func(old drift.Binding) drift.Binding {
		bound, refusal = wanted, nil
		switch {
		case !wanted.MayReplace(old):
			bound, refusal = old, drift.NameTakenError{
				ControlPlane: c.collector, Owner: old.Cluster, Refused: wanted.Cluster,
			}
		case wanted.Cluster.Same(old.Cluster):
			// The store may not have heard of the take-over yet, or may be restored to before it.
			bound.TakenFrom = cmp.Or(wanted.TakenFrom, old.TakenFrom)
			bound.Cluster.Namespace = cmp.Or(wanted.Cluster.Namespace, old.Cluster.Namespace)
		}
		return bound
	})
	return bound, cmp.Or(err, refusal)
}

// RestoreBinding puts the store's binding back, unless the one in NATS may replace it.
func (c *Checkpoints) RestoreBinding(ctx context.Context, stored drift.Binding) error {
	current, err := c.Binding(ctx)
	if err == nil && current.MayReplace(stored) {
		return nil
	}
	return c.updateBinding(ctx, func(current drift.Binding) drift.Binding {
		if current.MayReplace(stored) {
			return current
		}
		return stored
	})
}

// updateBinding writes on condition that nobody has since its read, and else tries again.
func (c *Checkpoints) updateBinding(ctx context.Context, update func(drift.Binding) drift.Binding) error {
	attempt := func(ctx context.Context) error {
		var old drift.Binding
		var revision uint64
		entry, err := c.bucket.Get(ctx, c.key(bindingKey))
		switch {
		case err == nil:
			revision = entry.Revision()
			// A value that cannot be read binds nothing. The reporter checks its own copy.
			_, _ = c.decode(bindingKey, entry.Value(), &old)
		case !errors.Is(err, jetstream.ErrKeyNotFound):
			return err
		}
		value, err := c.encode(bindingKey, update(old))
		switch {
		case err != nil:
			return backoff.Permanent(err)
		case revision == 0:
			_, err = c.bucket.Create(ctx, c.key(bindingKey), value)
		default:
			_, err = c.bucket.Update(ctx, c.key(bindingKey), value, revision)
		}
		return err
	}
	// Only a plain read reports at once that the name is not this NATS user's.
	if _, err := c.read(ctx, bindingKey, c.anyCopy); err != nil {
		return err
	}
	return c.bus.Request(ctx, "bind the name to its cluster", c.subject(bindingKey), attempt)
}

// InUse reports whether a collector of this name has saved anything.
func (c *Checkpoints) InUse(ctx context.Context) (bool, error) {
	stream, err := c.bus.js.Stream(ctx, "KV_"+checkpointBucket)
	if err != nil {
		return false, Explain(err)
	}
	prefix := strings.TrimSuffix(c.subject(""), token(""))
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
	if err != nil {
		return false, Explain(err)
	}
	return len(info.State.Subjects) > 0, nil
}
