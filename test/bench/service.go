package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/test/load"
)

// turns is how often the work is done at ten times the size, and at the first size before and after each.
const turns = 3

// benchService imports and replays a recording, and one of ten times the size.
func benchService(ctx context.Context, b *bench) error {
	small, err := b.recording(1)
	if err != nil {
		return err
	}
	large, err := b.recording(10)
	if err != nil {
		return err
	}
	imports, err := b.reportImport(ctx, small)
	if err != nil {
		return err
	}
	b.logf("now at ten times the size")
	served, err := between(imports, small, large, func(r load.Recording) (usage, error) {
		used, _, err := b.importAll(ctx, r)
		return used, err
	})
	if err != nil {
		return err
	}
	replay := func(r load.Recording) (usage, error) { return b.replay(ctx, r) }
	replays, err := repeat(replay, small)
	if err != nil {
		return err
	}
	replayed, err := between(replays, small, large, replay)
	if err != nil {
		return err
	}
	b.reportGrowth("Import", "memory of reporter and ClickHouse", served)
	b.reportGrowth("Replay", "memory", replayed)
	return nil
}

// A growth is what the same work took at two sizes.
type growth struct{ small, large []usage }

// between does the large work several times, and after each the small as often as before.
func between(before []usage, small, large load.Recording, work func(load.Recording) (usage, error)) (growth, error) {
	g := growth{small: before}
	for range turns {
		long, err := work(large)
		if err != nil {
			return growth{}, err
		}
		// This one pays for what the long run has left behind, and would raise the baseline.
		if _, err := work(small); err != nil {
			return growth{}, err
		}
		after, err := repeat(work, small)
		if err != nil {
			return growth{}, err
		}
		g.small, g.large = append(g.small, after...), append(g.large, long)
	}
	return g, nil
}

// reportGrowth holds the mean of the long runs to that of the short ones, since a
// long run cannot dodge what disturbs the machine as the fastest short one has.
func (b *bench) reportGrowth(work, memory string, g growth) {
	short, long := walls(g.small), walls(g.large)
	b.logf("%s took %s at the first size, and %s at ten times that", work, short, long)
	const against = "the mean at the first size"
	work, small, large := work+" at ten times the size: ", mean(g.small), mean(g.large)
	b.report(figure{
		work: work + "time", got: seconds(large.wall), against: against, baseline: seconds(small.wall), must: 12,
		aim: 10,
	})
	b.report(figure{
		work: work + "least time", got: seconds(slices.Min(long)), against: "the least at the first size",
		baseline: seconds(slices.Min(short)),
	})
	b.report(figure{
		work: work + memory, got: size(large.peak), against: against, baseline: size(small.peak), must: 12, aim: 10,
	})
}

func walls(runs []usage) (times []time.Duration) {
	for _, used := range runs {
		times = append(times, used.wall.Round(10*time.Millisecond))
	}
	return times
}

func repeat(work func(load.Recording) (usage, error), r load.Recording) (runs []usage, _ error) {
	for range turns {
		used, err := work(r)
		if err != nil {
			return nil, err
		}
		runs = append(runs, used)
	}
	return runs, nil
}

func mean(runs []usage) (m usage) {
	for _, used := range runs {
		m.wall += used.wall / time.Duration(len(runs))
		m.peak += used.peak / int64(len(runs))
	}
	return m
}

// reportImport reports the fastest of several imports and what the last has
// stored, and returns what each took.
func (b *bench) reportImport(ctx context.Context, r load.Recording) (runs []usage, _ error) {
	var dataDir string
	best, err := inTurns(turns, gunzip(ctx, r), func() (time.Duration, error) {
		used, dir, err := b.importAll(ctx, r)
		runs, dataDir = append(runs, used), dir
		return used.wall, err
	})
	if err != nil {
		return nil, err
	}
	b.report(figure{
		work: fmt.Sprintf("Import of %d resources, until %d incidents are listed", r.Resources, r.Incidents),
		got:  seconds(best[1]), against: "`gzip -dc`", baseline: seconds(best[0]), must: 10, aim: 4,
	})
	return runs, b.reportStorage(ctx, dataDir, r)
}

// importAll times an import into an empty service until all its incidents are
// listed, and returns the data folder that it leaves.
func (b *bench) importAll(ctx context.Context, r load.Recording) (used usage, dataDir string, _ error) {
	s, err := b.serve(ctx, "data-"+rand.Text())
	if err != nil {
		return usage{}, "", err
	}
	defer s.stop()
	if err := warm(ctx, r); err != nil {
		return usage{}, "", err
	}
	began := time.Now()
	if _, err := run(b.command(ctx, "collector", "import", "--control-plane", "prod", "--data-dir", s.dataDir, "--kube",
		r.Kube, "--cloudtrail", r.Trail)); err != nil {
		return usage{}, "", err
	}
	if err := s.drained(ctx); err != nil {
		return usage{}, "", err
	}
	api, err := client.New(s.url)
	if err != nil {
		return usage{}, "", err
	}
	err = s.until(ctx, 200*time.Millisecond, func() error {
		var listed struct {
			Incidents int `json:"incidents"`
		}
		if err := s.get(ctx, "/api/v1/overview", &listed); err != nil || listed.Incidents != r.Incidents {
			return errors.Join(err, fmt.Errorf("%d of %d incidents are listed", listed.Incidents, r.Incidents))
		}
		// The time counts only if they are also the right ones.
		used.wall = time.Since(began)
		outcomes := map[drift.Outcome]int{}
		for in, err := range api.Incidents(ctx, drift.Filter{}, "") {
			if err != nil {
				return err
			}
			outcomes[in.Outcome]++
		}
		if !maps.Equal(outcomes, r.Outcomes) {
			return fmt.Errorf("the outcomes are %v, and should be %v", outcomes, r.Outcomes)
		}
		return nil
	})
	if err == nil {
		used.peak, err = s.peak()
	}
	return used, s.dataDir, err
}

func (b *bench) replay(ctx context.Context, r load.Recording) (usage, error) {
	if err := warm(ctx, r); err != nil {
		return usage{}, err
	}
	cmd := b.command(ctx, "reporter",
		append([]string{"replay", "--kube", r.Kube, "--cloudtrail", r.Trail, "--output", "json"}, load.Rules()...)...)
	var out bytes.Buffer
	cmd.Stdout = &out
	used, err := run(cmd)
	if found := bytes.Count(out.Bytes(), []byte("\n")); err == nil && found != r.Incidents {
		err = fmt.Errorf("replay found %d of %d incidents", found, r.Incidents)
	}
	return used, err
}

// warm reads a recording into the system's cache. Otherwise a short run would find
// its files there, left by the run before it, and a long one might wait for the disk.
func warm(ctx context.Context, r load.Recording) error {
	_, err := run(exec.CommandContext(ctx, "cat", append([]string{r.Kube}, r.TrailFiles...)...))
	return err
}
