package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// fetchMessages are taken from NATS at a time.
	fetchMessages = 256
	// idleCheck is how soon a delivery that was lost in transit is noticed.
	idleCheck = 2 * time.Second
	// gatherPause is longer than an import takes to make its next message.
	gatherPause = 300 * time.Millisecond
)

var errDeliveryLost = errors.New("a delivery or its acknowledgement was lost in transit")

// A reader takes messages from a consumer, and fails rather than skip one. It
// asks for none while earlier ones are being handled, so a slow handler cannot
// cause a redelivery.
type reader struct {
	consumer jetstream.Consumer
	received uint64 // the consumer sequence of the last message
	waiting  uint64 // how many were behind it
}

// next waits a while for a message, and returns it with those behind it.
func (r *reader) next(ctx context.Context) ([]jetstream.Msg, error) {
	wait, cancel := context.WithTimeout(ctx, idleCheck)
	defer cancel()
	first, err := r.collect(r.consumer.Fetch(1, jetstream.FetchContext(wait)))
	switch {
	case err != nil && wait.Err() == nil:
		return nil, err
	case len(first) == 0:
		info, err := r.consumer.Info(ctx)
		// Of several acknowledgements only the last is confirmed, and an election can lose the others.
		if err == nil && (info.Delivered.Consumer != r.received || info.NumAckPending > 0) {
			err = errDeliveryLost
		}
		return nil, err
	case r.waiting == 0:
		return first, nil
	}
	rest, err := r.collect(r.consumer.FetchNoWait(int(min(r.waiting, fetchMessages-1))))
	return append(first, rest...), err
}

// soon returns the messages that are waiting or, failing that, come within a short pause.
func (r *reader) soon() ([]jetstream.Msg, error) {
	if waiting, err := r.collect(r.consumer.FetchNoWait(fetchMessages)); len(waiting) > 0 || err != nil {
		return waiting, err
	}
	time.Sleep(gatherPause)
	return r.collect(r.consumer.FetchNoWait(fetchMessages))
}

func (r *reader) collect(fetched jetstream.MessageBatch, err error) ([]jetstream.Msg, error) {
	if err != nil {
		return nil, err
	}
	var messages []jetstream.Msg
	for msg := range fetched.Messages() {
		meta, err := msg.Metadata()
		if err != nil {
			return nil, err
		}
		if meta.Sequence.Consumer != r.received+1 {
			return nil, errDeliveryLost
		}
		r.received, r.waiting = meta.Sequence.Consumer, meta.NumPending
		messages = append(messages, msg)
	}
	return messages, fetched.Error()
}
