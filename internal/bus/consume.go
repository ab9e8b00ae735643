package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const consumerPrefix = "reporter-"

// A Message is evidence as one collector sent it. Its Envelope may be zero.
type Message struct {
	Envelope
	Evidence []drift.Evidence
}

// A Receiver is what the reporter does with the stream of evidence.
type Receiver struct {
	// Begin, if set, is called before the first batch, and again after NATS was away.
	Begin func(context.Context) error
	Take  func(context.Context, []Message) error
}

func evidenceIn(messages []Message) []drift.Evidence {
	var batch []drift.Evidence
	for _, m := range messages {
		batch = append(batch, m.Evidence...)
	}
	return batch
}

// Receive hands messages on in the order of publication, until ctx ends.
// A batch is all that is waiting, within limits, and during an import also what
// follows closely. It is acknowledged once Take returns nil, and offered again
// otherwise. One process may consume at a time.
func (b *Bus) Receive(ctx context.Context, to Receiver) error {
	err := b.retry(ctx, "read evidence from NATS", func() error {
		return Explain(b.WhileConnected(ctx, func(connected context.Context) error {
			// A batch in hand is worth storing even if NATS has gone.
			return b.consume(connected,
				Receiver{Begin: to.Begin, Take: func(traced context.Context, batch []Message) error {
					return to.Take(trace.ContextWithSpan(ctx, trace.SpanFromContext(traced)), batch)
				}})
		}))
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// consume reads from the oldest unacknowledged message until something fails.
func (b *Bus) consume(ctx context.Context, to Receiver) error {
	// A NATS that has lost its disk comes back without the streams.
	if err := b.Prepare(ctx); err != nil {
		return err
	}
	if to.Begin != nil {
		if err := to.Begin(ctx); err != nil {
			return err
		}
	}
	consumer, err := b.replaceConsumer(ctx)
	if err != nil {
		return err
	}
	r := reader{consumer: consumer}
	for {
		messages, err := r.next(ctx)
		for err == nil && len(messages) > 0 {
			messages, err = b.deliver(ctx, &r, messages, to)
		}
		if err != nil {
			return err
		}
	}
}

// replaceConsumer starts over. A consumer would hold back its unacknowledged messages
// until they time out, and deliver later ones first. A work queue holds just the
// unacknowledged, so a new consumer gets them at once and in order. Its name is new
// too: a leader that resumes after a pause must not share one with its successor.
func (b *Bus) replaceConsumer(ctx context.Context) (jetstream.Consumer, error) {
	stream, err := b.js.Stream(ctx, evidenceStream)
	if err != nil {
		return nil, err
	}
	lister := stream.ConsumerNames(ctx)
	var names []string
	for name := range lister.Name() {
		names = append(names, name)
	}
	if err := lister.Err(); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !strings.HasPrefix(name, consumerPrefix) {
			continue
		}
		if err := stream.DeleteConsumer(ctx, name); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil, err
		}
	}
	return stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: consumerPrefix + rand.Text(), AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Hour,
	})
}

// deliver hands on and acknowledges one batch, and returns the messages left.
func (b *Bus) deliver(ctx context.Context, r *reader, messages []jetstream.Msg, to Receiver) ([]jetstream.Msg, error) {
	g, err := b.gather(ctx, r, messages)
	if err != nil {
		return nil, err
	}
	if len(g.batch) > 0 {
		err := b.traced(trace.ContextWithRemoteSpanContext(ctx, g.senders.parent), "process", evidenceIn(g.batch),
			func(ctx context.Context) error {
				return b.retry(ctx, "store evidence", func() error { return to.Take(ctx, g.batch) })
			}, trace.WithSpanKind(trace.SpanKindConsumer), trace.WithLinks(g.senders.links()...))
		if err != nil {
			return nil, err
		}
	}
	last := len(g.taken) - 1
	for _, msg := range g.taken[:last] {
		if err := msg.Ack(); err != nil {
			return nil, err
		}
	}
	// What is stored is acknowledged even while shutting down. NATS takes the
	// acknowledgements in order, so only its answer to the last is awaited.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return g.left, b.WhileConnected(ctx, g.taken[last].DoubleAck)
}

// setAside keeps an unusable message, with the reason, out of the others' way.
func (b *Bus) setAside(ctx context.Context, msg jetstream.Msg, cause error) error {
	meta, err := msg.Metadata()
	if err != nil {
		return err
	}
	reason := fmt.Sprintf("%+.200q", cause.Error())
	ack, err := b.js.PublishMsg(ctx, &nats.Msg{
		Subject: asideSubject,
		Header: nats.Header{
			jetstream.MsgIDHeader: {fmt.Sprintf("%d-%d", meta.Sequence.Stream, meta.Timestamp.UnixNano())},
			FormatHeader:          {fmt.Sprintf("%.20s", msg.Headers().Get(FormatHeader))},
			"Driftwindow-Subject": {fmt.Sprintf("%.1100s", msg.Subject())},
			"Driftwindow-Reason":  {reason},
		},
		// Only a message that no collector made can be too large to keep whole.
		Data: msg.Data()[:min(len(msg.Data()), b.MaxPayload())],
	})
	if err != nil {
		return fmt.Errorf("set a message aside: %w", err)
	}
	b.log.Error("set an unusable message aside",
		"subject", msg.Subject(), "stream", asideStream, "sequence", ack.Sequence, "error", cause)
	return nil
}
