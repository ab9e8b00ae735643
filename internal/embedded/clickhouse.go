package embedded

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/driftwindow/driftwindow/internal/drift"
)

//go:embed clickhouse.xml
var clickHouseConfig string

const database = "driftwindow"

// ClickHouse starts ClickHouse from a chDB library in a child process, which
// ends when this one does. The DSN holds a secret, which the driver quotes in a
// *url.Error. The program must call Engine first thing in main.
func (f *Folder) ClickHouse(ctx context.Context, library string, log *slog.Logger) (dsn string, err error) {
	dsn, _, err = f.clickHouse(ctx, library, "HTTP", log)
	return dsn, err
}

// UnguardedClickHouse also serves the native protocol, which no secret can
// guard and where a failed login aborts the engine. It is for tests.
func (f *Folder) UnguardedClickHouse(
	ctx context.Context, library string, log *slog.Logger,
) (httpDSN, nativeDSN string, err error) {
	return f.clickHouse(ctx, library, "HTTP,TCP", log)
}

func (f *Folder) clickHouse(
	ctx context.Context, library, protocols string, log *slog.Logger,
) (httpDSN, nativeDSN string, err error) {
	library, err = filepath.Abs(library)
	if err == nil {
		_, err = os.Stat(library)
	}
	if err != nil {
		return "", "", fmt.Errorf("--clickhouse-library must name chDB's libchdb.so: %w", err)
	}
	s := &clickHouseServer{folder: f, library: library, protocols: protocols, secret: rand.Text(), log: log}
	first, err := s.start(ctx)
	if err != nil {
		return "", "", err
	}
	httpDSN = fmt.Sprintf("http://127.0.0.1:%d/%s?http_path=/%s", s.httpPort, database, s.secret)
	nativeDSN = fmt.Sprintf("clickhouse://127.0.0.1:%d/%s", s.nativePort, database)
	supervisor{folder: f, start: s.start, whileStopped: s.holdPort, log: log.With("engine", "clickhouse")}.adopt(first)
	return httpDSN, nativeDSN, nil
}

// A clickHouseServer keeps its secret and ports, and so its DSN, when it is started again.
type clickHouseServer struct {
	folder                     *Folder
	library, protocols, secret string
	// The ports are zero until the system has chosen them.
	httpPort, nativePort int
	log                  *slog.Logger
}

func (s *clickHouseServer) start(ctx context.Context) (instance, error) {
	config := strings.NewReplacer(
		"SECRET", s.secret, "HTTP_PORT", strconv.Itoa(s.httpPort), "TCP_PORT", strconv.Itoa(s.nativePort),
	).Replace(clickHouseConfig)
	dir, err := s.folder.prepareClickHouse(ctx, config)
	if err != nil {
		return instance{}, fmt.Errorf("start the embedded ClickHouse: %w", err)
	}
	c, err := startChild(dir, s.secret, s.library, s.protocols)
	if err != nil {
		return instance{}, fmt.Errorf("start the embedded ClickHouse: %w", err)
	}
	defer c.ports.Close()

	keep := context.AfterFunc(ctx, c.stop)
	_, err = fmt.Fscanln(c.ports, &s.httpPort, &s.nativePort)
	if !keep() || err != nil {
		c.stop()
		if ctx.Err() != nil {
			return instance{}, ctx.Err()
		}
		return instance{}, fmt.Errorf(
			"the embedded ClickHouse did not start: %w; check --clickhouse-library, or pass --clickhouse-dsn", c.wait())
	}
	s.log.Debug("started the embedded ClickHouse", "pid", c.cmd.Process.Pid, "port", s.httpPort)
	watch := &writeWatch{
		child: c, url: fmt.Sprintf("http://127.0.0.1:%d/%s", s.httpPort, s.secret),
		client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}, Timeout: time.Minute},
	}
	s.folder.writes.Store(watch)
	return instance{stop: c.stop, wait: watch.wait}, nil
}

// holdPort hangs up on clients while the engine is stopped. Another program that
// took the port would be sent the secret.
func (s *clickHouseServer) holdPort() (release func()) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", s.httpPort))
	if err != nil {
		return func() {} // the next start says so
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return func() { listener.Close() }
}

// prepareClickHouse returns the engine's folder, free and configured.
func (f *Folder) prepareClickHouse(ctx context.Context, config string) (string, error) {
	if f.full() { // A migration would write a table's definition as an empty file.
		return "", errDiskFull
	}
	dir, err := f.private("clickhouse")
	if err != nil {
		return "", err
	}
	// The engine of a reporter that was just killed may still hold its own lock.
	status := filepath.Join(dir, "status")
	lock, err := acquire(ctx, status, 30*time.Second)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", fmt.Errorf("another ClickHouse is using the folder: stop the process named in %s", status)
	}
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := removeEmptyMutations(dir); err != nil {
		return "", err
	}
	return dir, renameio.WriteFile(filepath.Join(dir, configFile), []byte(config), 0o600,
		renameio.WithStaticPermissions(0o600))
}

// A child is this program, started again as the engine.
type child struct {
	cmd        *exec.Cmd
	parentPipe io.Closer // the child exits when this closes, as it does when we die
	ports      *os.File  // the child writes its ports here once it listens
	exited     chan struct{}
	reason     error
}

func startChild(dir, secret string, args ...string) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	childLifeline, parentPipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childLifeline.Close()
	ports, childPorts, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, parentPipe.Close())
	}
	defer childPorts.Close()

	var stderr tailBuffer
	cmd := exec.Command(self, append([]string{engineFlag}, args...)...)
	cmd.Dir = dir
	// The engine has no use for the reporter's credentials.
	cmd.Env = []string{"TZ=UTC", "HOME=" + dir, "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	cmd.Stderr = &stderr
	cmd.ExtraFiles = []*os.File{childLifeline, childPorts}
	// A group of its own spares it the terminal's interrupt, so the reporter can finish.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, parentPipe.Close(), ports.Close())
	}
	c := &child{cmd: cmd, parentPipe: parentPipe, ports: ports, exited: make(chan struct{})}
	go func() {
		defer close(c.exited)
		_ = cmd.Wait() // ProcessState says how it ended.
		said := strings.ReplaceAll(string(stderr), secret, drift.Redacted)
		c.reason = errors.New(strings.Join(strings.Fields(fmt.Sprintf("%.600s (%s)", said, cmd.ProcessState)), " "))
		// The disk may have room again by the time that it is tried.
		if strings.Contains(strings.ToLower(said), syscall.ENOSPC.Error()) {
			c.reason = fmt.Errorf("it %w: %w", errCannotWrite, c.reason)
		}
	}()
	return c, nil
}

// stop kills the engine. All that it has acknowledged is on disk, so recovery
// from a crash is the one way it ever starts.
func (c *child) stop() {
	_ = c.cmd.Process.Kill() // It may have exited already.
	<-c.exited
	c.parentPipe.Close()
}

func (c *child) wait() error {
	<-c.exited
	return c.reason
}

// tailBuffer keeps the end of what is written to it.
type tailBuffer []byte

func (w *tailBuffer) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	*w = (*w)[max(0, len(*w)-64<<10):]
	return len(p), nil
}
