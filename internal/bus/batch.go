package bus

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// batchBytes is about the most JSON that is handed on at once.
	batchBytes = 16 << 20
	// gatherMessages and one more fetch are within the 1,000 that NATS leaves unacknowledged.
	gatherMessages = 700
	// GatherTime is how long imported evidence may wait for more. Much of a
	// batch's cost is the same whatever its size.
	GatherTime = 1500 * time.Millisecond
)

// A pendingBatch is a batch in the making.
type pendingBatch struct {
	taken, left []jetstream.Msg
	batch       []Message
	bytes       int
	senders     senderSpans
	// deadline is until when it may wait for more messages, and zero once it must not.
	deadline time.Time
}

// gather makes a batch of the first of some messages, and of any that follow in time.
func (b *Bus) gather(ctx context.Context, r *reader, messages []jetstream.Msg) (*pendingBatch, error) {
	g := &pendingBatch{left: messages, deadline: time.Now().Add(GatherTime)}
	for len(g.left) > 0 && !g.full() {
		msg := g.left[0]
		opened, size, err := b.open(msg)
		if err != nil {
			if err := b.setAside(ctx, msg, err); err != nil {
				return nil, err
			}
		}
		g.take(opened, size)
		if len(g.left) == 0 && g.canWait() {
			g.left, err = r.soon()
			if err != nil {
				return nil, err
			}
		}
	}
	return g, nil
}

// open returns what a message holds, and the size of its JSON. If only some of it is
// refused, the rest is returned with the error.
func (b *Bus) open(msg jetstream.Msg) (opened Message, size int, err error) {
	opened.Envelope, err = envelopeOf(msg.Headers())
	if err != nil {
		return Message{}, 0, err
	}
	opened.Evidence, size, err = b.codec.decode(msg.Subject(), msg.Headers(), msg.Data())
	if err == nil {
		opened.Evidence, err = withoutFuture(opened.Evidence, time.Now())
	}
	return opened, size, err
}

// take moves the next message into the batch. One that was set aside may have no evidence.
func (g *pendingBatch) take(opened Message, size int) {
	evidence := opened.Evidence
	g.senders.add(extract(g.left[0]), evidence)
	g.taken, g.left = append(g.taken, g.left[0]), g.left[1:]
	if len(evidence) > 0 {
		g.batch, g.bytes = append(g.batch, opened), g.bytes+size
	}
	if slices.ContainsFunc(evidence, func(e drift.Evidence) bool { return !e.Origin.Historical() || e.EndsImport() }) {
		g.deadline = time.Time{}
	}
}

func (g *pendingBatch) full() bool { return g.bytes >= batchBytes }

func (g *pendingBatch) canWait() bool {
	return !g.full() && len(g.taken) < gatherMessages && time.Now().Before(g.deadline)
}
