package reporter

import (
	"context"
	"fmt"
	"io"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/text"
)

// SampleFlags draw a sample that anyone can draw again.
type SampleFlags struct {
	Sample *int   `group:"Sample" env:"-" placeholder:"N" help:"Only the N incidents for which SHA-256 of SEED:ID is lowest."`
	Seed   string `group:"Sample" env:"-" placeholder:"TEXT" help:"Any text, best one that the auditor chooses. The same seed gives the same sample."`
}

// size returns that of the sample, or zero if none is asked for.
func (f SampleFlags) size() (int, error) {
	if f.Sample == nil && f.Seed == "" {
		return 0, nil
	}
	size := -1 // which is refused, as 0 must be
	if f.Sample != nil && *f.Sample != 0 {
		size = *f.Sample
	}
	if err := drift.CheckSample(size, f.Seed); err != nil {
		return 0, fmt.Errorf("--sample and --seed: %w", err)
	}
	return size, nil
}

// describeSample says how the incidents that a filter selects were drawn, if they are a sample.
func describeSample(ctx context.Context, w io.Writer, service *client.Client, f drift.Filter) error {
	size, seed := f.Sample, f.Seed
	if size == 0 {
		return nil
	}
	f.Sample, f.Seed = 0, ""
	population, err := service.Count(ctx, f)
	if err != nil {
		return fmt.Errorf("the sample is whole, but out of how many is not known: %w", err)
	}
	_, err = fmt.Fprintf(w, "This is a sample of %s.\n", text.Plain(render.Sample(size, population, seed)))
	return err
}
