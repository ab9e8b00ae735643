package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

// The state of a webhook is on positionPrefix+NAME, and on notifiedPrefix+NAME.ID for each incident.
const (
	positionPrefix = notifySubjects + "v1.webhook."
	notifiedPrefix = notifySubjects + "v1.told."
)

// Notified is the last that a webhook was told of an incident.
type Notified struct {
	Open bool `json:"open"`
	// Revised is when the revision that it was told was made.
	Revised time.Time `json:"revised"`
	// Of a fight, Round is the ID of the latest round, and NextRoundBy when it is over without another.
	Round       string    `json:"round,omitempty"`
	NextRoundBy time.Time `json:"nextRoundBy,omitzero"`
}

// A position is how far a webhook has read.
type position struct {
	Added time.Time `json:"added"`
	// Sequence and Time are those of the last event. A sequence means nothing in a
	// stream other than the one that was made at Stream.
	Stream   time.Time `json:"stream"`
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
}

// A Subscription is one webhook's reading of the live events, with what it has been
// told. After any error, open it anew. It is not safe for concurrent use.
type Subscription struct {
	// Notified is by the ID under which an incident was opened. Remember changes it.
	Notified map[string]Notified

	bus      *Bus
	name     string
	position position
	reader   reader
}

// A Received is a live event as a webhook reads it.
type Received struct {
	Data               []byte
	Learned, Published time.Time
	// Missed counts the events before it that the stream dropped unread.
	Missed uint64
}

// Subscribe goes on where a webhook left off. One that is new begins at a time.
func (b *Bus) Subscribe(ctx context.Context, name string, added time.Time) (*Subscription, error) {
	s := &Subscription{
		Notified: map[string]Notified{}, bus: b, name: token(name), position: position{Added: added, Time: added},
	}
	if err := b.WhileConnected(ctx, s.open); err != nil {
		return nil, fmt.Errorf("read the NATS stream %s: %w", liveStream, Explain(err))
	}
	return s, nil
}

func (s *Subscription) open(ctx context.Context) error {
	if err := s.bus.PrepareEvents(ctx); err != nil {
		return err
	}
	known := false
	err := eachState(ctx, s.bus, positionPrefix+s.name, func(_ string, kept position) {
		s.position, known = kept,
			true
	})
	if err == nil {
		err = eachState(ctx, s.bus, notifiedPrefix+s.name+".*", func(id string, notified Notified) {
			s.Notified[id] = notified
		})
	}
	if err != nil {
		return err
	}
	stream, err := s.bus.js.Stream(ctx, liveStream)
	if err != nil {
		return err
	}
	// The consumer is made anew from the position. One that was taken over would hold
	// back what the last leader had in hand.
	config := jetstream.ConsumerConfig{Durable: webhookConsumer(s.name), AckPolicy: jetstream.AckNonePolicy}
	if made := stream.CachedInfo().Created; s.position.Sequence > 0 && made.Equal(s.position.Stream) {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, s.position.Sequence+1
	} else {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, new(s.position.Time)
		s.position.Stream, s.position.Sequence = made, 0
	}
	if !known {
		if err := s.save(ctx, positionPrefix+s.name, s.position); err != nil {
			return err
		}
	}
	if err := stream.DeleteConsumer(ctx, config.Durable); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	s.reader.consumer, err = stream.CreateConsumer(ctx, config)
	return err
}

func webhookConsumer(name string) string { return "webhook-" + name }

// eachState passes on the state on some subjects, each with its subject's last token.
func eachState[T any](ctx context.Context, b *Bus, subjects string, take func(token string, value T)) error {
	stream, err := b.js.Stream(ctx, notifyStream)
	if err != nil {
		return err
	}
	for next := uint64(1); ; {
		msg, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(subjects))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		var value T
		if err := json.Unmarshal(msg.Data, &value); err != nil {
			return fmt.Errorf("%s is damaged; purge it from %s: %w", msg.Subject, notifyStream, err)
		}
		take(msg.Subject[strings.LastIndex(msg.Subject, ".")+1:], value)
		next = msg.Sequence + 1
	}
}

// Added returns when the webhook first subscribed.
func (s *Subscription) Added() time.Time { return s.position.Added }

// Read waits a moment for events, and hands them on in order. Those that it has
// handed on may come again unless it returns nil.
func (s *Subscription) Read(ctx context.Context, handle func(Received) error) error {
	var messages []jetstream.Msg
	err := s.bus.WhileConnected(ctx, func(ctx context.Context) (err error) {
		messages, err = s.reader.next(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("read the NATS stream %s: %w", liveStream, Explain(err))
	}
	for _, msg := range messages {
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		event := Received{Data: msg.Data(), Published: meta.Timestamp}
		event.Learned, _ = time.Parse(time.RFC3339Nano, msg.Headers().Get(learnedHeader)) // zero if there is none
		if last := s.position.Sequence; last > 0 && meta.Sequence.Stream > last {
			event.Missed = meta.Sequence.Stream - last - 1
		}
		if err := handle(event); err != nil {
			return err
		}
		s.position.Sequence, s.position.Time = meta.Sequence.Stream, meta.Timestamp
	}
	if len(messages) == 0 {
		return nil
	}
	return s.save(ctx, positionPrefix+s.name, s.position)
}

// Remember keeps what the webhook was told of an incident, whose ID is a token.
func (s *Subscription) Remember(ctx context.Context, id string, notified Notified) error {
	s.Notified[id] = notified
	return s.save(ctx, notifiedPrefix+s.name+"."+token(id), notified)
}

// Forget drops the incidents that were told as closed before a time.
func (s *Subscription) Forget(ctx context.Context, before time.Time) error {
	for id, notified := range s.Notified {
		if !notified.Open && notified.Revised.Before(before) {
			if err := s.bus.drop(ctx, notifiedPrefix+s.name+"."+token(id)); err != nil {
				return err
			}
			delete(s.Notified, id)
		}
	}
	return nil
}

func (s *Subscription) save(ctx context.Context, subject string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.bus.saveState(ctx, subject, text)
}

// drop removes the state on some subjects.
func (b *Bus) drop(ctx context.Context, subjects string) error {
	stream, err := b.js.Stream(ctx, notifyStream)
	if err == nil {
		err = stream.Purge(ctx, jetstream.WithPurgeSubject(subjects))
	}
	if err != nil {
		return fmt.Errorf("remove %s from the NATS stream %s: %w", subjects, notifyStream, Explain(err))
	}
	return nil
}

// Unsubscribe removes all trace of the webhooks other than those named, so that
// one that comes back is new. It returns their names.
func (b *Bus) Unsubscribe(ctx context.Context, except []string) (removed []string, err error) {
	err = eachState(ctx, b, positionPrefix+"*", func(name string, _ position) {
		if !slices.ContainsFunc(except, func(kept string) bool { return token(kept) == name }) {
			removed = append(removed, name)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("read the NATS stream %s: %w", notifyStream, Explain(err))
	}
	for _, name := range removed {
		err := b.js.DeleteConsumer(ctx, liveStream, webhookConsumer(name))
		if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil, fmt.Errorf("remove the NATS consumer %s: %w", webhookConsumer(name), Explain(err))
		}
		for _, subjects := range []string{notifiedPrefix + name + ".*", positionPrefix + name} {
			if err := b.drop(ctx, subjects); err != nil {
				return nil, err
			}
		}
	}
	return removed, nil
}
