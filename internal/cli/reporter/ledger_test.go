package reporter_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli/reporter"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
)

func TestFromKeygenToTheAuditor(t *testing.T) {
	t.Parallel()
	in := func(dir string) func(string) string {
		return func(name string) string { return filepath.Join(dir, name) }
	}(t.TempDir())
	launch(t, "keygen", in("ledger.key")).exits(0, "Fingerprint: SHA256:")
	launch(t, "keygen", in("ledger.key")).exits(1, "name another file")
	nats, dsn := embeddedtest.NATS(t), embeddedtest.ClickHouse(t).Native
	outside := []string{"--data-dir", in("data"), "--nats-url", nats.NATSURL, "--clickhouse-dsn", dsn}
	p := serving(t, append(outside, "--ledger-key", in("ledger.key"), "--retention", "forever")...)
	p.lists(1, publish(t, nats, stillOpen("invoices")))

	launch(t, "audit", "--url", p.url).exits(0, "The database is as the ledger says")
	launch(t, "bundle", "--url", p.url, "--from", "2026-03-01", in("first")).exits(0,
		"Wrote 1 incident from 2026-03-01")
	launch(t, "verify", in("first")).exits(0, "Compare the fingerprint")
	launch(t, "verify", "--key", in("ledger.pub"), "--since", in("first"), in("first")).exits(0, "Extends")
	launch(t, "bundle", "--url", p.url, "--from", "2200-01-01", in("future")).exits(1, "the period has not begun")
	launch(t, "bundle", "--url", p.url, "--to", "2200-01-01", in("early")).exits(0,
		"until "+time.Now().UTC().Format("2006"))
	launch(t, "verify", in("early")).exits(0, "made before the period's end, 2200-01-01")
	launch(t, "verify", in("early")).exits(0, "1 incident not reviewed")
	launch(t, "bundle", "--url", p.url, "--to", "2020-01-01", in("before")).exits(0, "Wrote 0 incidents")
	launch(t, "verify", in("before")).exits(0, "This period precedes the record")
	launch(t, "verify", "--key", in("ledger.key"), in("first")).exits(1, "is a private key")
	launch(t, serveArgs(t, outside...)...).exits(1, "the ledger was begun with another key")

	db, err := sql.Open("clickhouse", dsn)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	remove := func(from string) {
		if _, err := db.ExecContext(t.Context(), "DELETE FROM "+from); err != nil {
			t.Fatal(err)
		}
	}
	remove("evidence_log WHERE type = 'call'")
	launch(t, "audit", "--url", p.url).exits(1, "evidence_log: evidence invoices-false")
	launch(t, "bundle", "--url", p.url, in("second")).exits(1, "will not verify")
	launch(t, "verify", in("second")).exits(1, "was left out")
	remove("ledger_leaves WHERE position = 1")
	launch(t, "bundle", "--url", p.url, in("third")).exits(1, "reporter audit names them")
}

func TestRetentionAsItIsTyped(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"400d": 400 * day, "400 Days": 400 * day, "36h": 36 * time.Hour, "1h30m": 90 * time.Minute, "Forever": 0,
	} {
		var got reporter.Retention
		if err := got.UnmarshalText([]byte(text)); err != nil || got.Duration != want {
			t.Errorf("%q gave %s, %v", text, got.Duration, err)
		}
	}
	for _, text := range []string{"13m", "13M", "400", "0", "-1h", "1y", ""} {
		if err := new(reporter.Retention).UnmarshalText([]byte(text)); err == nil ||
			!strings.Contains(err.Error(), "as in 400d") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
