package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// A query is a file in queries/ with its input, which the server binds. Nothing
// is ever spliced into SQL.
type query struct {
	name string
	// sql stands in for the file, if that is a template.
	sql    string
	params params
	// sets travel as temporary tables of (key, time), since parameters go in the
	// URL over HTTP and so must be small.
	sets sets
}

type (
	params map[string]any
	sets   map[string][]member
)

type member struct {
	key  string
	time time.Time
}

func keys[K ~string](all []K) []member {
	members := make([]member, len(all))
	for i, key := range all {
		members[i].key = string(key)
	}
	return members
}

// bind returns what the driver needs to run the query.
func (q query) bind(ctx context.Context) (context.Context, string, []any, error) {
	if q.sql == "" {
		sql, err := files.ReadFile("queries/" + q.name + ".sql")
		if err != nil {
			return nil, "", nil, err
		}
		q.sql = string(sql)
	}
	var args []any
	for name, value := range q.params {
		if t, ok := value.(time.Time); ok {
			value = storable(t).Format("2006-01-02 15:04:05.000")
		}
		args = append(args, clickhouse.Named(name, value))
	}
	var tables []*ext.Table
	for name, members := range q.sets {
		table, err := ext.NewTable(name, ext.Column("key", "String"), ext.Column("time", "DateTime64(3)"))
		if err != nil {
			return nil, "", nil, err
		}
		for _, m := range members {
			if err := table.Append(m.key, storable(m.time)); err != nil {
				return nil, "", nil, err
			}
		}
		tables = append(tables, table)
	}
	return clickhouse.Context(ctx, clickhouse.WithExternalTable(tables...),
		clickhouse.WithSettings(timeLimit(ctx))), q.sql, args, nil
}

// timeLimit has ClickHouse give up soon after the caller does. Over HTTP it would
// go on working for nobody.
func timeLimit(ctx context.Context) clickhouse.Settings {
	const grace = 5 * time.Second // so that the caller meets its own deadline first
	settings := clickhouse.Settings{}
	if deadline, ok := ctx.Deadline(); ok {
		settings["max_execution_time"] = int((max(time.Until(deadline), 0) + grace).Seconds())
	}
	return settings
}

func (s *Store) exec(ctx context.Context, q query) error {
	ctx, sql, args, err := q.bind(ctx)
	if err == nil {
		err = s.conn.Exec(ctx, sql, args...)
	}
	return failed("ClickHouse statement "+q.name, err)
}

// all returns a query's rows, by the ch tags of Row.
func all[Row any](ctx context.Context, s *Store, q query) ([]Row, error) {
	var rows []Row
	ctx, sql, args, err := q.bind(ctx)
	if err == nil {
		err = s.conn.Select(ctx, &rows, sql, args...)
	}
	return rows, failed("ClickHouse query "+q.name, err)
}

// stream passes a query's rows to a function as they arrive, until it fails.
func stream[Row any](ctx context.Context, s *Store, q query, each func(Row) error) error {
	action := "ClickHouse query " + q.name
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ctx, sql, args, err := q.bind(ctx)
	if err != nil {
		return failed(action, err)
	}
	rows, err := s.conn.Query(ctx, sql, args...)
	if err != nil {
		return failed(action, err)
	}
	defer rows.Close()
	defer stop() // or closing would read the rest
	for rows.Next() {
		var row Row
		if err := rows.ScanStruct(&row); err != nil {
			return failed(action, err)
		}
		if err := each(row); err != nil {
			return err
		}
	}
	return failed(action, cmp.Or(rows.Err(), ctx.Err()))
}

// one returns the row of a query that only aggregates.
func one[Row any](ctx context.Context, s *Store, q query) (row Row, err error) {
	rows, err := all[Row](ctx, s, q)
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

type bodyRow struct {
	Body string `ch:"body"`
}

// texts returns the values of a query's one column, id or body.
func texts[T ~string](ctx context.Context, s *Store, q query) ([]T, error) {
	rows, err := all[ownedRow](ctx, s, q)
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = T(cmp.Or(row.ID, row.Body))
	}
	return values, err
}

// bodies returns the decoded values of a query's one column, body.
func bodies[T any](ctx context.Context, s *Store, q query) ([]T, error) {
	rows, err := all[bodyRow](ctx, s, q)
	if err != nil {
		return nil, err
	}
	return parallel.Map(rows, func(r bodyRow) (T, error) { return decode[T](r.Body) })
}

func encode(value any) (string, error) {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return "", fmt.Errorf("encode %T for storage: %w", value, err)
	}
	return string(text), nil
}

func decode[T any](body string) (value T, err error) {
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		return value, fmt.Errorf("decode stored %T: %w", value, err)
	}
	return value, nil
}

// never is later than anything that happened.
func never() time.Time { return time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC) }

// storable keeps a time within the range of a column. Bodies hold the exact one.
func storable(t time.Time) time.Time {
	return drift.Instant(drift.Earlier(drift.Later(t, time.Unix(0, 0)), never()))
}

func nullable(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(storable(t))
}

// period returns a span's ends as parameters. A zero end is no bound.
func period(within drift.Span) params {
	if within.Until.IsZero() {
		within.Until = never()
	}
	return params{"from": within.From, "until": within.Until}
}

func failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, withoutURL(err))
}

// withoutURL drops the URL that an error quotes, since it may hold a password or
// the embedded engine's secret path.
func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}
