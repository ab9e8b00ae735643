package bustest

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// An Unsynced is a NATS server that acknowledges before it syncs, as one does by
// default, and whose power a test can cut.
type Unsynced struct {
	// URL stays the same when the server starts again.
	URL string

	t      testing.TB
	dir    string
	port   int
	server *server.Server
	// synced is the size that each file of messages had at the last Sync.
	synced map[string]int64
}

// StartUnsynced returns a running server.
func StartUnsynced(t testing.TB) *Unsynced {
	t.Helper()
	u := &Unsynced{t: t, dir: t.TempDir(), port: server.RANDOM_PORT}
	u.start()
	u.URL, u.port = u.server.ClientURL(), u.server.Addr().(*net.TCPAddr).Port
	t.Cleanup(u.stop)
	return u
}

func (u *Unsynced) start() {
	u.t.Helper()
	u.server = expect.Must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: u.port, MaxPayload: 8 << 20, NoSigs: true,
		JetStream: true, StoreDir: u.dir, JetStreamMaxStore: 1 << 40,
	}))
	u.server.Start()
	if !u.server.ReadyForConnections(time.Minute) {
		u.t.Fatal("NATS did not start")
	}
}

func (u *Unsynced) stop() {
	u.server.Shutdown()
	u.server.WaitForShutdown()
}

func (u *Unsynced) files(stream, pattern string) []string {
	return expect.Must(filepath.Glob(filepath.Join(u.dir, "jetstream", "*", "streams", stream, "msgs", pattern)))
}

// Sync makes all that has been acknowledged outlast a PowerCut.
func (u *Unsynced) Sync() {
	u.t.Helper()
	u.synced = map[string]int64{}
	for _, file := range u.files("*", "*.blk") {
		if info, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
			expect.OK(u.t, err)
			u.synced[file] = info.Size()
		}
	}
}

// PowerCut restarts the server without what the streams that match a pattern have
// taken since the last Sync. Their indexes, which may have reached the disk, are kept if asked.
func (u *Unsynced) PowerCut(streams string, keepIndex bool) {
	u.t.Helper()
	u.stop()
	for _, file := range u.files(streams, "*.blk") {
		size := expect.Must(os.Stat(file)).Size()
		expect.OK(u.t, os.Truncate(file, min(size, u.synced[file])))
	}
	if !keepIndex {
		for _, file := range u.files(streams, "index.db") {
			expect.OK(u.t, os.Remove(file))
		}
	}
	u.start()
}
