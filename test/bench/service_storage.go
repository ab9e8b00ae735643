package main

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/test/load"
)

// The day that the last figure assumes of a resource. One that nothing changes
// stores nothing.
const (
	observationsADay = 10
	callsADay        = 1
	incidentsADay    = 0.01
)

// reportStorage says what an import left in ClickHouse, once that is merged.
func (b *bench) reportStorage(ctx context.Context, dataDir string, r load.Recording) error {
	library, err := embedded.Locate(ctx, os.Stderr)
	if err != nil {
		return err
	}
	folder, err := embedded.Open(dataDir)
	if err != nil {
		return err
	}
	defer folder.Close()
	dsn, err := folder.ClickHouse(ctx, library, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	db, err := sql.Open("clickhouse", dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	m := scales{db: db}
	perFact := func(kind string) float64 {
		facts := fmt.Sprintf("id IN (SELECT id FROM evidence_log WHERE type = '%s')", kind)
		stored := m.weigh(ctx, facts, "evidence_log", "subject_evidence", "call_matches")
		return stored / m.number(ctx, "SELECT toFloat64(count()) FROM evidence_log FINAL WHERE "+facts)
	}
	leaf := m.weigh(ctx, "true", "ledger_leaves") / m.number(ctx, "SELECT toFloat64(count()) FROM ledger_leaves FINAL")
	observation, call := perFact("observation")+leaf, perFact("call")+leaf
	incident := m.weigh(ctx, "true", "revision_log", "latest_revisions", "windows_by_end")/float64(r.Incidents) + leaf
	resource := m.weigh(ctx, "true", "resource_states", "subject_readers") / float64(r.Resources)
	if m.err != nil {
		return m.err
	}
	day := fmt.Sprintf("resource and day, at %d observations, %d call and %g incidents",
		observationsADay, callsADay, incidentsADay)
	for _, per := range []struct {
		what  string
		bytes float64
	}{
		{"resource, once", resource}, {"observation", observation}, {"call", call},
		{"incident of one revision", incident},
		{day, observationsADay*observation + callsADay*call + incidentsADay*incident},
	} {
		b.report(figure{work: "Stored per " + per.what, got: size(int64(per.bytes))})
	}
	return nil
}

// scales weigh rows. After a failure they do nothing, and keep its error.
type scales struct {
	db  *sql.DB
	err error
}

// weigh returns the bytes on disk of some rows of tables, copied and merged.
func (m *scales) weigh(ctx context.Context, where string, tables ...string) (bytes float64) {
	for _, table := range tables {
		for _, statement := range []string{
			"CREATE OR REPLACE TABLE weighed AS " + table,
			"INSERT INTO weighed SELECT * FROM " + table + " WHERE " + where,
			"OPTIMIZE TABLE weighed FINAL",
		} {
			if m.err == nil {
				_, m.err = m.db.ExecContext(ctx, statement)
			}
		}
		bytes += m.number(ctx,
			"SELECT toFloat64(sum(bytes_on_disk)) FROM system.parts WHERE active AND table = 'weighed'")
	}
	return bytes
}

func (m *scales) number(ctx context.Context, query string) (n float64) {
	if m.err == nil {
		m.err = m.db.QueryRowContext(ctx, query).Scan(&n)
	}
	return n
}
