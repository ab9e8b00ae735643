package fault

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A fate is what becomes of an insert.
type fate string

const (
	applied  fate = ""
	refused  fate = "insert refused"
	severed  fate = "insert applied, then cut"
	timedOut fate = "insert applied, then timed out"
	belated  fate = "insert cut, then applied late"
)

// inserts stands between the reporters and ClickHouse, and deals out fates.
type inserts struct {
	rig   *rig
	begun pulse
	// writer is the reporter that was the last to store leaves.
	writer atomic.Pointer[replica]
	// late counts the belated inserts that have yet to land.
	late atomic.Int64

	mu    sync.Mutex
	dooms []doom
}

type doom struct {
	fate
	// delay is how late a belated insert is.
	delay time.Duration
}

// doom settles the fate of a coming insert.
func (in *inserts) doom(d doom) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.dooms = append(in.dooms, d)
}

// pardon drops the fates that no insert came for.
func (in *inserts) pardon() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.dooms = nil
}

// judge returns the fate of an insert. A belated one must be given to land.
func (in *inserts) judge(by *replica, statement string) (d doom) {
	table := strings.Fields(statement)[2]
	if table == "ledger_leaves" {
		in.writer.Store(by)
	}
	in.begun.beat()
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.dooms) > 0 {
		d, in.dooms = in.dooms[0], in.dooms[1:]
		in.rig.tally.add(string(d.fate), 1)
		in.rig.note("fault", "%s: %s of %s", d.fate, table, by.name)
	}
	if d.fate == belated {
		in.late.Add(1)
	}
	return d
}

func (in *inserts) land(d doom, apply func()) {
	defer in.late.Add(-1)
	if pause(in.rig.ctx, d.delay) {
		apply()
		in.rig.note("fault", "a belated insert has landed")
	}
}

// overHTTP returns the address of a proxy for one reporter. It also hides that
// the engine has another port and secret path after each start.
func (in *inserts) overHTTP(by *replica) string {
	transport := &http.Transport{MaxIdleConnsPerHost: 16, DisableCompression: true}
	engine := &httputil.ReverseProxy{
		Transport: transport, ErrorLog: in.rig.logger("proxy"),
		Rewrite: func(r *httputil.ProxyRequest) {
			if dsn, err := url.Parse(in.rig.clickHouse.said().HTTP); err == nil {
				r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.Path = "http", dsn.Host, dsn.Query().Get("http_path")
			}
		},
	}
	server := &http.Server{
		ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				panic(http.ErrAbortHandler)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			var d doom
			if statement := r.URL.Query().Get("query"); strings.HasPrefix(statement, "INSERT INTO ") {
				d = in.judge(by, statement)
			}
			unheard := func() { engine.ServeHTTP(httptest.NewRecorder(), r.WithContext(in.rig.ctx)) }
			switch d.fate {
			case applied:
				engine.ServeHTTP(w, r)
				return
			case refused:
				http.Error(w, "Code: 252. DB::Exception: Too many parts. (TOO_MANY_PARTS)",
					http.StatusInternalServerError)
				return
			case severed:
				unheard()
			case timedOut:
				unheard()
				pause(r.Context(), outage)
			case belated:
				go in.land(d, unheard)
			}
			panic(http.ErrAbortHandler)
		})}
	listener := in.rig.listen()
	in.rig.running.Go(func() { _ = server.Serve(listener) }) // It ends with the rig.
	context.AfterFunc(in.rig.ctx, func() {
		server.Close()
		transport.CloseIdleConnections()
	})
	return listener.Addr().String()
}

// natively relays the native protocol. There an insert is a statement, the
// server's answer that names the columns, and then the rows.
func (in *inserts) natively(by *replica) relay {
	return func(client, server net.Conn) {
		answers := &answers{client: client, came: make(chan struct{}, 1)}
		go func() {
			_, _ = io.Copy(answers, server)
			if !answers.muted.Load() {
				client.Close()
			}
			close(answers.came)
		}()
		var statement string
		for buffer := make([]byte, 64<<10); ; {
			n, err := client.Read(buffer)
			said := buffer[:n]
			if _, rest, ok := bytes.Cut(said, []byte("INSERT INTO ")); ok &&
				bytes.Contains(rest, []byte(" FORMAT Native")) {
				statement = "INSERT INTO " + string(rest)
				answers.drain()
			} else if statement != "" && n > 0 && answers.drain() {
				if d := in.judge(by, statement); d.fate != applied {
					in.befall(d, client, server, answers, said)
					return
				}
				statement = ""
			}
			if _, lost := server.Write(said); err != nil || lost != nil {
				return
			}
		}
	}
}

// befall carries out a fate on a native connection, given the start of the rows.
func (in *inserts) befall(d doom, client, server net.Conn, answers *answers, start []byte) {
	answers.muted.Store(true)
	// The client has said all when it falls silent. Should it only be slow, the insert is cut short.
	rows := bytes.NewBuffer(bytes.Clone(start))
	for more := int64(1); more > 0; {
		_ = client.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
		more, _ = rows.ReadFrom(client)
	}
	apply := func() {
		_ = server.SetDeadline(time.Now().Add(patience))
		_, _ = rows.WriteTo(server)
		// The server hangs up once it has done the insert and finds no further query.
		if tcp, ok := server.(*net.TCPConn); ok {
			<-answers.came
			_ = tcp.CloseWrite()
		}
		for range answers.came { //nolint:revive // Only the end matters.
		}
	}
	switch d.fate {
	case severed:
		apply()
	case timedOut:
		apply()
		_ = client.SetReadDeadline(time.Now().Add(outage))
		_, _ = io.Copy(io.Discard, client)
	case belated:
		client.Close()
		in.land(d, apply)
	}
}

// answers passes on what the server says, unless it is muted.
type answers struct {
	client net.Conn
	came   chan struct{}
	muted  atomic.Bool
}

func (a *answers) Write(p []byte) (int, error) {
	select {
	case a.came <- struct{}{}:
	default:
	}
	if a.muted.Load() {
		return len(p), nil
	}
	return a.client.Write(p)
}

// drain reports whether anything has come since it was last called.
func (a *answers) drain() bool {
	select {
	case <-a.came:
		return true
	default:
		return false
	}
}
