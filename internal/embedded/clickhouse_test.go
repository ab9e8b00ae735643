package embedded_test

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/gofrs/flock"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/leaktest"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	if len(os.Args) == 4 && os.Args[1] == "--be-reporter" {
		fmt.Fprintln(os.Stderr, beReporter(os.Args[2], os.Args[3]))
		os.Exit(1)
	}
	leaktest.Main(m)
}

// beReporter runs both engines and prints the DSN, for a test to kill it.
func beReporter(dir, library string) error {
	f, err := embedded.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.NATS(context.Background(), quiet()); err != nil {
		return err
	}
	dsn, err := f.ClickHouse(context.Background(), library, quiet())
	if err != nil {
		return err
	}
	fmt.Println(dsn)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// startReporter returns the DSN, and a function that sends the reporter SIGKILL.
func startReporter(t *testing.T, dir string) (dsn string, kill func()) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "--be-reporter", dir, embeddedtest.Library(t))
	cmd.Stderr = t.Output()
	_, err := cmd.StdinPipe()
	expect.OK(t, err)
	stdout, err := cmd.StdoutPipe()
	expect.OK(t, err)
	expect.OK(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	expect.OK(t, err)
	return strings.TrimSpace(line), func() { expect.OK(t, cmd.Process.Kill()) }
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func open(t *testing.T, dir string) *embedded.Folder {
	t.Helper()
	f, err := embedded.Open(dir)
	expect.OK(t, err)
	t.Cleanup(func() { expect.OK(t, f.Close()) })
	return f
}

func start(t *testing.T, f *embedded.Folder) (dsn string) {
	t.Helper()
	dsn, err := f.ClickHouse(t.Context(), embeddedtest.Library(t), quiet())
	expect.OK(t, err)
	return dsn
}

func connect(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("clickhouse", dsn)
	expect.OK(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func execute(t *testing.T, db *sql.DB, statement string) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statement)
	expect.OK(t, err)
}

func count(t *testing.T, db *sql.DB, query string) (n int) {
	t.Helper()
	expect.OK(t, db.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func enginePID(t *testing.T, dir string) (pid int) {
	t.Helper()
	status, err := os.ReadFile(filepath.Join(dir, "clickhouse", "status"))
	expect.OK(t, err)
	_, err = fmt.Sscanf(string(status), "PID: %d", &pid)
	expect.OK(t, err)
	return pid
}

func TestRowsSurviveKillAndRestartAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data's <földer>")
	for round := range 3 {
		dsn, kill := startReporter(t, dir)
		db := connect(t, dsn)
		execute(t, db, "CREATE TABLE IF NOT EXISTS rows (n UInt8) ENGINE MergeTree ORDER BY n")
		if got := count(t, db, "SELECT count() FROM rows"); got != 5*round {
			t.Fatalf("after %d kills there are %d rows, want %d", round, got, 5*round)
		}
		for range 5 {
			execute(t, db, "INSERT INTO rows SETTINGS async_insert = 0 SELECT 1")
		}
		kill()
	}
}

func TestEngineEndsWithItsKilledParent(t *testing.T) {
	dir := t.TempDir()
	_, kill := startReporter(t, dir)
	status := flock.New(filepath.Join(dir, "clickhouse", "status"))
	defer status.Close()
	if free, err := status.TryLock(); free || err != nil {
		t.Fatalf("a running engine should hold its status file: free %t, error %v", free, err)
	}
	kill()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := status.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		t.Fatalf("the engine outlived its parent: %v", err)
	}
}

func TestEngineDeathIsReported(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir)
	start(t, f)
	expect.OK(t, syscall.Kill(enginePID(t, dir), syscall.SIGKILL))
	if err := <-f.Done(); !strings.Contains(err.Error(), "ClickHouse has stopped") {
		t.Errorf("Done gave %q", err)
	}
}

func TestCloseStopsTheEngineQuietly(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir)
	db := connect(t, start(t, f))
	pid := enginePID(t, dir)
	expect.OK(t, syscall.Kill(pid, syscall.SIGTERM))
	if got := count(t, db, "SELECT 7"); got != 7 {
		t.Fatalf("after SIGTERM the engine answers %d", got)
	}
	expect.OK(t, f.Close())
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the engine is still there: %v", err)
	}
	select {
	case err := <-f.Done():
		t.Errorf("Close counted as a death: %v", err)
	default:
	}
}

func TestSecretGuardsTheEngineAndStaysHidden(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir)
	var logged strings.Builder
	log := slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	dsn, err := f.ClickHouse(t.Context(), embeddedtest.Library(t), log)
	expect.OK(t, err)
	u, err := url.Parse(dsn)
	expect.OK(t, err)
	secret := u.Query().Get("http_path")[1:]

	for path, want := range map[string]int{
		secret: http.StatusOK, "": http.StatusNotFound, "ping": http.StatusNotFound, "play": http.StatusNotFound,
		secret[1:]: http.StatusNotFound,
	} {
		response, err := http.Get("http://" + u.Host + "/" + path + "?query=SELECT+1")
		expect.OK(t, err)
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("/%s answers %d, want %d", path, response.StatusCode, want)
		}
	}
	db := connect(t, dsn)
	if err := db.QueryRowContext(t.Context(), "SELECT getServerPort('tcp_port')").Scan(new(int)); err == nil {
		t.Error("the native protocol is served")
	}
	// Only Linux has this file; elsewhere the text is empty.
	argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", enginePID(t, dir)))

	expect.OK(t, syscall.Kill(enginePID(t, dir), syscall.SIGKILL))
	death := (<-f.Done()).Error()
	for place, text := range map[string]string{"arguments": string(argv), "log": logged.String(), "error": death} {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in the %s: %s", place, text)
		}
	}
}

func TestEngineBehavesAsAServer(t *testing.T) {
	dsns := embeddedtest.ClickHouse(t)
	overHTTP, native := connect(t, dsns.HTTP), connect(t, dsns.Native)
	execute(t, overHTTP, "CREATE TABLE rows (n UInt64) ENGINE MergeTree ORDER BY n")
	for n := range 40 {
		execute(t, native, fmt.Sprint("INSERT INTO rows SETTINGS async_insert = 0 SELECT ", n))
	}
	for count(t, native, "SELECT count() FROM system.parts WHERE active") > 20 {
		time.Sleep(20 * time.Millisecond) // for merges
	}
	execute(t, native, "ALTER TABLE rows DELETE WHERE n < 10 SETTINGS mutations_sync = 1")
	if got := count(t, overHTTP, "SELECT count() FROM rows"); got != 30 {
		t.Errorf("%d rows are left, want 30", got)
	}
	if got := count(t, native, "SELECT count() FROM system.merge_tree_settings WHERE name LIKE '%fsync%' AND changed "+
		"AND value = '1'"); got != 3 {
		t.Errorf("%d fsync settings are on, want those for inserts, folders and merges", got)
	}
}

func TestUnusableLibrary(t *testing.T) {
	text := filepath.Join(t.TempDir(), "notes.txt")
	expect.OK(t, os.WriteFile(text, []byte("not a library"), 0o600))
	for name, library := range map[string]string{
		"missing": filepath.Join(t.TempDir(), "none.so"), "not a library": text,
	} {
		t.Run(name, func(t *testing.T) {
			_, err := open(t, t.TempDir()).ClickHouse(t.Context(), library, quiet())
			if err == nil || !strings.Contains(err.Error(), "--clickhouse-library") ||
				!strings.Contains(err.Error(), library) || strings.Contains(err.Error(), "\n") {
				t.Errorf("want one line that names the file and the flag, got %v", err)
			}
		})
	}
}
