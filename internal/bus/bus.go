// Package bus carries evidence from collectors to the reporter over NATS
// JetStream, and keeps the collectors' checkpoints there. Delivery is in order
// and at least once: nothing leaves the stream before the reporter has stored it.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// Flags say which NATS to use: the one at NATSURL, or else the one that a
// reporter runs in DataDir.
type Flags struct {
	DataDir         string `default:"${data_dir}" type:"path" placeholder:"DIR" help:"Folder in which the reporter runs its embedded engines (default: ${default})."`
	NATSURL         string `name:"nats-url" placeholder:"URL" help:"Outside NATS servers, separated by commas, in place of the embedded one."`
	NATSCredentials string `name:"nats-credentials" type:"path" placeholder:"FILE" help:"NATS credentials file (.creds)."`
	NATSCA          string `name:"nats-ca" type:"path" placeholder:"FILE" help:"CA certificates that the NATS servers are checked against."`
	NATSCert        string `name:"nats-cert" type:"path" placeholder:"FILE" help:"Client certificate for NATS."`
	NATSKey         string `name:"nats-key" type:"path" placeholder:"FILE" help:"Private key of --nats-cert."`
	NATSInbox       string `name:"nats-inbox" placeholder:"PREFIX" help:"Subject prefix for replies, if NATS permissions do not allow _INBOX."`
}

var errUnreachable = errors.New("NATS cannot be reached")

// A Bus is a connection to NATS that reconnects until it is closed.
type Bus struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	codec  codec
	log    *slog.Logger
	tracer trace.Tracer
}

// Connect connects to NATS. An outside server has to answer at once. The
// embedded one is waited for until ctx ends, since its reporter may be starting.
func Connect(ctx context.Context, f Flags, log *slog.Logger) (*Bus, error) {
	c, err := newCodec()
	if err != nil {
		return nil, err
	}
	b := &Bus{codec: c, log: log, tracer: noop.Tracer{}}
	if f.NATSURL != "" {
		b.conn, err = b.connectOutside(f)
	} else {
		b.conn, err = b.connectEmbedded(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	b.js, err = jetstream.New(b.conn)
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// JetStream returns the client, for the packages that keep streams of their own.
func (b *Bus) JetStream() jetstream.JetStream { return b.js }

// Log returns the logger that the bus was connected with.
func (b *Bus) Log() *slog.Logger { return b.log }

// Compress returns data as one zstd frame.
func (b *Bus) Compress(data []byte) []byte { return b.codec.encoder.EncodeAll(data, nil) }

// Close ends the connection.
func (b *Bus) Close() { b.conn.Close() }

// Connected reports whether NATS can be reached at present.
func (b *Bus) Connected() bool { return b.conn.IsConnected() }

func (b *Bus) options() []nats.Option {
	return []nats.Option{
		nats.Name("driftwindow"),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.Timeout(5 * time.Second),
		nats.PingInterval(10 * time.Second),
		// Every request is retried by its sender, so a buffer would only hold copies.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			b.log.Warn("lost NATS; reconnecting", "error", err)
		}),
		nats.ReconnectHandler(func(*nats.Conn) { b.log.Info("reconnected to NATS") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.log.Warn("NATS reports an error", "error", err)
		}),
	}
}

func (b *Bus) connectOutside(f Flags) (*nats.Conn, error) {
	hosts, err := hostsOf(f.NATSURL)
	if err != nil {
		return nil, err
	}
	if (f.NATSCert == "") != (f.NATSKey == "") {
		return nil, errors.New("--nats-cert and --nats-key must be given together")
	}
	opts := b.options()
	if f.NATSCredentials != "" {
		opts = append(opts, nats.UserCredentials(f.NATSCredentials))
	}
	if f.NATSCA != "" {
		opts = append(opts, nats.RootCAs(f.NATSCA))
	}
	if f.NATSCert != "" {
		opts = append(opts, nats.ClientCert(f.NATSCert, f.NATSKey))
	}
	if f.NATSInbox != "" {
		opts = append(opts, nats.CustomInboxPrefix(f.NATSInbox))
	}
	conn, err := nats.Connect(f.NATSURL, opts...)
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return nil, fmt.Errorf("NATS at %s refuses the credentials: check those in --nats-url or --nats-credentials",
			hosts)
	case err != nil:
		return nil, fmt.Errorf("connect to NATS at %s: %w; check that it runs, and the --nats flags", hosts, err)
	}
	return conn, nil
}

// hostsOf names the servers without their credentials. It does not repeat a bad
// URL, in which a password cannot be told from the rest.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for text := range strings.SplitSeq(strings.Trim(urls, ", "), ",") {
		text = strings.TrimSpace(text)
		if !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", errors.New(
				"--nats-url must look like nats://[USER:PASSWORD@]HOST:4222, with special characters percent-encoded")
		}
		hosts = append(hosts, u.Host)
	}
	return strings.Join(hosts, ", "), nil
}

// WhileConnected makes a call that gives up if the connection drops, since no
// answer would come, and waiting for the timeout would delay recovery.
func (b *Bus) WhileConnected(ctx context.Context, call func(context.Context) error) error {
	dropped := b.conn.StatusChanged(nats.RECONNECTING)
	defer b.conn.RemoveStatusListener(dropped)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-dropped:
			cancel(errUnreachable)
		case <-ctx.Done():
		}
	}()
	err := call(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errUnreachable) {
		return errUnreachable
	}
	return err
}

// retry repeats an attempt until it succeeds, fails for good, or ctx ends. A
// lasting failure is logged once in a while.
func (b *Bus) retry(ctx context.Context, action string, attempt func() error) error {
	var (
		last   error
		logged time.Time
	)
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		last = attempt()
		if last != nil && b.conn != nil && b.conn.IsClosed() {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	},
		backoff.WithBackOff(&backoff.ExponentialBackOff{
			InitialInterval: 50 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2,
			RandomizationFactor: 0.2,
		}),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if time.Since(logged) > 30*time.Second {
				logged = time.Now()
				b.log.WarnContext(ctx, "cannot "+action+" yet; retrying", "error", err)
			}
		}))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && !errors.Is(last, ctx.Err()):
		return fmt.Errorf("%s: %w (%w)", action, last, ctx.Err())
	}
	return fmt.Errorf("%s: %w", action, err)
}
