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

// The keys of a webhook: placeKey+NAME, and toldKey+NAME.ID for each incident.
const (
	placeKey = "v1.webhook."
	toldKey  = "v1.told."
)

// Told is the last that a webhook was told of an incident.
type Told struct {
	Open bool `json:"open"`
	// Revised is when the revision that it was told was made.
	Revised time.Time `json:"revised"`
}

// A place is how far a webhook has read.
type place struct {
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
	// Told is by the ID under which an incident was opened. Remember changes it.
	Told map[string]Told

	bus    *Bus
	name   string
	place  place
	reader reader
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
	s := &Subscription{Told: map[string]Told{}, bus: b, name: token(name), place: place{Added: added, Time: added}}
	if err := b.whileConnected(ctx, s.open); err != nil {
		return nil, fmt.Errorf("read the NATS stream %s: %w", liveStream, explain(err))
	}
	return s, nil
}

func (s *Subscription) open(ctx context.Context) error {
	known := false
	err := s.bus.eachKept(ctx, []string{placeKey + s.name, toldKey + s.name + ".*"}, func(key string, value []byte) error {
		id, isTold := strings.CutPrefix(key, toldKey+s.name+".")
		if !isTold {
			known = true
			return json.Unmarshal(value, &s.place)
		}
		var told Told
		err := json.Unmarshal(value, &told)
		s.Told[id] = told
		return err
	})
	if err != nil {
		return err
	}
	stream, err := s.bus.js.Stream(ctx, liveStream)
	if err != nil {
		return err
	}
	// The place is kept in the bucket, and the consumer is made anew from it. One that
	// was taken over would hold back what the last leader had in hand.
	config := jetstream.ConsumerConfig{Durable: webhookConsumer(s.name), AckPolicy: jetstream.AckNonePolicy}
	if made := stream.CachedInfo().Created; s.place.Sequence > 0 && made.Equal(s.place.Stream) {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, s.place.Sequence+1
	} else {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, new(s.place.Time)
		s.place.Stream, s.place.Sequence = made, 0
	}
	if !known {
		if err := s.save(ctx, placeKey+s.name, s.place); err != nil {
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

// eachKept passes on what the bucket has under some keys.
func (b *Bus) eachKept(ctx context.Context, keys []string, take func(key string, value []byte) error) error {
	bucket, err := b.prepareEvents(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	watcher, err := bucket.WatchFiltered(ctx, keys, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer watcher.Stop() //nolint:errcheck // NATS drops an idle watcher by itself
	for entry := range watcher.Updates() {
		if entry == nil {
			return nil
		}
		if err := take(entry.Key(), entry.Value()); err != nil {
			return fmt.Errorf("%s in the bucket %s is damaged; delete it: %w", entry.Key(), notifyBucket, err)
		}
	}
	return fmt.Errorf("the bucket %s was not read to its end", notifyBucket)
}

// Added returns when the webhook first subscribed.
func (s *Subscription) Added() time.Time { return s.place.Added }

// Read waits a moment for events, and hands them on in order. Those that it has
// handed on may come again unless it returns nil.
func (s *Subscription) Read(ctx context.Context, handle func(Received) error) error {
	var messages []jetstream.Msg
	err := s.bus.whileConnected(ctx, func(ctx context.Context) (err error) {
		messages, err = s.reader.next(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("read the NATS stream %s: %w", liveStream, explain(err))
	}
	for _, msg := range messages {
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		event := Received{Data: msg.Data(), Published: meta.Timestamp}
		event.Learned, _ = time.Parse(time.RFC3339Nano, msg.Headers().Get(learnedHeader)) // zero if there is none
		if last := s.place.Sequence; last > 0 && meta.Sequence.Stream > last {
			event.Missed = meta.Sequence.Stream - last - 1
		}
		if err := handle(event); err != nil {
			return err
		}
		s.place.Sequence, s.place.Time = meta.Sequence.Stream, meta.Timestamp
	}
	if len(messages) == 0 {
		return nil
	}
	return s.save(ctx, placeKey+s.name, s.place)
}

// Remember keeps what the webhook was told of an incident, whose ID is a token.
func (s *Subscription) Remember(ctx context.Context, id string, told Told) error {
	s.Told[id] = told
	return s.save(ctx, toldKey+s.name+"."+token(id), told)
}

// Forget drops the incidents that were told as closed before a time.
func (s *Subscription) Forget(ctx context.Context, before time.Time) error {
	for id, told := range s.Told {
		if !told.Open && told.Revised.Before(before) {
			if err := s.bus.drop(ctx, toldKey+s.name+"."+token(id)); err != nil {
				return err
			}
			delete(s.Told, id)
		}
	}
	return nil
}

func (s *Subscription) save(ctx context.Context, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.bus.keep(ctx, key, text)
}

// drop removes keys without leaving the markers that deleting them would.
func (b *Bus) drop(ctx context.Context, keys string) error {
	stream, err := b.js.Stream(ctx, "KV_"+notifyBucket)
	if err == nil {
		err = stream.Purge(ctx, jetstream.WithPurgeSubject(notifySubject(keys)))
	}
	if err != nil {
		return fmt.Errorf("remove %s from the NATS bucket %s: %w", keys, notifyBucket, explain(err))
	}
	return nil
}

// Unsubscribe removes all trace of the webhooks other than those named, so that
// one that comes back is new. It returns their names.
func (b *Bus) Unsubscribe(ctx context.Context, except []string) (removed []string, err error) {
	err = b.eachKept(ctx, []string{placeKey + "*"}, func(key string, _ []byte) error {
		if name := strings.TrimPrefix(key, placeKey); !slices.ContainsFunc(except, func(kept string) bool { return token(kept) == name }) {
			removed = append(removed, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, name := range removed {
		if err := b.js.DeleteConsumer(ctx, liveStream, webhookConsumer(name)); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil, fmt.Errorf("remove the NATS consumer %s: %w", webhookConsumer(name), explain(err))
		}
		for _, keys := range []string{toldKey + name + ".*", placeKey + name} {
			if err := b.drop(ctx, keys); err != nil {
				return nil, err
			}
		}
	}
	return removed, nil
}
