package store

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// insertColumns writes a single block, as insert does. It is for the tables with a
// row for each fact, where reflecting on rows and copying their bodies would show.
func insertColumns(ctx context.Context, conn driver.Conn, table string, columns proto.Input) error {
	settings := timeLimit(ctx)
	// Replacing within the block would copy it once more, and every reader allows for repeats.
	settings["optimize_on_insert"] = 0
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(settings))
	inserter := conn.(driver.InputInserter) //nolint:forcetypeassert // as is all that clickhouse.Open returns
	return failed("ClickHouse insert into "+table,
		inserter.InsertInput(ctx, "INSERT INTO "+table+" "+columns.Columns(), columns))
}

// gather fills a column with one value of each row.
func gather[Row, T any, Column interface{ Append(T) }](into Column, rows []Row, value func(*Row) T) Column {
	for i := range rows {
		into.Append(value(&rows[i]))
	}
	return into
}

func textColumn[Row any](rows []Row, value func(*Row) string) *texts {
	return gather(new(make(texts, 0, len(rows))), rows, value)
}

func wordColumn[Row any](rows []Row, value func(*Row) string) *proto.ColLowCardinality[string] {
	return gather(new(proto.ColStr).LowCardinality(), rows, value)
}

func timeColumn[Row any](rows []Row, value func(*Row) time.Time) *proto.ColDateTime64 {
	return gather(new(proto.ColDateTime64).WithPrecision(proto.PrecisionMilli).WithLocation(time.UTC), rows, value)
}

// texts are a String column whose bytes are copied only into the request.
type texts []string

func (t *texts) Append(text string)          { *t = append(*t, text) }
func (t *texts) Type() proto.ColumnType      { return proto.ColumnTypeString }
func (t *texts) Rows() int                   { return len(*t) }
func (t *texts) WriteColumn(w *proto.Writer) { w.ChainBuffer(t.EncodeColumn) }

func (t *texts) EncodeColumn(b *proto.Buffer) {
	const lengthBytes = 4 // enough for any body
	size := 0
	for _, text := range *t {
		size += lengthBytes + len(text)
	}
	b.Buf = slices.Grow(b.Buf, size)
	for _, text := range *t {
		b.PutString(text)
	}
}
