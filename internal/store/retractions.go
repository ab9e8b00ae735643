package store

import (
	"context"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

type retractionRow struct {
	Import       string    `ch:"import_name"`
	Time         time.Time `ch:"time"`
	Collector    string    `ch:"collector"`
	Unnamed      bool      `ch:"unnamed"`
	ArrivedFrom  time.Time `ch:"arrived_from"`
	ArrivedUntil time.Time `ch:"arrived_until"`
	Spans        []string  `ch:"spans"`
	Body         string    `ch:"body"`
}

func retractionRowOf(r drift.Retraction, body string) retractionRow {
	row := retractionRow{
		Import: r.Import.Name, Time: r.Time, Collector: r.Import.Collector, Unnamed: r.Import.Unnamed(),
		ArrivedFrom: storable(r.Import.Arrived.From), ArrivedUntil: storable(r.Import.Arrived.Until), Body: body,
	}
	for _, span := range r.Import.Coverage {
		row.Spans = append(row.Spans, span.Name)
	}
	return row
}

// Retractions returns all that are stored.
func (s *Store) Retractions(ctx context.Context) (drift.Retractions, error) {
	return bodies[drift.Retraction](ctx, s, query{name: "retractions"})
}

// RetractionBodies returns their rows' bodies, in the order in which they were made.
func (s *Store) RetractionBodies(ctx context.Context) ([]string, error) {
	return texts[string](ctx, s, query{name: "retractions"})
}

// LoggedRetractions returns those that have leaves. One that someone added to the
// table must not decide what is recorded next.
func (s *Store) LoggedRetractions(ctx context.Context) (drift.Retractions, error) {
	texts, err := s.RetractionBodies(ctx)
	if err != nil {
		return nil, err
	}
	return loggedValues[drift.Retraction](ctx, s, ledger.Retraction, texts)
}

// RetractedIDs returns a page of the IDs of the facts that have a retracted copy, in order.
func (s *Store) RetractedIDs(ctx context.Context, after string, limit int) ([]string, error) {
	return page(ctx, s, "retracted_ids", after, limit)
}

// UnindexRetracted takes retracted copies out of the tables that correlation works with.
// They stay in the record.
func (s *Store) UnindexRetracted(ctx context.Context, retractions drift.Retractions, at time.Time) error {
	for _, r := range retractions {
		wrong := period(r.Import.Arrived)
		wrong["name"], wrong["collector"], wrong["unnamed"] = r.Import.Name, r.Import.Collector, r.Import.Unnamed()
		if err := s.exec(ctx, query{name: "retracted_unindex", params: wrong}); err != nil {
			return err
		}
	}
	return s.exec(ctx, query{name: "retracted_calls", params: params{"at": at}})
}
