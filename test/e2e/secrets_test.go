package e2e

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	_ "github.com/ClickHouse/clickhouse-go/v2" // the driver
	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/aws"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

// planted is part of every secret. The resources that hold them are named with
// canary, which is no secret: a search that misses it has looked in the wrong place.
const (
	planted = "hunter2"
	canary  = "canary"
)

// secretVariable plants secrets in a spec, in atProvider, and in the requests
// and responses of the provider and of a person.
func (w *world) secretVariable(t *testing.T) {
	function := sandbox.Function(canary+"-mailer", "SMTP_LOGIN", "declared-"+planted)
	expect.OK(t, w.Sync(t.Context(), function))
	expect.OK(t, w.oncall().UpdateFunctionConfiguration(function.Name,
		aws.Function{Environment: map[string]string{"SMTP_LOGIN": "drifted-" + planted}}))
	want := w.truthOf(t, function.Name, true)
	expect.OK(t, w.Settled(t.Context(), function))
	w.incident(t, function, drift.Reverted, want)
}

// password plants one in a call alone. No provider can see it, so it stays.
func (w *world) password(t *testing.T) {
	database := sandbox.Database(canary + "-ledger")
	expect.OK(t, w.Sync(t.Context(), database))
	expect.OK(t, w.Cloud.As(aws.CLI("dba@example.com")).ModifyDatabase(database.Name,
		aws.DatabaseChange{MasterUserPassword: "master-" + planted}))
	expect.OK(t, w.Until(t.Context(), func() error {
		incidents, err := w.reporter.List(t.Context(), database)
		if err == nil && (len(incidents) == 0 || incidents[0].Outcome == drift.Pending) {
			err = errors.New("the new password is no incident, or one that is still pending")
		}
		return err
	}))
	w.incident(t, database, drift.Unenforced, w.truthOf(t, database.Name, false))
}

func (w *world) noSecrets(t *testing.T) {
	search := func(place, text string, expected ...string) {
		t.Helper()
		if i := strings.Index(text, planted); i >= 0 {
			t.Errorf("a secret is in %s: …%s…", place, text[max(0, i-200):min(len(text), i+50)])
		}
		for _, want := range expected {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q, so the search proves nothing", place, want)
			}
		}
	}
	search("the output", w.everyOutput(t), canary, drift.Redacted)
	expect.OK(t, w.collector.Stop())
	messages, err := w.nats.decoded()
	expect.OK(t, err)
	search("NATS", messages, canary, drift.Redacted)
	expect.OK(t, w.reporter.Stop())
	search("ClickHouse", everyRow(t, w.DataDir()), canary, drift.Redacted)
	for _, program := range []string{"reporter", "collector"} {
		log, err := os.ReadFile(w.Log(program))
		expect.OK(t, err)
		search("the "+program+"'s log", string(log), `"level"`)
	}
}

// everyOutput returns all that the commands and the API have to say.
func (w *world) everyOutput(t *testing.T) string {
	t.Helper()
	var all strings.Builder
	for _, format := range []string{"table", "json"} {
		all.WriteString(
			w.run(t, "incidents", "--withdrawn", "--output", format) + w.run(t, "coverage", "--output", format))
	}
	incidents, err := w.reporter.List(t.Context(), sandbox.Resource{})
	expect.OK(t, err)
	for _, in := range incidents {
		all.WriteString(w.run(t, "explain", in.ID))
		for _, route := range []string{"", "/revisions", "/evidence"} {
			response, err := http.Get(w.reporter.URL + "/api/v1/incidents/" + in.ID + route)
			expect.OK(t, err)
			_, err = io.Copy(&all, response.Body)
			expect.OK(t, errors.Join(err, response.Body.Close()))
			if response.StatusCode != http.StatusOK {
				t.Errorf("%s answers %s", response.Request.URL, response.Status)
			}
		}
	}
	return all.String()
}

// everyRow returns every table of a stopped reporter's ClickHouse as text. Its
// files are compressed, so searching them would find nothing.
func everyRow(t *testing.T, dataDir string) string {
	t.Helper()
	library, err := embedded.Locate(t.Context(), io.Discard)
	expect.OK(t, err)
	folder, err := embedded.Open(dataDir)
	expect.OK(t, err)
	defer folder.Close()
	dsn, err := folder.ClickHouse(t.Context(), library, slog.New(slog.DiscardHandler))
	expect.OK(t, err)
	db, err := sql.Open("clickhouse", dsn)
	expect.OK(t, err)
	defer db.Close()

	joined := func(ctx context.Context, query string) (text string) {
		expect.OK(t,
			db.QueryRowContext(ctx, "SELECT arrayStringConcat(groupArray(line), '\n') FROM ("+query+")").Scan(&text))
		return text
	}
	var all strings.Builder
	for table := range strings.FieldsSeq(joined(t.Context(),
		"SELECT name AS line FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'")) {
		all.WriteString(joined(t.Context(), fmt.Sprintf("SELECT toString(tuple(*)) AS line FROM `%s`", table)))
	}
	return all.String()
}

// A tap hears every message of the embedded NATS, checkpoints included. The
// stream itself forgets a message as soon as the reporter has stored it.
type tap struct {
	conn     *nats.Conn
	mu       sync.Mutex
	messages []*nats.Msg
}

func tapNATS(t *testing.T, dataDir string) *tap {
	t.Helper()
	local, err := bus.ReadLocal(dataDir)
	expect.OK(t, err)
	p := &tap{}
	p.conn, err = nats.Connect(local.Address, nats.Token(local.Token), nats.NoReconnect())
	expect.OK(t, err)
	t.Cleanup(p.conn.Close)
	_, err = p.conn.Subscribe(">", func(m *nats.Msg) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.messages = append(p.messages, m)
	})
	expect.OK(t, errors.Join(err, p.conn.Flush()))
	return p
}

// decoded returns the subject, headers and uncompressed body of every message so far.
func (p *tap) decoded() (string, error) {
	heard := make(chan struct{})
	if err := errors.Join(p.conn.Flush(), p.conn.Barrier(func() { close(heard) }), p.conn.LastError()); err != nil {
		return "", err
	}
	<-heard
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		return "", err
	}
	defer decoder.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	var all strings.Builder
	for _, m := range p.messages {
		body := m.Data
		if new(zstd.Header).Decode(body) == nil {
			body, err = decoder.DecodeAll(body, nil)
			if err != nil {
				return "", fmt.Errorf("a message on %s: %w", m.Subject, err)
			}
		}
		fmt.Fprintf(&all, "%s %v %s\n", m.Subject, m.Header, body)
	}
	return all.String(), nil
}
