package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/driftwindow/driftwindow/internal/embedded"
)

const (
	fewIncidents  = 50_000
	manyIncidents = 5_000_000
)

// benchQueries times each read with 5 million incidents and with 50,000. Both
// fill the same 400 days, so any period has a hundred times as many in the one.
func benchQueries(ctx context.Context, b *bench) (err error) {
	library, err := embedded.Locate(ctx, os.Stderr)
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Second)
	var reads [2][]read
	for i, incidents := range []int{b.scaled(fewIncidents), b.scaled(manyIncidents)} {
		folder, err := embedded.Open(filepath.Join(b.dir, fmt.Sprint(incidents)))
		if err != nil {
			return err
		}
		defer folder.Close()
		dsn, err := folder.ClickHouse(ctx, library, slog.New(slog.DiscardHandler))
		if err != nil {
			return err
		}
		a, err := openArchive(ctx, dsn, now)
		if err != nil {
			return err
		}
		defer a.close()
		b.logf("generating %d incidents", incidents)
		if err := a.fill(ctx, incidents); err != nil {
			return err
		}
		if reads[i], err = a.reads(ctx); err != nil {
			return err
		}
	}
	for i, few := range reads[0] {
		baseline, took, failure := inTurns(ctx, few, reads[1][i])
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", few.name, failure))
			continue
		}
		f := figure{work: few.name, got: seconds(took), against: fmt.Sprint("with ", b.scaled(fewIncidents)), baseline: seconds(baseline)}
		if few.bounded {
			f.must, f.aim = 10, 3
		}
		b.report(f)
	}
	return err
}

// inTurns returns the least time of each of two reads. They alternate, so that
// what disturbs one disturbs the other.
func inTurns(ctx context.Context, few, many read) (baseline, took time.Duration, _ error) {
	turns, best := 2, [2]time.Duration{math.MaxInt64, math.MaxInt64}
	if few.bounded {
		turns = 7
	}
	for range turns {
		for i, r := range []read{few, many} {
			if r.prepare != nil {
				if err := r.prepare(ctx); err != nil {
					return 0, 0, err
				}
			}
			began := time.Now()
			if err := r.run(ctx); err != nil {
				return 0, 0, err
			}
			best[i] = min(best[i], time.Since(began))
		}
	}
	return best[0], best[1], nil
}
