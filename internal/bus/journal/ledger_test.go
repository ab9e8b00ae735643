package journal_test

import (
	"bytes"
	"errors"
	"log/slog"
	"math/rand/v2"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
)

func TestAJournalHasOneEnd(t *testing.T) {
	t.Parallel()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	flags := embeddedtest.NATS(t)
	b, err := bus.Connect(t.Context(), flags, slog.New(slog.DiscardHandler))
	ok(err)
	defer b.Close()
	conn, err := nats.Connect(flags.NATSURL)
	ok(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	ok(err)
	endsIn := func(want []byte) *journal.Ledger {
		t.Helper()
		j, got, err := journal.OpenLedger(t.Context(), b)
		ok(err)
		if !bytes.Equal(got, want) {
			t.Fatalf("the last entry has %d bytes (%.20q), want %d (%.20q)", len(got), got, len(want), want)
		}
		return j
	}

	first, second := endsIn(nil), endsIn(nil)
	ok(first.Append(t.Context(), []byte("first")))
	for _, err := range []error{second.Current(t.Context()), second.Append(t.Context(), []byte("a fork"))} {
		if !errors.Is(err, journal.ErrOvertaken) {
			t.Fatalf("a writer that is behind got %v", err)
		}
	}
	large := make([]byte, conn.MaxPayload()*3/2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	ok(endsIn([]byte("first")).Append(t.Context(), large))

	// A writer dies between two messages of an entry.
	stream, err := js.Stream(t.Context(), "DRIFTWINDOW_LEDGER")
	ok(err)
	config := stream.CachedInfo().Config
	config.MaxMsgs = int64(stream.CachedInfo().State.Msgs) + 1
	_, err = js.UpdateStream(t.Context(), config)
	ok(err)
	if endsIn(large).Append(t.Context(), append([]byte("cut off"), large...)) == nil {
		t.Fatal("a full stream took an entry")
	}
	config.MaxMsgs = -1
	_, err = js.UpdateStream(t.Context(), config)
	ok(err)

	j := endsIn(large)
	for i := range byte(70) {
		ok(j.Append(t.Context(), []byte{i}))
	}
	endsIn([]byte{69})
	info, err := stream.Info(t.Context())
	ok(err)
	if info.State.Msgs > 33 {
		t.Errorf("the stream keeps %d messages", info.State.Msgs)
	}
}
