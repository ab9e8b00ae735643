package bus

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

// Checkpoints say how far one collector has read its sources. They live beside
// the evidence, so that a NATS which loses the one also loses the other, and the
// collector reads again. Like a sink, they wait out a server that is away.
type Checkpoints struct {
	bus    *Bus
	bucket jetstream.KeyValue
	prefix string
}

// Checkpoints returns a collector's checkpoints, once a reporter has prepared NATS.
func (b *Bus) Checkpoints(ctx context.Context, collector string) (*Checkpoints, error) {
	c := &Checkpoints{bus: b, prefix: token(collector) + ".v1."}
	err := b.request(ctx, "open the checkpoints", "$JS.API.STREAM.INFO.KV_"+checkpointBucket, func(ctx context.Context) (err error) {
		c.bucket, err = b.js.KeyValue(ctx, checkpointBucket)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Load reads the value that was last saved under a key, which may be any text.
func (c *Checkpoints) Load(ctx context.Context, key string, into any) (found bool, err error) {
	var value []byte
	subject := "$JS.API.DIRECT.GET.KV_" + checkpointBucket + "." + c.subject(key)
	err = c.bus.request(ctx, "load a checkpoint", subject, func(ctx context.Context) (err error) {
		value, err = c.latest(ctx, c.prefix+token(key))
		return err
	})
	if err != nil || len(value) == 0 {
		return false, err
	}
	text, err := c.bus.codec.decoder.DecodeAll(value, nil)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return false, fmt.Errorf("read the checkpoint %q: %w; delete the key %s from the NATS bucket %s to start over", key, err, c.prefix+token(key), checkpointBucket)
	}
	return true, nil
}

// latest returns a key's value, which is empty if there is none. In a cluster a
// node that is behind may answer, so the value is written back on condition that
// it is the last, which only the leader can grant.
func (c *Checkpoints) latest(ctx context.Context, key string) ([]byte, error) {
	alone := c.bus.replicas() == 1
	entry, err := c.bucket.Get(ctx, key)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound) && alone:
		return nil, nil
	case errors.Is(err, jetstream.ErrKeyNotFound):
		_, err = c.bucket.Create(ctx, key, nil)
		return nil, err
	case err != nil:
		return nil, err
	case !alone:
		_, err = c.bucket.Update(ctx, key, entry.Value(), entry.Revision())
	}
	return entry.Value(), err
}

// Save stores a value as JSON. Call it only after the sink has taken the
// evidence that the value stands for.
func (c *Checkpoints) Save(ctx context.Context, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("save the checkpoint %q: %w", key, err)
	}
	if len(text) > maxBodyBytes {
		return fmt.Errorf("save the checkpoint %q: it is larger than %d MiB", key, maxBodyBytes>>20)
	}
	payload := c.bus.codec.encoder.EncodeAll(text, nil)
	if err := c.bus.fits(payload); err != nil {
		return fmt.Errorf("save the checkpoint %q: %w", key, err)
	}
	return c.bus.request(ctx, "save a checkpoint", c.subject(key), func(ctx context.Context) error {
		_, err := c.bucket.Put(ctx, c.prefix+token(key), payload)
		return err
	})
}

func (c *Checkpoints) subject(key string) string {
	return "$KV." + checkpointBucket + "." + c.prefix + token(key)
}
