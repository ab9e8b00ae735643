package store

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"testing/fstest"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/pressly/goose/v3"
)

// Migrate brings the schema up to date, and can be cut off and run again.
// ClickHouse has no locks, so the caller sees that only one runs at a time.
func (s *Store) Migrate(ctx context.Context) error {
	if err := s.migrate(ctx, math.MaxInt64); err != nil {
		return fmt.Errorf("prepare ClickHouse at %s: %w", s.options.Addr[0], withoutURL(err))
	}
	return nil
}

func (s *Store) migrate(ctx context.Context, upTo int64) error {
	options := s.options
	options.MaxOpenConns, options.MaxIdleConns, options.ConnMaxLifetime = 0, 0, 0 // which OpenDB refuses
	db := clickhouse.OpenDB(&options)
	defer db.Close()
	schema, err := schemaOf(s.replicas > 0)
	if err != nil {
		return err
	}
	// Goose would make a table of versions that each replica has to itself. Even
	// with IF NOT EXISTS, making it waits for every replica, so it is looked for first.
	var exists uint8
	err = db.QueryRowContext(ctx, "EXISTS TABLE schema_versions").Scan(&exists)
	if err == nil && exists == 0 {
		_, err = db.ExecContext(ctx, string(schema[versionsFile].Data))
	}
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectClickHouse, db, schema, goose.WithTableName("schema_versions"))
	if err != nil {
		return err
	}
	if _, err := provider.UpTo(ctx, upTo); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		return fmt.Errorf("the schema has version %d and this reporter knows only %d: "+
			"run the newer release that wrote it", current, known)
	}
	return err
}

// versionsFile has no number, so it is no migration.
const versionsFile = "versions.sql"

// schemaOf returns the migrations, with the Replicated variant of each engine if asked.
// Those would drop a repeated insert, though what it repeats may have been deleted,
// and the setting of a query that prevents it differs from release to release.
func schemaOf(replicated bool) (fstest.MapFS, error) {
	entries, err := fs.ReadDir(files, "migrations")
	if err != nil {
		return nil, err
	}
	engine, schema := regexp.MustCompile(`\bENGINE = (\w*MergeTree\b[^;]*\bSETTINGS)\b`), fstest.MapFS{}
	for _, entry := range entries {
		text, err := files.ReadFile("migrations/" + entry.Name())
		if err != nil {
			return nil, err
		}
		if replicated {
			text = engine.ReplaceAll(text, []byte("ENGINE = Replicated$1 replicated_deduplication_window = 0,"))
		}
		schema[entry.Name()] = &fstest.MapFile{Data: text}
	}
	return schema, nil
}
