package bus

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const envelopeHeader = "Driftwindow-Run"

// SourceImport is the Source of an import's messages, which may be of either log.
const SourceImport drift.Source = "import"

// Positions hold a message's sequence number for each of some runs, by the run's ID.
type Positions map[string]uint64

// An Envelope says where a message belongs among those of its collector, so that
// the reporter can tell if one before it is missing.
type Envelope struct {
	Source   drift.Source `json:"source"`
	Run      string       `json:"run"`
	Sequence uint64       `json:"sequence"`
	// Follows are the messages that this one builds on: the last of its run that NATS
	// acknowledged, and those behind the checkpoints that the run has loaded since.
	Follows Positions `json:"follows,omitempty"`
	// Binding names the cluster that Kubernetes evidence is from.
	Binding drift.Binding `json:"binding,omitzero"`
}

func envelopeOf(header nats.Header) (envelope Envelope, err error) {
	if text := header.Get(envelopeHeader); text != "" {
		err = json.Unmarshal([]byte(text), &envelope)
	}
	if err != nil {
		return Envelope{}, fmt.Errorf("the header %s: %w", envelopeHeader, err)
	}
	return envelope, nil
}

// A Run is one unbroken reading of a source by a collector. Its messages are
// numbered, and the coverage that it reports counts only while the store holds
// them all. After a Loss the collector begins another.
type Run struct {
	// Checkpoints record the run's position with each value.
	Checkpoints *Checkpoints

	bus       *Bus
	collector string
	// loss is what this run has to make up for, if anything.
	loss *Loss

	// sending is held while a message awaits its acknowledgement.
	sending sync.Mutex
	mu      sync.Mutex
	last    Envelope
	follows Positions
}

// BeginRun begins a run on the collector's checkpoints. The loss is the one that
// ended the run before, or nil.
func (c *Checkpoints) BeginRun(
	ctx context.Context, source drift.Source, cluster drift.Binding, loss *Loss,
) (*Run, error) {
	r := &Run{
		bus: c.bus, collector: c.collector, loss: loss,
		last: Envelope{Source: source, Run: rand.Text(), Binding: cluster}, follows: Positions{},
	}
	r.Checkpoints = &Checkpoints{bus: c.bus, bucket: c.bucket, collector: c.collector, run: r}
	if loss != nil {
		return r, nil
	}
	var err error
	r.loss, err = r.takeLoss(ctx)
	return r, err
}

// ImportSink is like Sink for one import, whose coverage counts only if none of its messages is lost.
func (b *Bus) ImportSink(collector string) drift.Sink {
	run := &Run{
		bus: b, collector: collector, last: Envelope{Source: SourceImport, Run: rand.Text()}, follows: Positions{},
	}
	return run.Sink()
}

// Sink is like Bus.Sink, with numbered messages.
func (r *Run) Sink() drift.Sink { return r.bus.sink(r.collector, r.send) }

// send publishes one message at a time, so that NATS holds them in the order of their numbers.
func (r *Run) send(ctx context.Context, msg *nats.Msg) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	envelope := r.next()
	text, err := json.Marshal(envelope)
	if err != nil {
		return fmt.Errorf("publish evidence: %w", err)
	}
	msg.Header.Set(envelopeHeader, string(text))
	if err := r.bus.send(ctx, msg); err != nil {
		return err
	}
	r.acknowledged(envelope)
	return nil
}

// next never reuses a number, since a message that failed may still have arrived.
func (r *Run) next() Envelope {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last.Sequence++
	envelope := r.last
	envelope.Follows = maps.Clone(r.follows)
	return envelope
}

// acknowledged lets a message stand for all that it follows.
func (r *Run) acknowledged(sent Envelope) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.follows, func(run string, sequence uint64) bool { return sequence <= sent.Follows[run] })
	r.follows[sent.Run] = sent.Sequence
}

// positions returns all that the run builds on.
func (r *Run) positions() Positions {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.follows)
}

// buildOn takes in the positions of a checkpoint. After a loss they no longer
// matter, since the checkpoint is then corrected by what the store holds.
func (r *Run) buildOn(saved Positions) {
	if r.loss != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for run, sequence := range saved {
		r.follows[run] = max(r.follows[run], sequence)
	}
}
