package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	evidenceStream   = "DRIFTWINDOW_EVIDENCE"
	asideStream      = "DRIFTWINDOW_ASIDE"
	asideSubject     = "driftwindow-aside"
	checkpointBucket = "DRIFTWINDOW_CHECKPOINTS"
)

// The sizes that streams are made with. An operator may change them afterwards.
const (
	evidenceBytes   = 1 << 30
	asideBytes      = 128 << 20
	checkpointBytes = 128 << 20
)

// electionTimeout is several elections long.
const electionTimeout = 30 * time.Second

// Status is what the streams hold.
type Status struct {
	// Backlog counts the messages that the reporter has yet to store.
	Backlog uint64 `json:"backlog"`
	// Oldest is when the first of them was published.
	Oldest time.Time `json:"oldest,omitzero"`
	// SetAside counts all the messages that were ever found unusable.
	SetAside uint64 `json:"setAside"`
}

// Prepare makes the streams that are missing, and leaves the others as their
// operator has tuned them.
func (b *Bus) Prepare(ctx context.Context) error {
	replicas := b.Replicas()
	_, err := b.EnsureStream(ctx, jetstream.StreamConfig{
		Name: asideStream, Subjects: []string{asideSubject}, MaxBytes: asideBytes, Replicas: replicas,
	})
	if err != nil {
		return err
	}
	err = b.retryInCluster(ctx, func(ctx context.Context) error {
		_, err := b.js.KeyValue(ctx, checkpointBucket)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			_, err = b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
				Bucket: checkpointBucket, MaxBytes: checkpointBytes, Replicas: replicas,
				History: 2, // or a backup would lack a checkpoint that is saved while it runs
			})
		}
		if err != nil {
			return err
		}
		return b.forbidRollups(ctx)
	})
	if err != nil {
		return fmt.Errorf("make the NATS bucket %s: %w", checkpointBucket, err)
	}
	got, err := b.EnsureStream(ctx, jetstream.StreamConfig{
		Name: evidenceStream, Subjects: []string{"driftwindow.*.evidence.>"}, MaxBytes: evidenceBytes,
		Replicas:  replicas,
		Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return err
	}
	if got.Retention != jetstream.WorkQueuePolicy || got.Discard != jetstream.DiscardNew || got.MaxAge != 0 ||
		got.MaxMsgsPerSubject > 0 || got.Storage != jetstream.FileStorage {
		return fmt.Errorf("the NATS stream %s could drop evidence: give it file storage, work-queue retention, "+
			"the discard policy \"new\", and no limit by age or subject", evidenceStream)
	}
	return nil
}

// Replicas is how many copies of a new stream are kept.
func (b *Bus) Replicas() int {
	if b.conn.ConnectedClusterName() != "" {
		return 3
	}
	return 1
}

// LostRace reports whether a publish expected a last sequence that is no longer
// the last. A replicated stream has a code of its own for a race that is undecided.
func LostRace(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// EnsureStream returns a stream's configuration, after making it if need be.
func (b *Bus) EnsureStream(ctx context.Context, want jetstream.StreamConfig) (jetstream.StreamConfig, error) {
	var stream jetstream.Stream
	err := b.retryInCluster(ctx, func(ctx context.Context) (err error) {
		stream, err = b.js.Stream(ctx, want.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = b.js.CreateStream(ctx, want)
		}
		return err
	})
	if errors.Is(err, nats.ErrNoResponders) {
		err = errors.New("JetStream is off; start nats-server with --jetstream")
	}
	if err != nil {
		return want, fmt.Errorf("make the NATS stream %s: %w", want.Name, err)
	}
	return stream.CachedInfo().Config, nil
}

// retryInCluster gives a cluster time. While it elects a leader, or makes a stream for
// another reporter, it may give any error or no answer.
func (b *Bus) retryInCluster(ctx context.Context, call func(context.Context) error) error {
	if b.Replicas() == 1 {
		return call(ctx)
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		return struct{}{}, call(ctx)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)),
		backoff.WithMaxElapsedTime(electionTimeout))
	return err
}

// Status asks NATS what the streams hold.
func (b *Bus) Status(ctx context.Context) (Status, error) {
	evidence, err := b.js.Stream(ctx, evidenceStream)
	if err != nil {
		return Status{}, fmt.Errorf("read the NATS stream %s: %w", evidenceStream, Explain(err))
	}
	aside, err := b.js.Stream(ctx, asideStream)
	if err != nil {
		return Status{}, fmt.Errorf("read the NATS stream %s: %w", asideStream, Explain(err))
	}
	status := Status{Backlog: evidence.CachedInfo().State.Msgs, SetAside: aside.CachedInfo().State.LastSeq}
	if status.Backlog > 0 {
		status.Oldest = evidence.CachedInfo().State.FirstTime
	}
	return status, nil
}

// Explain puts the client's commonest errors in the operator's terms.
func Explain(err error) error {
	const streamFull = 10077
	api, _ := errors.AsType[*jetstream.APIError](err)
	switch {
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return errUnreachable
	case errors.Is(err, jetstream.ErrNoStreamResponse), errors.Is(err, jetstream.ErrBucketNotFound):
		return fmt.Errorf("%w; `reporter serve` makes the streams, so start it against this NATS", err)
	case api != nil && api.ErrorCode == streamFull:
		return fmt.Errorf("the stream takes no more (%s); check that the reporter runs and NATS has disk space",
			api.Description)
	}
	return err
}
