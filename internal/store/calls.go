package store

import (
	"context"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

type callRow struct {
	Time      time.Time `ch:"time"`
	ID        string    `ch:"id"`
	Account   string    `ch:"account"`
	Region    string    `ch:"region"`
	Source    string    `ch:"event_source"`
	Name      string    `ch:"event_name"`
	Unmatched bool      `ch:"unmatched"`
	Updated   time.Time `ch:"updated"`
}

// CountUnmatched counts calls as being about no resource, until Discount says
// otherwise. However often a call is given, it counts once.
func (s *Store) CountUnmatched(ctx context.Context, calls []drift.Evidence, at time.Time) error {
	return insert(ctx, s, "call_matches", calls, func(e drift.Evidence) (callRow, error) {
		return callRow{
			Time: e.Time, ID: e.ID, Account: e.Call.Account, Region: e.Call.Region,
			Source: e.Call.Source, Name: e.Call.Name, Unmatched: true, Updated: at,
		}, nil
	})
}

// ClearUnmatched stops counting calls as unmatched. It writes nothing for those that
// did not count.
func (s *Store) ClearUnmatched(ctx context.Context, calls []drift.Evidence, at time.Time) error {
	if len(calls) == 0 {
		return nil
	}
	members := make([]member, len(calls))
	for i, e := range calls {
		members[i] = member{e.ID, e.Time}
	}
	return s.exec(ctx, query{name: "match", params: params{"at": at}, sets: sets{"calls": members}})
}

// Unmatched counts a period's calls that were about no resource, the commonest first.
func (s *Store) Unmatched(ctx context.Context, within drift.Span) ([]coverage.Unmatched, error) {
	rows, err := all[struct {
		callRow
		Count uint64 `ch:"count"`
	}](ctx, s, query{name: "unmatched", params: period(within)})
	counts := make([]coverage.Unmatched, len(rows))
	for i, row := range rows {
		counts[i] = coverage.Unmatched{
			Account: row.Account, Region: row.Region, Source: row.Source, Name: row.Name, Count: int(row.Count),
		}
	}
	return counts, err
}
