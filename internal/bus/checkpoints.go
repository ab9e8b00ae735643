package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

var errTooLarge = errors.New("too large")

// Checkpoints say how far one collector has read its sources. They live beside
// the evidence, so that a NATS which loses the one also loses the other, and the
// collector reads again. Like a sink, they wait out a server that is away.
//
// A checkpoint is a zstd frame of one line of JSON. A Run adds a second line,
// with the Positions of the evidence that the first stands for.
type Checkpoints struct {
	bus       *Bus
	bucket    jetstream.KeyValue
	collector string
	run       *Run // nil outside a run
}

// Checkpoints returns a collector's checkpoints, once a reporter has prepared NATS.
func (b *Bus) Checkpoints(ctx context.Context, collector string) (*Checkpoints, error) {
	c := &Checkpoints{bus: b, collector: collector}
	err := b.Request(ctx, "open the checkpoints", "$JS.API.STREAM.INFO.KV_"+checkpointBucket,
		func(ctx context.Context) (err error) {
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
	value, err := c.read(ctx, key, c.latest)
	if err != nil || len(value) == 0 {
		return false, err
	}
	positions, err := c.decode(key, value, into)
	if err != nil {
		return false, err
	}
	if c.run != nil {
		c.run.buildOn(positions)
	}
	return true, nil
}

// A getter returns the value of a key in the bucket, which is empty if there is none.
type getter func(ctx context.Context, key string) ([]byte, error)

func (c *Checkpoints) read(ctx context.Context, key string, get getter) (value []byte, err error) {
	subject := "$JS.API.DIRECT.GET.KV_" + checkpointBucket + "." + c.subject(key)
	err = c.bus.Request(ctx, "load a checkpoint", subject, func(ctx context.Context) (err error) {
		value, err = get(ctx, c.key(key))
		return err
	})
	return value, err
}

func (c *Checkpoints) decode(key string, value []byte, into any) (positions Positions, _ error) {
	text, err := c.bus.codec.decoder.DecodeAll(value, nil)
	first, second, hasPositions := bytes.Cut(text, []byte("\n"))
	if err == nil {
		err = json.Unmarshal(first, into)
	}
	if err == nil && hasPositions {
		err = json.Unmarshal(second, &positions)
	}
	if err != nil {
		return nil, fmt.Errorf("read the checkpoint %q: %w; delete the key %s from the NATS bucket %s to start over",
			key, err, c.key(key), checkpointBucket)
	}
	return positions, nil
}

// anyCopy is a getter that may be answered by a node that is behind.
func (c *Checkpoints) anyCopy(ctx context.Context, key string) ([]byte, error) {
	entry, err := c.bucket.Get(ctx, key)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return entry.Value(), nil
}

// latest returns a key's value, which is empty if there is none. In a cluster a
// node that is behind may answer, so the value is written back on condition that
// it is the last, which only the leader can grant.
func (c *Checkpoints) latest(ctx context.Context, key string) ([]byte, error) {
	alone := c.bus.Replicas() == 1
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
	payload, err := c.encode(key, value)
	if err != nil {
		return err
	}
	return c.put(ctx, key, payload)
}

func (c *Checkpoints) encode(key string, value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err == nil && c.run != nil {
		var positions []byte
		positions, err = json.Marshal(c.run.positions())
		text = append(append(text, '\n'), positions...)
	}
	if err != nil {
		return nil, fmt.Errorf("save the checkpoint %q: %w", key, err)
	}
	if len(text) > maxBodyBytes {
		return nil, fmt.Errorf("save the checkpoint %q: %w: it is larger than %d MiB",
			key, errTooLarge, maxBodyBytes>>20)
	}
	payload := c.bus.Compress(text)
	if err := c.bus.fits(payload); err != nil {
		return nil, fmt.Errorf("save the checkpoint %q: %w", key, err)
	}
	return payload, nil
}

func (c *Checkpoints) put(ctx context.Context, key string, payload []byte) error {
	return c.bus.Request(ctx, "save a checkpoint", c.subject(key), func(ctx context.Context) error {
		_, err := c.bucket.Put(ctx, c.key(key), payload)
		return err
	})
}

func (c *Checkpoints) key(key string) string { return token(c.collector) + ".v1." + token(key) }

func (c *Checkpoints) subject(key string) string { return "$KV." + checkpointBucket + "." + c.key(key) }
