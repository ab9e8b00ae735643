package embedded_test

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func startNATS(t *testing.T, dir string) (*embedded.Folder, bus.Local) {
	t.Helper()
	f := open(t, dir)
	_, err := f.NATS(t.Context(), quiet())
	expect.OK(t, err)
	local, err := bus.ReadLocal(dir)
	expect.OK(t, err)
	return f, local
}

func TestOneReporterAtATime(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	if _, err := embedded.Open(dir); err == nil ||
		!strings.Contains(err.Error(), "another reporter is using the data folder "+dir) {
		t.Errorf("a second Open gave %v", err)
	}
	expect.OK(t, first.Close())
	open(t, dir)
}

func TestUnusableFolder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	expect.OK(t, os.WriteFile(file, nil, 0o600))
	for _, dir := range []string{"", file, filepath.Join(file, "below")} {
		if _, err := embedded.Open(dir); err == nil || !strings.Contains(err.Error(), "--data-dir") {
			t.Errorf("Open(%q) should name the flag, but gave %v", dir, err)
		}
	}
}

func TestFolderIsPrivate(t *testing.T) {
	for name, tc := range map[string]struct{ before, after fs.FileMode }{
		"an ordinary folder is closed":   {0o755, 0o700},
		"a shared folder keeps its mode": {0o777 | fs.ModeSticky, 0o777},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			expect.OK(t, os.Chmod(dir, tc.before))
			f, _ := startNATS(t, dir)
			start(t, f)
			for path, want := range map[string]fs.FileMode{
				".": tc.after, "nats": 0o700, "nats.json": 0o600, "clickhouse": 0o700,
				"clickhouse/driftwindow.xml": 0o600,
			} {
				info, err := os.Stat(filepath.Join(dir, path))
				expect.OK(t, err)
				if got := info.Mode().Perm(); got != want {
					t.Errorf("%s has the mode %o, want %o", path, got, want)
				}
			}
		})
	}
}

func TestNATSNeedsItsToken(t *testing.T) {
	_, local := startNATS(t, t.TempDir())
	if !strings.HasPrefix(local.Address, "127.0.0.1:") {
		t.Errorf("NATS listens on %s", local.Address)
	}
	if conn, err := nats.Connect(local.Address); err == nil {
		conn.Close()
		t.Error("NATS took a client without a token")
	}
}

func TestNATSKeepsItsTokenAndMovesOnlyIfItMust(t *testing.T) {
	dir := t.TempDir()
	f, first := startNATS(t, dir)
	expect.OK(t, f.Close())

	f, second := startNATS(t, dir)
	if second != first {
		t.Errorf("a restart changed %v into %v", first, second)
	}
	expect.OK(t, f.Close())

	squatter, err := net.Listen("tcp", first.Address)
	expect.OK(t, err)
	defer squatter.Close()
	if _, third := startNATS(t, dir); third.Token != first.Token || third.Address == first.Address {
		t.Errorf("with its port taken, %v became %v", first, third)
	}
}

func TestAcknowledgedMessagesSurviveKill(t *testing.T) {
	dir := t.TempDir()
	_, kill := startReporter(t, dir)
	b, err := bus.Connect(t.Context(), bus.Flags{DataDir: dir}, quiet())
	expect.OK(t, err)
	defer b.Close()
	expect.OK(t, b.Prepare(t.Context()))
	publish := func(id string) {
		expect.OK(t, b.Sink("prod")(t.Context(),
			[]drift.Evidence{drift.Call{EventID: id}.Evidence(time.Now(), drift.ChannelLookup)}))
	}
	publish("before")
	kill()
	startReporter(t, dir)
	publish("after")
	status, err := b.Status(t.Context())
	expect.OK(t, err)
	if status.Backlog != 2 {
		t.Errorf("the stream holds %d messages, want 2", status.Backlog)
	}
}
