package store

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
)

// countedSignOffs are those of a list whose changes are counted, since each takes a pass over the revisions.
const countedSignOffs = 12

// ListSignOffs is SignOffs, with how much has changed since each of the latest.
func (s *Store) ListSignOffs(ctx context.Context, f drift.Filter) ([]signoff.ListedSignOff, error) {
	found, err := s.SignOffs(ctx, f)
	if err != nil {
		return nil, err
	}
	listed := make([]signoff.ListedSignOff, len(found))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(2)
	for i, signed := range found {
		listed[i].SignOff = signed
		if i < countedSignOffs {
			reads.Go(func() error {
				changes, _, err := s.countChanges(ctx, signed, time.Now(), "", 1)
				listed[i].Changed = &changes.Count
				return err
			})
		}
	}
	return listed, reads.Wait()
}

// ChangesSince returns what has changed in a signed period, with up to limit incidents from a cursor on.
func (s *Store) ChangesSince(
	ctx context.Context, signed signoff.SignOff, cursor string, limit int,
) (signoff.Changes, error) {
	now := drift.Instant(time.Now())
	changes, changed, err := s.countChanges(ctx, signed, now, cursor, limit+1)
	if err != nil {
		return signoff.Changes{}, err
	}
	if len(changed) > limit {
		changed, changes.Next = changed[:limit], changed[limit-1].ID
	}
	changes.Totals, err = s.PeriodTotals(ctx, signedScope(signed))
	if err != nil {
		return signoff.Changes{}, err
	}
	changes.Incidents, err = s.describeChanges(ctx, signed, now, changed)
	return changes, err
}

func signedScope(signed signoff.SignOff) drift.Filter {
	return drift.Filter{From: signed.Period.From, To: signed.Period.Until, ControlPlane: signed.ControlPlane}
}

type changedRow struct {
	ID         string `ch:"id"`
	ResourceID string `ch:"resource_id"`
	Total      uint64 `ch:"total"`
}

func signedParams(signed signoff.SignOff) params {
	p := period(signed.Period)
	p["signed"], p["last_review"], p["control_plane"] = signed.Time, signed.LastReview, signed.ControlPlane
	return p
}

// countChanges returns the Count and the BlindSpots, and the changed incidents after an ID.
func (s *Store) countChanges(
	ctx context.Context, signed signoff.SignOff, now time.Time, after string, limit int,
) (changes signoff.Changes, changed []changedRow, err error) {
	survey, err := s.VisibleBlindSpots(ctx, signed.ControlPlane, nil, signed.Period)
	if err != nil {
		return signoff.Changes{}, nil, err
	}
	count, err := s.CountInventory(ctx, signedScope(signed))
	if err != nil {
		return signoff.Changes{}, nil, err
	}
	changes.BlindSpots, changes.Count.UnlistedSpots = signed.SpotChanges(signoff.SpotsOf(survey))
	changes.Count.BlindSpots, changes.Count.Resources = len(changes.BlindSpots), count.Resources-signed.Totals.Resources

	q := query{name: "signoff_changed", params: signedParams(signed)}
	q.params["now"], q.params["after"], q.params["limit"] = now, after, limit
	changed, err = all[changedRow](ctx, s, q)
	if len(changed) > 0 {
		changes.Count.Incidents = int(changed[0].Total)
	}
	// The query puts the earlier pages last, so that it has a total even past the end.
	return changes, slices.DeleteFunc(changed, func(row changedRow) bool { return row.ID <= after }), err
}

func (s *Store) describeChanges(
	ctx context.Context, signed signoff.SignOff, now time.Time, changed []changedRow,
) (described []signoff.IncidentChange, _ error) {
	if len(changed) == 0 {
		return nil, nil
	}
	of := sets{}
	for _, row := range changed {
		of["ids"], of["resources"] = append(of["ids"], member{key: row.ID}), append(of["resources"],
			member{key: row.ResourceID})
	}
	revisions, err := bodies[drift.Incident](ctx, s,
		query{name: "signoff_revisions", params: signedParams(signed), sets: of})
	if err != nil {
		return nil, err
	}
	for _, in := range revisions {
		of["ids"] = append(of["ids"], keys(in.FormerIDs)...)
	}
	reviews, err := bodies[drift.Review](ctx, s, query{name: "signoff_reviews", sets: of})
	if err != nil {
		return nil, err
	}
	return signed.IncidentChanges(revisions, reviews, now), nil
}
