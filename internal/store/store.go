// Package store keeps evidence and incidents in ClickHouse. Every write can be
// repeated without harm, and is on disk when it returns.
package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"sync"
	"text/template"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

//go:embed migrations queries
var files embed.FS

// ErrNotFound means that no incident ever had the ID.
var ErrNotFound = errors.New("no such incident")

// A Store is a ClickHouse database. It takes any number of readers, and one
// writer at a time.
type Store struct {
	conn driver.Conn
	// bulk is for the inserts of evidence. A connection keeps a buffer as large as
	// its largest insert, so they all take the same one.
	bulk    driver.Conn
	options clickhouse.Options
	lists   *template.Template
	// replicas is zero unless the database has the Replicated engine.
	replicas uint64
	// shapes holds each table's columns, once an insert has asked.
	shapes     sync.Map
	facetCache facetCache
	managed    managedCache
}

// Open connects and migrates, for a process that has the database to itself.
func Open(ctx context.Context, dsn string) (*Store, error) {
	s, err := Connect(ctx, dsn)
	if err != nil {
		return nil, err
	}
	if err := s.Migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Connect connects over HTTP or the native protocol, as the DSN says.
func Connect(ctx context.Context, dsn string) (*Store, error) {
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("the ClickHouse DSN is not like clickhouse://USER:PASSWORD@HOST:9000/DATABASE or "+
			"https://USER:PASSWORD@HOST:8443/DATABASE?secure=true: %w", withoutURL(err))
	}
	// A batch is acknowledged as soon as its inserts return.
	options.Settings["async_insert"] = 0
	s := &Store{options: *options}
	s.lists, err = lists()
	if err != nil {
		return nil, err
	}
	if err := s.connect(ctx); err != nil {
		return nil, fmt.Errorf("prepare ClickHouse at %s: %w", options.Addr[0], withoutURL(err))
	}
	return s, nil
}

func (s *Store) connect(ctx context.Context) (err error) {
	if err := s.open(); err != nil {
		return err
	}
	s.replicas, err = s.countReplicas(ctx)
	if err == nil && s.replicas == 0 {
		return nil
	}
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	// The next statement may go to any replica, so an insert or an ALTER waits for all.
	const everyReplica = 2
	s.options.Settings["insert_quorum"], s.options.Settings["alter_sync"] = s.replicas, everyReplica
	return s.open()
}

func (s *Store) open() (err error) {
	s.conn, err = clickhouse.Open(&s.options)
	if err != nil {
		return err
	}
	single := s.options
	single.MaxIdleConns = 1
	s.bulk, err = clickhouse.Open(&single)
	return err
}

type clusterRow struct {
	Replicas uint64 `ch:"replicas"`
	Shards   uint64 `ch:"shards"`
}

func (s *Store) countReplicas(ctx context.Context) (uint64, error) {
	database, err := one[struct {
		Engine string `ch:"engine"`
	}](ctx, s, query{name: "engine"})
	if servers := len(s.options.Addr); database.Engine == "Atomic" && servers > 1 {
		err = fmt.Errorf("the DSN names %d servers, which would each get a part of the record: name one, "+
			"or give the database the Replicated engine", servers)
	}
	if err != nil || database.Engine != "Replicated" {
		return 0, err
	}
	cluster, err := one[clusterRow](ctx, s, query{name: "replicas"})
	switch {
	case err != nil:
	case cluster.Shards == 0:
		err = errors.New(
			"system.clusters does not list the replicated database: check that ClickHouse reaches its Keeper")
	case cluster.Shards > 1:
		err = fmt.Errorf("the replicated database has %d shards: make it with one", cluster.Shards)
	}
	return cluster.Replicas, err
}

// Identity tells a migrated database from any other, by whatever DSN it is reached.
func (s *Store) Identity(ctx context.Context) (string, error) {
	row, err := one[bodyRow](ctx, s, query{name: "identity"})
	return row.Body, err
}

// Close ends the connections.
func (s *Store) Close() error { return errors.Join(s.conn.Close(), s.bulk.Close()) }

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
