// Package storetest puts fixtures into a store. They get no leaves in the ledger,
// so an audit calls them slipped in.
package storetest

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// AddEvidence stores evidence as of a time.
func AddEvidence(ctx context.Context, s *store.Store, batch []drift.Evidence, at time.Time) error {
	rows, err := store.WithLedgerRows(batch, unlogged)
	return cmp.Or(err, s.Project(ctx, ledger.Entry{Head: ledger.Head{Time: at}}, store.Records{Evidence: rows}))
}

// AddCoverage stores reports of coverage.
func AddCoverage(ctx context.Context, s *store.Store, reports []drift.Evidence) error {
	rows, err := store.WithLedgerRows(reports, unlogged)
	return cmp.Or(err, s.Project(ctx, ledger.Entry{}, store.Records{Coverage: rows}))
}

// AddRevisions stores revisions of incidents.
func AddRevisions(ctx context.Context, s *store.Store, revisions []drift.Incident) error {
	rows, err := store.WithLedgerRows(revisions, unlogged)
	return cmp.Or(err, s.Project(ctx, ledger.Entry{}, store.Records{Revisions: rows}))
}

// AddReviews stores reviews.
func AddReviews(ctx context.Context, s *store.Store, reviews []drift.Review) error {
	rows, err := store.WithLedgerRows(reviews, unlogged)
	return cmp.Or(err, s.Project(ctx, ledger.Entry{}, store.Records{Reviews: rows}))
}

// ReviewsInto returns what a desk needs to store its reviews.
func ReviewsInto(s *store.Store) func(context.Context, []drift.Review) error {
	return func(ctx context.Context, reviews []drift.Review) error { return AddReviews(ctx, s, reviews) }
}

func unlogged[T any](value T) (ledger.Row, error) {
	body, err := json.Marshal(value, json.Deterministic(true))
	return ledger.Row{Body: string(body)}, err
}
