package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// An IndexEntry is a fact with the index keys under which it is to be found.
type IndexEntry struct {
	Evidence drift.Evidence
	// Body is the Evidence's JSON, if that is at hand.
	Body string
	Keys []drift.IndexKey
	// Replaced are the places in which lower-ranked copies of the fact were indexed.
	Replaced []IndexPosition
}

// An IndexPosition is where a fact is indexed.
type IndexPosition struct {
	Key  drift.IndexKey
	Time time.Time
}

const indexTable = "subject_evidence"

type indexRow struct {
	Key  string    `ch:"subject"`
	Time time.Time `ch:"time"`
	ID   string    `ch:"id"`
	Rank uint8     `ch:"authority"`
	Body string    `ch:"body"`
}

// IndexEvidence stores facts under their index keys, in place of any lower-ranked copies.
func (s *Store) IndexEvidence(ctx context.Context, entries []IndexEntry) error {
	rows, err := parallel.Map(entries, func(f IndexEntry) (rows []indexRow, err error) {
		e := f.Evidence
		for _, place := range f.Replaced {
			if !place.Time.Equal(e.Time) || !slices.Contains(f.Keys, place.Key) {
				rows = append(rows,
					indexRow{Key: string(place.Key), Time: place.Time, ID: e.ID, Rank: e.Origin.Rank()})
			}
		}
		if f.Body == "" {
			f.Body, err = encode(e)
		}
		for _, key := range f.Keys {
			rows = append(rows,
				indexRow{Key: string(key), Time: e.Time, ID: e.ID, Rank: e.Origin.Rank(), Body: f.Body})
		}
		return rows, err
	})
	if err != nil {
		return err
	}
	return insertRows(ctx, s, indexTable, slices.Concat(rows...))
}

// decodeAtOnce rows keep all processors busy, and avoid holding every body as text too.
const decodeAtOnce = 1024

// IndexedEvidence returns the evidence under each index key from the given time on, in no
// order.
func (s *Store) IndexedEvidence(
	ctx context.Context, since map[drift.IndexKey]time.Time,
) (map[drift.IndexKey][]*drift.Evidence, error) {
	if len(since) == 0 {
		return nil, nil
	}
	type row struct {
		Subjects []string `ch:"subjects"`
		Body     string   `ch:"body"`
	}
	var rows []row
	indexed := make(map[drift.IndexKey][]*drift.Evidence, len(since))
	flush := func() error {
		evidence, err := parallel.Map(rows, func(r row) (drift.Evidence, error) {
			return decode[drift.Evidence](r.Body)
		})
		for i := range evidence {
			for _, name := range rows[i].Subjects {
				if key := drift.IndexKey(name); !evidence[i].Time.Before(since[key]) {
					indexed[key] = append(indexed[key], &evidence[i])
				}
			}
		}
		rows = rows[:0]
		return err
	}
	err := stream(ctx, s, tiered(since), func(r row) error {
		rows = append(rows, r)
		if len(rows) < decodeAtOnce {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return indexed, err
}

// tiered groups index keys by how far they reach back, as indexed.sql wants them.
func tiered(since map[drift.IndexKey]time.Time) query {
	ages := [...]time.Duration{time.Hour, 48 * time.Hour, 20 * 365 * 24 * time.Hour}
	var newest time.Time
	for _, t := range since {
		newest = drift.Later(newest, t)
	}
	var tiers [len(ages) + 1][]member
	for key, t := range since {
		tier, _ := slices.BinarySearch(ages[:], newest.Sub(t))
		tiers[tier] = append(tiers[tier], member{string(key), t})
	}
	q := query{name: "indexed", params: params{}, sets: sets{}}
	for tier, members := range tiers {
		oldest := never()
		for _, m := range members {
			oldest = drift.Earlier(oldest, m.time)
		}
		q.sets["tier"+strconv.Itoa(tier)], q.params["since"+strconv.Itoa(tier)] = members, oldest
	}
	return q
}

// A Reader is a resource that reads the evidence under an index key.
type Reader struct {
	Key      drift.IndexKey
	Resource drift.ResourceID
}

type readerRow struct {
	Key        string `ch:"subject"`
	ResourceID string `ch:"resource_id"`
}

// AddReaders records that resources read index keys.
func (s *Store) AddReaders(ctx context.Context, readers []Reader) error {
	return insert(ctx, s, "subject_readers", readers, func(r Reader) (readerRow, error) {
		return readerRow{string(r.Key), string(r.Resource)}, nil
	})
}

// Readers returns the readers of the given index keys.
func (s *Store) Readers(ctx context.Context, indexKeys []drift.IndexKey) ([]Reader, error) {
	if len(indexKeys) == 0 {
		return nil, nil
	}
	rows, err := all[readerRow](ctx, s, query{name: "readers", sets: sets{"subjects": keys(indexKeys)}})
	readers := make([]Reader, len(rows))
	for i, row := range rows {
		readers[i] = Reader{drift.IndexKey(row.Key), drift.ResourceID(row.ResourceID)}
	}
	return readers, err
}
