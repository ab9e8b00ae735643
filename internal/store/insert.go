package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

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
	conn, size := s.conn, bodySize(rows)
	if size > 0 {
		conn = s.bulk
	}
	batch, err := conn.PrepareBatch(clickhouse.Context(ctx, clickhouse.WithColumnNamesAndTypes(columns)), "INSERT INTO "+table)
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
	if err := reserve(batch, size); err != nil {
		return failed(action, err)
	}
	for i := range rows {
		if err := batch.AppendStruct(&rows[i]); err != nil {
			return failed(action, err)
		}
	}
	return failed(action, batch.Send())
}

// A bulky row is mostly its column "body".
type bulky interface{ bodySize() int }

// bodySize adds up the bodies of bulky rows, and is zero for others.
func bodySize[Row any](rows []Row) (size int) {
	for i := range rows {
		if row, ok := any(&rows[i]).(bulky); ok {
			size += row.bodySize()
		}
	}
	return size
}

// reserve makes room for bodies. The driver grows a column by a quarter at a time,
// and so would copy each five times. It cannot be told a size, but keeps its buffer
// when it is emptied.
func reserve(batch driver.Batch, size int) error {
	for _, column := range batch.Columns() {
		if column.Name() == "body" && size > 0 {
			defer column.Reset()
			return column.AppendRow(make([]byte, size))
		}
	}
	return nil
}
