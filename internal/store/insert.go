package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// insert writes one row for each value, in a single block and so all or none.
func insert[T, Row any](ctx context.Context, s *Store, table string, values []T, row func(T) (Row, error)) error {
	rows, err := parallel.Map(values, row)
	if err != nil {
		return err
	}
	return insertRows(ctx, s, table, rows)
}

// A shape is a table's columns. Over HTTP the driver would ask for them before
// every insert.
type shape = []clickhouse.ColumnNameAndType

func insertRows[Row any](ctx context.Context, s *Store, table string, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	remembered, _ := s.shapes.Load(table)
	columns, known := remembered.(shape)
	action := "ClickHouse insert into " + table
	conn, settings := s.conn, timeLimit(ctx)
	if table == tableOf(ledger.Evidence) || table == indexTable {
		// Replacing within the block would copy it once more, and every reader allows for repeats.
		conn, settings["optimize_on_insert"] = s.bulk, 0
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithColumnNamesAndTypes(columns), clickhouse.WithSettings(settings))
	batch, err := conn.PrepareBatch(ctx, "INSERT INTO "+table)
	if err != nil {
		return failed(action, err)
	}
	defer batch.Close()
	if !known {
		for _, column := range batch.Columns() {
			columns = append(columns, clickhouse.ColumnNameAndType{Name: column.Name(), Type: string(column.Type())})
		}
		s.shapes.Store(table, columns)
	}
	for i := range rows {
		if err := batch.AppendStruct(&rows[i]); err != nil {
			return failed(action, err)
		}
	}
	return failed(action, batch.Send())
}
