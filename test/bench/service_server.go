package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/test/load"
)

// A daemon is a program that runs until it is stopped.
type daemon struct {
	cmd *exec.Cmd
	// alive ends when the program does, with its last words as the cause.
	alive context.Context //nolint:containedctx // it is the program's lifetime
}

func launch(ctx context.Context, cmd *exec.Cmd) (daemon, error) {
	var said bytes.Buffer
	cmd.Stderr = &said
	if err := cmd.Start(); err != nil {
		return daemon{}, err
	}
	alive, exited := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		_ = cmd.Wait() // ProcessState says how it ended.
		exited(fmt.Errorf("%s has ended (%s):\n%s", filepath.Base(cmd.Path), cmd.ProcessState,
			said.Bytes()[max(0, said.Len()-2000):]))
	}()
	return daemon{cmd, alive}, nil
}

func (d daemon) stop() {
	_ = d.cmd.Process.Signal(syscall.SIGTERM) // It may have exited already.
	<-d.alive.Done()
}

// until tries something again and again, while the program runs.
func (d daemon) until(ctx context.Context, every time.Duration, try func() error) error {
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-d.alive.Done():
			return context.Cause(d.alive)
		case <-time.After(every):
		}
	}
}

// A server is reporter serve with its embedded engines.
type server struct {
	daemon
	url, dataDir string
}

func (b *bench) serve(ctx context.Context, name string) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		return nil, err
	}
	s := &server{url: "http://" + address, dataDir: filepath.Join(b.dir, name)}
	args := append([]string{"serve", "--data-dir", s.dataDir, "--listen", address}, load.Rules()...)
	s.daemon, err = launch(ctx, b.command(ctx, "reporter", args...))
	if err != nil {
		return nil, err
	}
	if err := s.until(ctx, 100*time.Millisecond, func() error { return s.get(ctx, "/readyz", nil) }); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// drained waits until the reporter has taken all that was published. Asking the API
// meanwhile would take a good part of a processor from it.
func (s *server) drained(ctx context.Context) error {
	nats, err := bus.Connect(ctx, bus.Flags{DataDir: s.dataDir}, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer nats.Close()
	return s.until(ctx, 50*time.Millisecond, func() error {
		status, err := nats.Status(ctx)
		if status.Backlog > 0 {
			err = fmt.Errorf("%d messages are waiting", status.Backlog)
		}
		return err
	})
}

// get decodes the answer to a request, unless into is nil.
func (s *server) get(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s answers %s", path, response.Status)
	case into == nil:
		return nil
	}
	return json.UnmarshalRead(response.Body, into)
}

// peak adds up the peak memory of the reporter and of its ClickHouse.
func (s *server) peak() (total int64, _ error) {
	pid := strconv.Itoa(s.cmd.Process.Pid)
	threads, err := filepath.Glob("/proc/" + pid + "/task/*/children")
	if err != nil {
		return 0, err
	}
	pids := []string{pid}
	for _, thread := range threads {
		children, _ := os.ReadFile(thread) // a thread may have ended
		pids = append(pids, strings.Fields(string(children))...)
	}
	if len(pids) != 2 {
		return 0, fmt.Errorf("/proc shows %d children of the reporter, and not its one ClickHouse", len(pids)-1)
	}
	for _, pid := range pids {
		number, _ := strconv.Atoi(pid)
		m, err := memoryOf(number)
		if err != nil {
			return 0, err
		}
		total += m.peak
	}
	return total, nil
}
