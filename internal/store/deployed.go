package store

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Deployed returns the facts under some index keys within a span, and for each
// key the nearest on either side, in no order.
func (s *Store) Deployed(ctx context.Context, subjects []drift.IndexKey, within drift.Span) ([]drift.Evidence, error) {
	return bodies[drift.Evidence](ctx, s,
		query{name: "deployed", params: period(within), sets: sets{"subjects": keys(subjects)}})
}
