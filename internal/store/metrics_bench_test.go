package store

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded/embeddedtest"
)

// BenchmarkScrape reads the metrics of a day's incidents behind histories of
// different lengths. The readings but for the reviews should read about as many rows.
func BenchmarkScrape(b *testing.B) {
	for _, incidents := range []int{20_000, 400_000} {
		var rows atomic.Uint64
		s := open(b, embeddedtest.ClickHouse(b).Native)
		ctx := clickhouse.Context(b.Context(), clickhouse.WithProgress(func(p *clickhouse.Progress) { rows.Add(p.Rows) }))
		// One a minute, going back from now. One in 2,000 of the newest is still open.
		check(b, s.conn.Exec(ctx, fmt.Sprintf(`
			INSERT INTO revision_log (id, revision, revised, anchor, resource_id, control_plane, severity, start_earliest, start_latest, end_latest)
			WITH now64(3) - toIntervalMinute(number + 1) AS start
			SELECT hex(sipHash64(number)), 1, start, start, toString(intDiv(number, 10)), 'prod', 'low', start, start,
				if(number < 20000 AND number %% 2000 = 0, NULL, start + 30)
			FROM numbers(%d)`, incidents)))
		_, err := s.Totals(ctx)
		check(b, err)

		for name, read := range map[string]func(now time.Time) error{
			"incidents": func(now time.Time) error {
				return s.EachRecent(ctx, drift.Span{From: now.Add(-24 * time.Hour), Until: now}, func(Glance) error { return nil })
			},
			"totals after a revision": func(now time.Time) error {
				check(b, s.addRevisions(ctx, []drift.Incident{{ID: now.String(), Record: drift.Record{Revision: 1, Revised: now}}}))
				_, err := s.Totals(ctx)
				return err
			},
			"reviews": func(now time.Time) error {
				_, err := s.ReviewQueues(ctx, now, time.Hour)
				return err
			},
		} {
			b.Run(fmt.Sprint(name, "/", incidents), func(b *testing.B) {
				rows.Store(0)
				for b.Loop() {
					check(b, read(time.Now()))
				}
				b.ReportMetric(float64(rows.Load())/float64(b.N), "rows/op")
			})
		}
	}
}
