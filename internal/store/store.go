// Package store keeps evidence and incidents in ClickHouse. Every write can be
// repeated without harm, and is on disk when it returns.
package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"text/template"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/pressly/goose/v3"
)

//go:embed migrations queries
var files embed.FS

// ErrNotFound means that no incident ever had the ID.
var ErrNotFound = errors.New("no such incident")

// A Store is a ClickHouse database. It takes any number of readers, and one
// writer at a time.
type Store struct {
	conn  driver.Conn
	lists *template.Template
}

// Open connects over HTTP or the native protocol, as the DSN says, and brings
// the schema up to date.
func Open(ctx context.Context, dsn string) (*Store, error) {
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("the ClickHouse DSN is not like clickhouse://USER:PASSWORD@HOST:9000/DATABASE or https://USER:PASSWORD@HOST:8443/DATABASE?secure=true: %w", withoutURL(err))
	}
	// A batch is acknowledged as soon as its inserts return.
	options.Settings["async_insert"] = 0
	if err := migrate(ctx, *options); err != nil {
		return nil, fmt.Errorf("prepare ClickHouse at %s: %w", options.Addr[0], withoutURL(err))
	}
	templates, err := lists()
	if err != nil {
		return nil, err
	}
	conn, err := clickhouse.Open(options)
	if err != nil {
		return nil, fmt.Errorf("connect to ClickHouse: %w", withoutURL(err))
	}
	return &Store{conn: conn, lists: templates}, nil
}

func migrate(ctx context.Context, options clickhouse.Options) error {
	options.MaxOpenConns, options.MaxIdleConns, options.ConnMaxLifetime = 0, 0, 0 // which OpenDB refuses
	db := clickhouse.OpenDB(&options)
	defer db.Close()
	if err := db.PingContext(ctx); err != nil {
		return err
	}
	migrations, err := fs.Sub(files, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectClickHouse, db, migrations, goose.WithTableName("schema_versions"))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		return fmt.Errorf("the schema has version %d and this reporter knows only %d: run the newer release that wrote it", current, known)
	}
	return err
}

// Close ends the connections.
func (s *Store) Close() error { return s.conn.Close() }

// Ping reports whether ClickHouse answers.
func (s *Store) Ping(ctx context.Context) error { return withoutURL(s.conn.Ping(ctx)) }

// Recover completes what a failed write left half done, and must come before
// the next one. It returns the last time stamped on a row: of two rows with one
// key the later stamp wins, so the writer must go on from there.
func (s *Store) Recover(ctx context.Context) (time.Time, error) {
	if err := s.exec(ctx, query{name: "repair"}); err != nil {
		return time.Time{}, err
	}
	last, err := one[struct {
		Time time.Time `ch:"time"`
	}](ctx, s, query{name: "last_write"})
	return last.Time, err
}
