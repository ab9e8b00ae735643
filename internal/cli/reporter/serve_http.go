package reporter

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/server/api"
)

// HTTPFlags say where the service listens, and whom it lets in.
type HTTPFlags struct {
	Listen    string          `default:"127.0.0.1:8470" placeholder:"HOST:PORT" help:"Address of the pages, the API and the probes: on loopback, unless there is sign-in (default: ${default})."`
	OpsListen string          `placeholder:"HOST:PORT" help:"Another address, which may be any, for the probes and the metrics alone. It has no sign-in."`
	TLS       access.TLSFlags `embed:""`
	Access    access.Flags    `embed:""`
}

// A front is the service's listeners. It answers probes from the start, since a
// first start can take minutes.
type front struct {
	url     string
	handler atomic.Pointer[http.Handler]
	servers []*http.Server
}

// listen starts to serve, and calls fail if a listener breaks.
func (f HTTPFlags) listen(ctx context.Context, fail func(error), log *slog.Logger) (*front, error) {
	gate, err := access.New(ctx, f.Access, log)
	if err != nil {
		return nil, err
	}
	listener, err := gate.Listen(f.Listen, f.TLS)
	if err != nil {
		return nil, err
	}
	fr := &front{url: "http://" + listener.Addr().String()}
	if f.TLS.TLSCert != "" {
		fr.url = "https://" + listener.Addr().String()
	}
	fr.open(api.Starting())
	current := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*fr.handler.Load()).ServeHTTP(w, r) })
	fr.serve(listener, gate.Guard(current, api.Probes()...), fail, log)
	if f.OpsListen != "" {
		ops, err := net.Listen("tcp", f.OpsListen)
		if err != nil {
			fr.close()
			return nil, fmt.Errorf("--ops-listen: %w: give a free address, such as :8471", err)
		}
		fr.serve(ops, api.Ops(current), fail, log)
		log.Info("serving probes and metrics", "ops", "http://"+ops.Addr().String())
	}
	return fr, nil
}

func (fr *front) serve(listener net.Listener, handler http.Handler, fail func(error), log *slog.Logger) {
	// There is no limit on writing, since an export may be long.
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	fr.servers = append(fr.servers, server)
	go func() { fail(fmt.Errorf("serve HTTP: %w", server.Serve(listener))) }()
}

// open puts a handler behind the listeners.
func (fr *front) open(handler http.Handler) { fr.handler.Store(&handler) }

// shutdown waits until the requests under way have ended, or ctx has.
func (fr *front) shutdown(ctx context.Context) error {
	for _, server := range fr.servers {
		if err := server.Shutdown(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (fr *front) close() {
	for _, server := range fr.servers {
		server.Close()
	}
}
