package store

import (
	"context"
	"time"
)

type termRow struct {
	Began time.Time `ch:"began"`
}

// BeginTerm notes that a writer began at a time of the ledger.
func (s *Store) BeginTerm(ctx context.Context, at time.Time) error {
	return insertRows(ctx, s, "last_term", []termRow{{at}})
}

// LastTerm returns when the latest writer began.
func (s *Store) LastTerm(ctx context.Context) (time.Time, error) {
	last, err := one[termRow](ctx, s, query{name: "last_term"})
	return last.Began, err
}
