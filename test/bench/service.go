package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/driftwindow/driftwindow/internal/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/test/load"
)

// benchService imports and replays a recording, and then one of ten times the size.
func benchService(ctx context.Context, b *bench) error {
	var served, replayed [2]usage
	for i, times := range []float64{1, 10} {
		r, err := b.recording(times)
		if err != nil {
			return err
		}
		b.logf("%d resources, %d records, %d incidents", r.Resources, r.Records, r.Incidents)
		if i == 0 {
			served[i], err = b.reportImport(ctx, r)
		} else {
			served[i], _, err = b.importAll(ctx, r)
		}
		if err != nil {
			return err
		}
		if replayed[i], err = b.replay(ctx, r); err != nil {
			return err
		}
	}
	for _, f := range []figure{
		{work: "Import at ten times the size: time", got: seconds(served[1].wall), baseline: seconds(served[0].wall)},
		{work: "Import at ten times the size: memory of reporter and ClickHouse", got: size(served[1].peak), baseline: size(served[0].peak)},
		{work: "Replay at ten times the size: time", got: seconds(replayed[1].wall), baseline: seconds(replayed[0].wall)},
		{work: "Replay at ten times the size: memory", got: size(replayed[1].peak), baseline: size(replayed[0].peak)},
	} {
		f.against, f.must, f.aim = "at the first size", 12, 10
		b.report(f)
	}
	return nil
}

// reportImport reports the fastest of three imports, and what the last has stored.
func (b *bench) reportImport(ctx context.Context, r load.Recording) (used usage, _ error) {
	var dataDir string
	best, err := inTurns(3, gunzip(ctx, r), func() (_ time.Duration, err error) {
		used, dataDir, err = b.importAll(ctx, r)
		return used.wall, err
	})
	if err != nil {
		return usage{}, err
	}
	used.wall = best[1]
	b.report(figure{
		work: fmt.Sprintf("Import of %d resources, until %d incidents are listed", r.Resources, r.Incidents),
		got:  seconds(used.wall), against: "`gzip -dc`", baseline: seconds(best[0]), must: 10, aim: 4,
	})
	return used, b.reportStorage(ctx, dataDir, r)
}

// importAll times an import into an empty service until all its incidents are
// listed, and returns the data folder that it leaves.
func (b *bench) importAll(ctx context.Context, r load.Recording) (used usage, dataDir string, _ error) {
	s, err := b.serve(ctx, "data-"+rand.Text())
	if err != nil {
		return usage{}, "", err
	}
	defer s.stop()
	began := time.Now()
	if _, err := run(b.command(ctx, "collector", "import", "--control-plane", "prod", "--data-dir", s.dataDir, "--kube", r.Kube, "--cloudtrail", r.Trail)); err != nil {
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
		for in, err := range api.Incidents(ctx, client.Filter{}) {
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
	cmd := b.command(ctx, "reporter", append([]string{"replay", "--kube", r.Kube, "--cloudtrail", r.Trail, "--output", "json"}, load.Rules()...)...)
	var out bytes.Buffer
	cmd.Stdout = &out
	used, err := run(cmd)
	if found := bytes.Count(out.Bytes(), []byte("\n")); err == nil && found != r.Incidents {
		err = fmt.Errorf("replay found %d of %d incidents", found, r.Incidents)
	}
	return used, err
}
