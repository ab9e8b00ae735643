// Package embeddedtest starts real NATS and ClickHouse servers that last as
// long as a test. Each starts in a fraction of a second, and starts empty.
package embeddedtest

import (
	"log/slog"
	"os"
	"testing"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/embedded"
)

// DSNs name one database of one ClickHouse, by each of its protocols.
type DSNs struct {
	HTTP, Native string
}

// ClickHouse starts a ClickHouse. The package's TestMain must call embedded.Engine.
func ClickHouse(t testing.TB) DSNs {
	t.Helper()
	http, native, err := folder(t).UnguardedClickHouse(t.Context(), Library(t), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return DSNs{HTTP: http, Native: native}
}

// Library returns the path of the ClickHouse library: the one named by
// DRIFTWINDOW_CLICKHOUSE_LIBRARY, or else the one in the user's cache.
func Library(t testing.TB) string {
	t.Helper()
	if library := os.Getenv("DRIFTWINDOW_CLICKHOUSE_LIBRARY"); library != "" {
		return library
	}
	library, err := embedded.Locate(t.Context(), t.Output())
	if err != nil {
		t.Fatal(err)
	}
	return library
}

// NATS starts a NATS server that has no streams yet. Either of the returned
// DataDir and NATSURL is enough to reach it.
func NATS(t testing.TB) bus.Flags {
	t.Helper()
	flags, err := folder(t).NATS(t.Context(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	local, err := bus.ReadLocal(flags.DataDir)
	if err != nil {
		t.Fatal(err)
	}
	flags.NATSURL = "nats://" + local.Token + "@" + local.Address
	return flags
}

func folder(t testing.TB) *embedded.Folder {
	t.Helper()
	f, err := embedded.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}
