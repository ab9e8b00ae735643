package store

import (
	"cmp"
	"context"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// These stand in for storetest, which this package's own tests cannot import.

func (s *Store) addEvidence(ctx context.Context, batch []drift.Evidence, at time.Time) error {
	rows, err := WithLedgerRows(batch, unlogged)
	return cmp.Or(err, s.Project(ctx, ledger.Entry{Head: ledger.Head{Time: at}}, Records{Evidence: rows}))
}

func (s *Store) addCoverage(ctx context.Context, reports []drift.Evidence) error {
	rows, err := WithLedgerRows(reports, unlogged)
	return cmp.Or(err, s.Project(ctx, ledger.Entry{}, Records{Coverage: rows}))
}

func (s *Store) addRevisions(ctx context.Context, revisions []drift.Incident) error {
	rows, err := WithLedgerRows(revisions, unlogged)
	return cmp.Or(err, s.projectRevisions(ctx, rows))
}

func (s *Store) addReviews(ctx context.Context, reviews []drift.Review) error {
	rows, err := WithLedgerRows(reviews, unlogged)
	return cmp.Or(err, s.Project(ctx, ledger.Entry{}, Records{Reviews: rows}))
}

func unlogged[T any](value T) (ledger.Row, error) {
	body, err := encode(value)
	return ledger.Row{Body: body}, err
}
