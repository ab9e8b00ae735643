package lease

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/bus"
)

const (
	leaseStream = "DRIFTWINDOW_LEASES"
	leasePrefix = "driftwindow-lease."
	// leaseTimeout is how long an answer is awaited. A cluster that is electing gives none.
	leaseTimeout = 2 * time.Second
)

var errLeaseChanged = errors.New("another claim came first")

// A leaseRecord is the state of a lease. It is free if it has no Holder.
type leaseRecord struct {
	Holder  string  `json:"holder"`
	Seconds float64 `json:"seconds"`
	// Database is the holder's, as in Lease.
	Database string `json:"database,omitempty"`
	// Offered means that the holder cannot work, and hands over to whoever asks.
	Offered bool `json:"offered,omitzero"`
	// Next is a replica that has asked the holder for the lease.
	Next     string `json:"next,omitempty"`
	sequence uint64
}

func (c leaseRecord) length() time.Duration { return time.Duration(c.Seconds * float64(time.Second)) }

// A leaseSubject is the subject that holds a lease's last record. It is in a plain stream,
// since a key-value bucket may be read from a node that is behind.
type leaseSubject struct {
	bus     *bus.Bus
	subject string
	stream  jetstream.Stream
}

func (s *leaseSubject) last(ctx context.Context) (c leaseRecord, err error) {
	err = s.within(ctx, func(ctx context.Context) (err error) {
		if s.stream == nil {
			s.stream, err = openStream(ctx, s.bus)
			if err != nil {
				return err
			}
		}
		switch msg, err := s.stream.GetLastMsgForSubject(ctx, s.subject); {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return nil
		case err != nil:
			s.stream = nil // NATS may have lost it
			return err
		default:
			// What no reporter wrote holds no lease.
			_ = json.Unmarshal(msg.Data, &c)
			c.sequence = msg.Sequence
			return nil
		}
	})
	return c, err
}

// replace writes a record if the one that it was made from is still the last.
func (s *leaseSubject) replace(ctx context.Context, c leaseRecord) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return s.within(ctx, func(ctx context.Context) error {
		_, err := s.bus.JetStream().Publish(ctx, s.subject, text,
			jetstream.WithExpectLastSequencePerSubject(c.sequence))
		if bus.LostRace(err) {
			return errLeaseChanged
		}
		return err
	})
}

func (s *leaseSubject) within(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	return s.bus.WhileConnected(ctx, call)
}

func openStream(ctx context.Context, b *bus.Bus) (jetstream.Stream, error) {
	_, err := b.EnsureStream(ctx, jetstream.StreamConfig{
		Name: leaseStream, Subjects: []string{leasePrefix + "*"}, MaxMsgsPerSubject: 1, MaxBytes: 1 << 20,
		Replicas: b.Replicas(),
	})
	if err != nil {
		return nil, err
	}
	return b.JetStream().Stream(ctx, leaseStream)
}

// FreeAll is for whoever has just started the one NATS server, and so knows
// that the holders are gone.
func FreeAll(ctx context.Context, b *bus.Bus) error {
	stream, err := openStream(ctx, b)
	if err != nil {
		return err
	}
	return stream.Purge(ctx)
}
