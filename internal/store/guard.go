package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// A Guard runs a write, and fails if the server's answer to it cannot be trusted.
type Guard func(ctx context.Context, write func() error) error

// GuardWrites passes every later write through a guard. Call it before the store is shared.
func (s *Store) GuardWrites(guard Guard) {
	s.conn, s.bulk = guardedConn{s.conn, guard}, guardedConn{s.bulk, guard}
}

type guardedConn struct {
	driver.Conn
	guard Guard
}

func (c guardedConn) Exec(ctx context.Context, query string, args ...any) error {
	return c.guard(ctx, func() error { return c.Conn.Exec(ctx, query, args...) })
}

func (c guardedConn) PrepareBatch(
	ctx context.Context, query string, o ...driver.PrepareBatchOption,
) (driver.Batch, error) {
	batch, err := c.Conn.PrepareBatch(ctx, query, o...)
	if err != nil {
		return nil, err
	}
	return guardedBatch{batch, func() error { return c.guard(ctx, batch.Send) }}, nil
}

type guardedBatch struct {
	driver.Batch
	send func() error
}

func (b guardedBatch) Send() error { return b.send() }
