package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftwindow/driftwindow/internal/bus"
)

const authTimeout = 10 * time.Second

// NATS starts a NATS server in this process, and returns how to connect to it.
// It keeps the last run's token and, if that is still free, its port.
func (f *Folder) NATS(ctx context.Context, log *slog.Logger) (bus.Flags, error) {
	return f.SharedNATS(ctx, nil, log)
}

// SharedNATS is NATS with a listener for other machines, unless that is nil.
func (f *Folder) SharedNATS(ctx context.Context, remote *RemoteListener, log *slog.Logger) (bus.Flags, error) {
	start := func(ctx context.Context) (instance, error) { return f.startNATS(ctx, remote, log) }
	first, err := start(ctx)
	if err != nil {
		return bus.Flags{}, err
	}
	supervisor{folder: f, start: start, log: log.With("engine", "nats")}.adopt(first)
	return bus.Flags{DataDir: f.dir}, nil
}

func (f *Folder) startNATS(ctx context.Context, remote *RemoteListener, log *slog.Logger) (instance, error) {
	store, err := f.private("nats")
	if err != nil {
		return instance{}, fmt.Errorf("start the embedded NATS: %w", err)
	}
	local, err := bus.ReadLocal(f.dir)
	if err != nil || local.Token == "" {
		local = bus.Local{Token: rand.Text()}
	}
	options := &server.Options{
		ServerName:    "driftwindow",
		Host:          "127.0.0.1",
		Port:          portIfFree(local.Address),
		Authorization: local.Token,
		AuthTimeout:   authTimeout.Seconds(),
		MaxPayload:    8 << 20,
		NoSigs:        true,
		JetStream:     true,
		StoreDir:      store,
		// Without this, an acknowledged message may be in memory only for two minutes.
		SyncAlways: true,
		// The default follows the free disk space, and refuses the streams when that
		// is less than they could grow to.
		JetStreamMaxStore:  1 << 40,
		JetStreamMaxMemory: 64 << 20,
	}
	guard := &authenticator{token: local.Token, ready: make(chan struct{})}
	if remote != nil {
		options.Websocket, err = remote.listener()
		if err != nil {
			return instance{}, err
		}
		options.Authorization, options.CustomClientAuthentication = "", guard
	}
	srv, err := server.NewServer(options)
	if err != nil {
		return instance{}, fmt.Errorf("start the embedded NATS: %w", err)
	}
	fatal := make(chan error, 1)
	srv.SetLogger(natsLog{log.With("engine", "nats"), fatal}, false, false)
	stop := func() { srv.Shutdown(); srv.WaitForShutdown() }

	srv.Start()
	// Only now: a server that starts with other accounts leaves JetStream off in its own.
	if remote != nil {
		err = guard.addAccounts(srv, remote)
	}
	for err == nil && !srv.ReadyForConnections(50*time.Millisecond) {
		select {
		case err = <-fatal:
		default:
			err = ctx.Err()
		}
	}
	if err == nil {
		local.Address = srv.Addr().String()
		err = local.Write(f.dir)
	}
	if err != nil {
		stop()
		return instance{}, fmt.Errorf("start the embedded NATS in %s: %w", store, err)
	}
	log.Debug("started the embedded NATS", "address", local.Address)
	return instance{stop: stop, wait: func() error { return awaitFailure(srv) }}, nil
}

// awaitFailure returns once a server has stopped or no longer stores messages.
// After a failed write it runs on, without that stream or without JetStream.
func awaitFailure(srv *server.Server) error {
	stopped := make(chan struct{})
	go func() { srv.WaitForShutdown(); close(stopped) }()
	for tick := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-stopped:
			return errors.New("the embedded NATS has stopped")
		case <-tick:
		}
		if !srv.JetStreamEnabled() {
			return fmt.Errorf("the embedded NATS %w", errCannotWrite)
		}
		for _, problem := range srv.Healthz(&server.HealthzOptions{Details: true}).Errors {
			// A stream that is just being made is unhealthy too, and only the text differs.
			if strings.Contains(problem.Error, "write error") {
				return fmt.Errorf("the embedded NATS %w: %s", errCannotWrite, problem.Error)
			}
		}
	}
}

func portIfFree(address string) int {
	last, err := netip.ParseAddrPort(address)
	if err != nil || last.Port() == 0 {
		return server.RANDOM_PORT
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", last.Port()))
	if err != nil {
		return server.RANDOM_PORT
	}
	listener.Close()
	return int(last.Port())
}

// natsLog passes the server's log on, and keeps it from ending the process.
type natsLog struct {
	log   *slog.Logger
	fatal chan<- error
}

func (l natsLog) Tracef(string, ...any)           {}
func (l natsLog) Debugf(string, ...any)           {}
func (l natsLog) Noticef(format string, v ...any) { l.log.Debug(fmt.Sprintf(format, v...)) }
func (l natsLog) Warnf(format string, v ...any)   { l.log.Warn(fmt.Sprintf(format, v...)) }
func (l natsLog) Errorf(format string, v ...any)  { l.log.Error(fmt.Sprintf(format, v...)) }

func (l natsLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}
