package feed

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Probe is the result of trying a channel once, without consuming anything.
type Probe struct {
	Channel drift.Channel
	Name    string
	// Scopes are the accounts and regions that the channel can report coverage of.
	Scopes []drift.Scope
	// Actors made the calls in a small sample of recent records, reads included.
	Actors []drift.Actor
	// Warnings name what works, but perhaps not as the user expects.
	Warnings []string
	// Omissions name the writes that the channel will never have, and what to do.
	Omissions []string
	Err       error
}

// Probe tries every channel, and samples its recent records.
func (f *Feeds) Probe(ctx context.Context) []Probe { return f.probe(ctx, true) }

func (f *Feeds) probe(ctx context.Context, sample bool) []Probe {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probes := make([]Probe, len(f.channels))
	var probing sync.WaitGroup
	for i, c := range f.channels {
		probing.Go(func() { probes[i] = c.probe(ctx, sample) })
	}
	probing.Wait()
	return probes
}

// Check reports a mistake in the set-up: a kind of channel of which nothing
// works, for a reason that waiting will not fix. One bad account or region
// among good ones is left to Run, which reports it and keeps trying.
func (f *Feeds) Check(ctx context.Context) error {
	probes := f.probe(ctx, false)
	for _, p := range probes {
		hopeful := func(o Probe) bool { return o.Channel == p.Channel && (o.Err == nil || passing(o.Err)) }
		if !slices.ContainsFunc(probes, hopeful) {
			return fmt.Errorf("%s: %w", p.Name, p.Err)
		}
		for _, warning := range slices.Concat(p.Omissions, p.Warnings) {
			f.opts.Log.Warn(warning, "source", p.Name)
		}
	}
	return nil
}

func (p *Probe) note(r cloudtrail.Record) error {
	p.Actors = append(p.Actors, r.Actor)
	return nil
}
