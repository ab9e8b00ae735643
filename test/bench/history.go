package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

const (
	oneDay     = 24 * time.Hour
	oneYear    = 365 * oneDay
	smallFleet = 200
	// batchTurns is how often each batch is timed.
	batchTurns = 41
)

// benchHistory times the batch that brings one change and its revert: for a new
// resource in a small fleet, for an old one, and in a large fleet.
func benchHistory(ctx context.Context, b *bench) (err error) {
	small, large := max(b.scaled(smallFleet), batchTurns), b.scaled(100*smallFleet)
	old := pipelinetest.Bucket{Plane: "prod", Name: "old"}
	member := func(i int) pipelinetest.Bucket {
		return pipelinetest.Bucket{Plane: "prod", Name: fmt.Sprint("bucket-", i)}
	}
	cases := []struct {
		work     string
		fleet    int
		past     []drift.Evidence
		changed  func(turn int) pipelinetest.Bucket
		pipeline *pipeline.Pipeline
		took     []time.Duration
	}{
		{work: fmt.Sprint("a new resource among ", small), fleet: small, changed: member},
		{
			work: "A batch for a resource with a year of history", fleet: small, past: yearOf(old),
			changed: func(int) pipelinetest.Bucket { return old },
		},
		{work: fmt.Sprint("A batch for a new resource among ", large), fleet: large, changed: member},
	}
	for i := range cases {
		c := &cases[i]
		var shut func()
		c.pipeline, shut, err = openPipeline(ctx, filepath.Join(b.dir, fmt.Sprint(i)))
		if err != nil {
			return err
		}
		defer shut()
		past := slices.Concat(c.past, coveredUntil(oneYear))
		for n := range c.fleet {
			past = append(append(past, member(n).Seen(oneYear-2*time.Hour, true)...),
				changeOf(member(n), oneYear-time.Hour, 1)...)
		}
		for batch := range slices.Chunk(past, 12_000) {
			if err := c.pipeline.Offer(ctx, batch); err != nil {
				return err
			}
		}
	}
	// They take turns, so that what disturbs one disturbs the others.
	for turn := range batchTurns {
		at := oneYear + time.Duration(turn+1)*time.Hour
		for i := range cases {
			c := &cases[i]
			bucket, count := c.changed(turn), 2
			if bucket == old {
				count = 366 + turn
			}
			began := time.Now()
			if err := c.pipeline.Offer(ctx,
				append(changeOf(bucket, at, count), coveredUntil(at+time.Minute)...)); err != nil {
				return err
			}
			c.took = append(c.took, time.Since(began))
		}
	}
	for i, c := range cases {
		want := c.fleet + batchTurns
		if c.past != nil {
			want += 365
		}
		if found, err := c.pipeline.Store.Count(ctx, drift.Filter{}); err != nil || found != want {
			return errors.Join(err, fmt.Errorf("%s: %d incidents are stored, and %d should be", c.work, found, want))
		}
		if i > 0 {
			b.report(figure{
				work: c.work, got: seconds(percentile(c.took, 50)), against: cases[0].work,
				baseline: seconds(percentile(cases[0].took, 50)), must: 2, aim: 1.1,
			})
		}
	}
	return nil
}

// changeOf is the count-th change to a bucket, with its revert.
func changeOf(b pipelinetest.Bucket, at time.Duration, count int) []drift.Evidence {
	return slices.Concat(b.Opened(at-4*time.Minute), b.Reverted(at, count), b.Closed(at+time.Second))
}

// yearOf is an observation every hour and an incident every day.
func yearOf(b pipelinetest.Bucket) (evidence []drift.Evidence) {
	for at := time.Duration(0); at < oneYear; at += time.Hour {
		evidence = append(evidence, b.Seen(at, true)...)
		if at%oneDay == 0 {
			evidence = append(evidence, changeOf(b, at+30*time.Minute, int(at/oneDay)+1)...)
		}
	}
	return evidence
}

func coveredUntil(at time.Duration) []drift.Evidence {
	return append(pipelinetest.Watched("prod", 0, at), pipelinetest.Read(0, at)...)
}

func percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*percent+99)/100-1]
}

// openPipeline starts a pipeline with a ClickHouse and a NATS of its own.
func openPipeline(ctx context.Context, dir string) (_ *pipeline.Pipeline, shut func(), err error) {
	library, err := embedded.Locate(ctx, os.Stderr)
	if err != nil {
		return nil, nil, err
	}
	folder, err := embedded.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	o := pipeline.Options{Log: slog.New(slog.DiscardHandler)}
	var (
		dsn     string
		nats    bus.Flags
		keyFile = filepath.Join(dir, "ledger.key")
	)
	shut = func() {
		if o.Bus != nil {
			o.Bus.Close()
		}
		folder.Close()
	}
	for _, step := range []func(){
		func() { dsn, err = folder.ClickHouse(ctx, library, o.Log) },
		func() { o.Store, err = store.Open(ctx, dsn) },
		func() { nats, err = folder.NATS(ctx, o.Log) },
		func() { o.Bus, err = bus.Connect(ctx, nats, o.Log) },
		func() { err = ledger.MakeKey(keyFile) },
		func() { o.Key, err = ledger.ReadKey(keyFile) },
		func() {
			o.Settings, o.Rules, err = ruleset.Load([]string{pipelinetest.Provider}, 10*time.Minute, nil, "", nil)
		},
	} {
		step()
		if err != nil {
			shut()
			return nil, nil, err
		}
	}
	return pipeline.New(o), shut, nil
}
