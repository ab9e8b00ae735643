package store

import (
	"context"
	"time"
)

// A WriteLock is a reporter's claim to be the one that writes.
type WriteLock struct {
	Holder string `ch:"holder"`
	// Sequence counts the holder's claims, so that a delayed one replaces none.
	Sequence uint64 `ch:"sequence"`
	// Seen is a time by ClickHouse's clock, after which the holder still had its lease.
	Seen time.Time `ch:"seen"`
	// Millis is how long the claim lasts from then. Zero gives the lock up.
	Millis uint32 `ch:"millis"`
}

// WriteLocks returns ClickHouse's time, and the last claim of each holder but one.
func (s *Store) WriteLocks(ctx context.Context, asker string) (now time.Time, others []WriteLock, _ error) {
	rows, err := all[WriteLock](ctx, s, query{name: "write_locks", params: params{"asker": asker}})
	for _, row := range rows {
		if row.Holder == "" {
			now = row.Seen
		} else {
			others = append(others, row)
		}
	}
	return now, others, err
}

// SetWriteLock stores a claim.
func (s *Store) SetWriteLock(ctx context.Context, claim WriteLock) error {
	claim.Seen = storable(claim.Seen)
	return insertRows(ctx, s, "write_locks", []WriteLock{claim})
}
