// Package journal puts the ledger's entries, and the reviews, in one order for all
// reporters. NATS accepts an append only from a writer that has seen the one before.
package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/bus"
)

// Format 1 is a zstd frame, cut into as many messages as it takes. The last one
// says where the entry began; the others, where the last whole entry ended.
const (
	ledgerStream  = "DRIFTWINDOW_LEDGER"
	ledgerSubject = "driftwindow-ledger"
	ledgerFormat  = "1"
	firstHeader   = "Driftwindow-First"
	afterHeader   = "Driftwindow-After"

	// trimEvery so many messages, all but the last entry is dropped.
	trimEvery = 32
	// partBytes lets a busy server return any one message well within a request's timeout.
	partBytes = 1 << 20
)

// ErrOvertaken means that another writer has appended since the last read.
var ErrOvertaken = errors.New("another reporter has appended to the ledger")

// A Ledger puts the ledger's entries in one order, however many write. It keeps
// only the last few, and is not safe for concurrent use.
type Ledger struct {
	bus    *bus.Bus
	stream jetstream.Stream
	// last is the stream's last message, and whole the end of its last entry.
	last, whole, trimmed uint64
}

// OpenLedger returns the end of the ledger, with its last entry if there is one.
// After any error in appending, open it anew.
func OpenLedger(ctx context.Context, b *bus.Bus) (j *Ledger, entry []byte, err error) {
	j = &Ledger{bus: b}
	err = b.WhileConnected(ctx, func(ctx context.Context) error {
		if err := j.open(ctx); err != nil {
			return err
		}
		entry, err = j.read(ctx)
		if errors.Is(err, jetstream.ErrMsgNotFound) { // A power cut has left a gap, so the end is lost.
			return nil
		}
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read the end of the ledger from the NATS stream %s: %w",
			ledgerStream, bus.Explain(err))
	}
	return j, entry, nil
}

func (j *Ledger) open(ctx context.Context) error {
	want := jetstream.StreamConfig{
		Name: ledgerStream, Subjects: []string{ledgerSubject}, Discard: jetstream.DiscardNew,
		Replicas: j.bus.Replicas(),
	}
	got, err := j.bus.EnsureStream(ctx, want)
	if err != nil {
		return err
	}
	if got.Retention != jetstream.LimitsPolicy || got.MaxAge != 0 || got.MaxMsgsPerSubject > 0 ||
		got.Storage != jetstream.FileStorage {
		return errors.New(
			"it could drop entries: give it file storage, limits retention, and no limit by age or subject")
	}
	j.stream, err = j.bus.JetStream().Stream(ctx, ledgerStream)
	return err
}

func (j *Ledger) read(ctx context.Context) ([]byte, error) {
	state := j.stream.CachedInfo().State
	j.last, j.trimmed = state.LastSeq, state.FirstSeq
	if state.Msgs == 0 {
		return nil, nil
	}
	end, err := j.stream.GetMsg(ctx, j.last)
	if err == nil && end.Header.Get(afterHeader) != "" { // its writer was cut off
		j.whole, err = strconv.ParseUint(end.Header.Get(afterHeader), 10, 64)
		if err == nil && j.whole == 0 {
			return nil, nil
		}
		end, err = j.stream.GetMsg(ctx, j.whole)
	}
	if err != nil {
		return nil, err
	}
	first, err := strconv.ParseUint(end.Header.Get(firstHeader), 10, 64)
	if got := end.Header.Get(bus.FormatHeader); got != ledgerFormat || err != nil {
		return nil, fmt.Errorf("its format is %.20q, but this reporter reads %q", got, ledgerFormat)
	}
	var frame []byte
	for sequence := first; sequence < end.Sequence; sequence++ {
		part, err := j.stream.GetMsg(ctx, sequence)
		if err != nil {
			return nil, err
		}
		frame = append(frame, part.Data...)
	}
	j.whole = end.Sequence
	// An entry may be larger than any message of evidence, so the codec's limit does not fit.
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(append(frame, end.Data...), nil)
}

// Append adds an entry after the last that this journal saw, all or nothing. After
// an error other than ErrOvertaken, the entry may be there or not.
func (j *Ledger) Append(ctx context.Context, entry []byte) error {
	parts := slices.Collect(
		slices.Chunk(j.bus.Compress(entry), min(max(j.bus.MaxPayload(), 1<<10), partBytes)))
	first := j.last + 1
	err := j.bus.WhileConnected(ctx, func(ctx context.Context) error {
		for i, part := range parts {
			header := nats.Header{bus.FormatHeader: {ledgerFormat}}
			if i < len(parts)-1 {
				header.Set(afterHeader, strconv.FormatUint(j.whole, 10))
			} else {
				header.Set(firstHeader, strconv.FormatUint(first, 10))
			}
			ack, err := j.bus.JetStream().PublishMsg(ctx, &nats.Msg{Subject: ledgerSubject, Header: header, Data: part},
				jetstream.WithExpectLastSequence(j.last))
			if err != nil {
				return err
			}
			j.last = ack.Sequence
		}
		return nil
	})
	if bus.LostRace(err) {
		return ErrOvertaken
	}
	if err != nil {
		return fmt.Errorf("append to the ledger in NATS: %w", bus.Explain(err))
	}
	// A trim that fails is made up for by the next.
	j.whole = j.last
	if first < j.trimmed+trimEvery {
		return nil
	}
	if err := j.stream.Purge(ctx, jetstream.WithPurgeSequence(first)); err == nil {
		j.trimmed = first
	}
	return nil
}

// Current fails with ErrOvertaken if the journal is no longer at the end.
func (j *Ledger) Current(ctx context.Context) error {
	info, err := j.stream.Info(ctx)
	if err != nil {
		return fmt.Errorf("read the NATS stream %s: %w", ledgerStream, bus.Explain(err))
	}
	if info.State.LastSeq != j.last {
		return ErrOvertaken
	}
	return nil
}
