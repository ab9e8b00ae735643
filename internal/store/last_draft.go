package store

import (
	"context"
	"time"
)

// A DraftMark is the time of a ledger entry that held coverage without leaves.
type DraftMark struct {
	Time time.Time `ch:"time"`
	// Seal takes the ledger's key to make.
	Seal string `ch:"seal"`
}

// MarkDraft stores a mark, in place of earlier ones.
func (s *Store) MarkDraft(ctx context.Context, mark DraftMark) error {
	return insertRows(ctx, s, "last_draft", []DraftMark{mark})
}

// LastDraft returns the latest mark, or the zero one.
func (s *Store) LastDraft(ctx context.Context) (DraftMark, error) {
	return one[DraftMark](ctx, s, query{name: "last_draft"})
}
