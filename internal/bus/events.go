package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

// Each branch has a stream of its own, so that no import can push out an event
// for which a webhook still waits.
const (
	eventSubjects    = "driftwindow-incidents."
	liveStream       = "DRIFTWINDOW_INCIDENTS"
	historicalStream = "DRIFTWINDOW_INCIDENTS_HISTORICAL"

	// The last message on each of these subjects is a piece of state. They are in a
	// plain stream, since a key-value bucket may be read from a node that is behind.
	notifyStream   = "DRIFTWINDOW_NOTIFY"
	notifySubjects = "driftwindow-notify."
	cursorSubject  = notifySubjects + "v1.cursor"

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

// PrepareEvents makes the streams of the events and of their readers' state, if
// they are missing.
func (b *Bus) PrepareEvents(ctx context.Context) error {
	for _, want := range []jetstream.StreamConfig{
		{
			Name: liveStream, Subjects: []string{eventSubjects + string(Live) + ".>"}, MaxBytes: liveBytes,
			MaxAge: eventAge, Duplicates: repeatsWithin,
		},
		{
			Name: historicalStream, Subjects: []string{eventSubjects + string(Historical) + ".>"},
			MaxBytes: historicalBytes, MaxAge: eventAge, Duplicates: repeatsWithin, AllowAtomicPublish: true,
		},
		{
			Name: notifyStream, Subjects: []string{notifySubjects + ">"}, MaxBytes: notifyBytes, MaxMsgsPerSubject: 1,
			Discard: jetstream.DiscardNew,
		},
	} {
		want.Replicas = b.Replicas()
		if _, err := b.EnsureStream(ctx, want); err != nil {
			return err
		}
	}
	return nil
}

func (e Event) message() *nats.Msg {
	msg := &nats.Msg{
		Subject: eventSubjects + string(e.Branch) + "." + token(e.ControlPlane) + "." + token(e.Severity) + "." +
			token(e.Incident),
		Header: nats.Header{
			"Content-Type": {CloudEventType}, jetstream.MsgIDHeader: {e.ID},
			positionHeader: {strconv.FormatInt(e.Position, 10)},
		},
		Data: e.Data,
	}
	if !e.Learned.IsZero() {
		msg.Header.Set(learnedHeader, e.Learned.UTC().Format(time.RFC3339Nano))
	}
	return msg
}

// PublishEvent returns once a stream has the event.
func (b *Bus) PublishEvent(ctx context.Context, e Event) error {
	if b.conn.IsConnected() && len(e.Data) > b.MaxPayload() {
		return ErrTooLarge
	}
	msg := e.message()
	return b.WhileConnected(ctx, func(ctx context.Context) error {
		if _, err := b.js.PublishMsg(ctx, msg); err != nil {
			return fmt.Errorf("publish on %s: %w", msg.Subject, Explain(err))
		}
		return nil
	})
}

// PublishHistory stores Historical events all or none, with one wait for the disk.
// NATS refuses them all if it has had any of them.
func (b *Bus) PublishHistory(ctx context.Context, events []Event) error {
	messages, size := make([]*nats.Msg, len(events)), 0
	for i, e := range events {
		size += len(e.Data)
		if size > batchBytes || len(e.Data) > b.MaxPayload() {
			return errors.New("the events are too large for one batch")
		}
		messages[i] = e.message()
	}
	return b.WhileConnected(ctx, func(ctx context.Context) error {
		stream, err := b.js.Stream(ctx, historicalStream)
		if err != nil {
			return err
		}
		// Before 2.12 NATS would not refuse a batch, but take what it could of it.
		if !stream.CachedInfo().Config.AllowAtomicPublish {
			return fmt.Errorf("the NATS stream %s takes no batches: set allow_atomic, on NATS 2.12 or later",
				historicalStream)
		}
		_, err = jetstreamext.PublishMsgBatch(ctx, b.js, messages)
		return err
	})
}

// EventCursor returns the position in the ledger before which all is published.
// If that was never kept, or is lost, it becomes the one after the last event or,
// failing that, the given one, and fresh is set.
func (b *Bus) EventCursor(ctx context.Context, otherwise int64) (position int64, fresh bool, err error) {
	if err := b.PrepareEvents(ctx); err != nil {
		return 0, false, err
	}
	err = b.retryInCluster(ctx, func(ctx context.Context) error {
		kept, err := b.lastOn(ctx, notifyStream, cursorSubject)
		if kept != nil {
			fresh = false
			position, err = strconv.ParseInt(string(kept.Data), 10, 64)
		}
		if kept != nil || err != nil {
			return err
		}
		position, err = b.afterLastEvent(ctx)
		if err != nil {
			return err
		}
		fresh = position == 0
		if fresh {
			position = otherwise
		}
		_, err = b.js.Publish(ctx, cursorSubject, strconv.AppendInt(nil, position, 10),
			jetstream.WithExpectLastSequencePerSubject(0))
		if LostRace(err) { // to another replica
			position, fresh, err = b.EventCursor(ctx, otherwise)
		}
		return err
	})
	if err != nil {
		return 0, false, fmt.Errorf("read %s in the NATS stream %s: %w", cursorSubject, notifyStream, Explain(err))
	}
	return position, fresh, nil
}

func (b *Bus) afterLastEvent(ctx context.Context) (after int64, _ error) {
	for _, name := range []string{liveStream, historicalStream} {
		last, err := b.lastOn(ctx, name, eventSubjects+">")
		if err != nil {
			return 0, err
		}
		if last == nil {
			continue
		}
		if position, err := strconv.ParseInt(last.Header.Get(positionHeader), 10, 64); err == nil {
			after = max(after, position+1)
		}
	}
	return after, nil
}

// lastOn returns a stream's last message on some subjects, or nil.
func (b *Bus) lastOn(ctx context.Context, name, subjects string) (*jetstream.RawStreamMsg, error) {
	stream, err := b.js.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	last, err := stream.GetLastMsgForSubject(ctx, subjects)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return last, err
}

// SaveEventCursor moves the cursor.
func (b *Bus) SaveEventCursor(ctx context.Context, position int64) error {
	return b.saveState(ctx, cursorSubject, strconv.AppendInt(nil, position, 10))
}

// saveState writes a piece of state until that succeeds. To give up would be to do again
// what has just been done.
func (b *Bus) saveState(ctx context.Context, subject string, value []byte) error {
	return b.retry(ctx, "write to the NATS stream "+notifyStream, func() error {
		return Explain(b.WhileConnected(ctx, func(ctx context.Context) error {
			_, err := b.js.Publish(ctx, subject, value)
			if errors.Is(err, jetstream.ErrNoStreamResponse) {
				err = errors.Join(err, b.PrepareEvents(ctx))
			}
			return err
		}))
	})
}
