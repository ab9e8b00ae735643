package embedded

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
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

// SharedNATS is NATS with a door for other machines, unless that is nil.
func (f *Folder) SharedNATS(ctx context.Context, door *Door, log *slog.Logger) (bus.Flags, error) {
	store, err := f.private("nats")
	if err != nil {
		return bus.Flags{}, fmt.Errorf("start the embedded NATS: %w", err)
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
	guard := &porter{token: local.Token, ready: make(chan struct{})}
	if door != nil {
		if options.Websocket, err = door.listener(); err != nil {
			return bus.Flags{}, err
		}
		options.Authorization, options.CustomClientAuthentication = "", guard
	}
	srv, err := server.NewServer(options)
	if err != nil {
		return bus.Flags{}, fmt.Errorf("start the embedded NATS: %w", err)
	}
	fatal := make(chan error, 1)
	srv.SetLogger(natsLog{log.With("engine", "nats"), fatal}, false, false)
	stop := func() { srv.Shutdown(); srv.WaitForShutdown() }

	srv.Start()
	// Only now: a server that starts with other accounts leaves JetStream off in its own.
	if door != nil {
		err = guard.enrol(srv, door.Collectors)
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
		return bus.Flags{}, fmt.Errorf("start the embedded NATS in %s: %w", store, err)
	}
	f.adopt(stop, func() error {
		// After a disk error NATS turns JetStream off and runs on.
		for srv.Running() && srv.JetStreamEnabled() {
			time.Sleep(250 * time.Millisecond)
		}
		return fmt.Errorf("the embedded NATS has stopped: check the disk that holds %s", store)
	})
	log.Debug("started the embedded NATS", "address", local.Address)
	return bus.Flags{DataDir: f.dir}, nil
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
