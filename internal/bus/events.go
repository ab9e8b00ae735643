package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Each branch has a stream of its own, so that no import can push out an event
// for which a webhook still waits.
const (
	eventSubjects    = "driftwindow-incidents."
	liveStream       = "DRIFTWINDOW_INCIDENTS"
	historicalStream = "DRIFTWINDOW_INCIDENTS_HISTORICAL"
	notifyBucket     = "DRIFTWINDOW_NOTIFY"
	cursorKey        = "v1.cursor"

	positionHeader = "Driftwindow-Position"
	learnedHeader  = "Driftwindow-Learned"
)

// The limits that these are made with. An operator may change them afterwards.
const (
	liveBytes       = 256 << 20
	historicalBytes = 128 << 20
	notifyBytes     = 64 << 20
	eventAge        = 7 * 24 * time.Hour
	// repeatsWithin is far longer than a change of leader takes.
	repeatsWithin = time.Hour
)

// CloudEventType is the media type of a CloudEvent in structured mode.
const CloudEventType = "application/cloudevents+json; charset=utf-8"

// A Branch is a part of the subjects on which revisions are published.
type Branch string

// The branches. Webhooks read only Live.
const (
	Live       Branch = "live"
	Historical Branch = "historical"
)

// ErrTooLarge means that an event is over NATS's max_payload.
var ErrTooLarge = errors.New("it is too large for NATS: raise max_payload to 8MB")

// An Event is a revision of an incident, as a CloudEvent in JSON.
type Event struct {
	// ID is what repeats are known by.
	ID   string
	Data []byte
	// These make up the subject.
	Branch                           Branch
	ControlPlane, Severity, Incident string
	// Position and Learned are those of store.Revision.
	Position int64
	Learned  time.Time
}

// PrepareEvents makes what is missing of the events' streams and their bucket.
func (b *Bus) PrepareEvents(ctx context.Context) error {
	_, err := b.prepareEvents(ctx)
	return err
}

func (b *Bus) prepareEvents(ctx context.Context) (jetstream.KeyValue, error) {
	replicas := b.replicas()
	for _, want := range []jetstream.StreamConfig{
		{Name: liveStream, Subjects: []string{eventSubjects + string(Live) + ".>"}, MaxBytes: liveBytes},
		{Name: historicalStream, Subjects: []string{eventSubjects + string(Historical) + ".>"}, MaxBytes: historicalBytes},
	} {
		want.MaxAge, want.Duplicates, want.Replicas = eventAge, repeatsWithin, replicas
		if _, err := b.ensure(ctx, want); err != nil {
			return nil, err
		}
	}
	bucket, err := b.js.KeyValue(ctx, notifyBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: notifyBucket, MaxBytes: notifyBytes, Replicas: replicas})
	}
	if err != nil {
		return nil, fmt.Errorf("make the NATS bucket %s: %w", notifyBucket, explain(err))
	}
	return bucket, nil
}

// PublishEvent returns once a stream has the event.
func (b *Bus) PublishEvent(ctx context.Context, e Event) error {
	if b.conn.IsConnected() && len(e.Data) > b.room() {
		return ErrTooLarge
	}
	msg := &nats.Msg{
		Subject: eventSubjects + string(e.Branch) + "." + token(e.ControlPlane) + "." + token(e.Severity) + "." + token(e.Incident),
		Header: nats.Header{
			"Content-Type": {CloudEventType}, jetstream.MsgIDHeader: {e.ID}, positionHeader: {strconv.FormatInt(e.Position, 10)},
		},
		Data: e.Data,
	}
	if !e.Learned.IsZero() {
		msg.Header.Set(learnedHeader, e.Learned.UTC().Format(time.RFC3339Nano))
	}
	return b.whileConnected(ctx, func(ctx context.Context) error {
		if _, err := b.js.PublishMsg(ctx, msg); err != nil {
			return fmt.Errorf("publish on %s: %w", msg.Subject, explain(err))
		}
		return nil
	})
}

// EventCursor returns the position in the ledger before which all is published.
// If that was never kept, or is lost, it becomes the one after the last event or,
// failing that, the given one, and fresh is set.
func (b *Bus) EventCursor(ctx context.Context, otherwise int64) (position int64, fresh bool, err error) {
	bucket, err := b.prepareEvents(ctx)
	if err != nil {
		return 0, false, err
	}
	kept, err := bucket.Get(ctx, cursorKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		if position, err = b.afterLastEvent(ctx); err != nil {
			return 0, false, err
		}
		if fresh = position == 0; fresh {
			position = otherwise
		}
		if _, err = bucket.Create(ctx, cursorKey, strconv.AppendInt(nil, position, 10)); err == nil {
			return position, fresh, nil
		} else if errors.Is(err, jetstream.ErrKeyExists) { // another replica was quicker
			kept, err = bucket.Get(ctx, cursorKey)
		}
	}
	if err == nil {
		position, err = strconv.ParseInt(string(kept.Value()), 10, 64)
	}
	if err != nil {
		return 0, false, fmt.Errorf("read %s in the NATS bucket %s: %w", cursorKey, notifyBucket, explain(err))
	}
	return position, false, nil
}

func (b *Bus) afterLastEvent(ctx context.Context) (after int64, _ error) {
	for _, name := range []string{liveStream, historicalStream} {
		stream, err := b.js.Stream(ctx, name)
		var last *jetstream.RawStreamMsg
		if err == nil {
			last, err = stream.GetLastMsgForSubject(ctx, eventSubjects+">")
		}
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue
		} else if err != nil {
			return 0, fmt.Errorf("read the NATS stream %s: %w", name, explain(err))
		}
		if position, err := strconv.ParseInt(last.Header.Get(positionHeader), 10, 64); err == nil {
			after = max(after, position+1)
		}
	}
	return after, nil
}

// SaveEventCursor moves the cursor.
func (b *Bus) SaveEventCursor(ctx context.Context, position int64) error {
	return b.keep(ctx, cursorKey, strconv.AppendInt(nil, position, 10))
}

// keep writes to the bucket until that succeeds. To give up would be to do again
// what has just been done.
func (b *Bus) keep(ctx context.Context, key string, value []byte) error {
	return b.retry(ctx, "write to the NATS bucket "+notifyBucket, func() error {
		return explain(b.whileConnected(ctx, func(ctx context.Context) error {
			_, err := b.js.Publish(ctx, notifySubject(key), value)
			if errors.Is(err, jetstream.ErrNoStreamResponse) {
				err = errors.Join(err, b.PrepareEvents(ctx))
			}
			return err
		}))
	})
}

func notifySubject(key string) string { return "$KV." + notifyBucket + "." + key }
