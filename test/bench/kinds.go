package main

import (
	"context"
	"fmt"
	"time"
)

func benchKinds(ctx context.Context, b *bench) error {
	installed, each := usedKinds+b.scaled(2000-usedKinds), b.scaled(100)
	small, err := startMockCluster(b.dir, usedKinds, each)
	if err != nil {
		return err
	}
	defer small.Close()
	observations := usedKinds * each
	few, err := b.collectorMemory(ctx, small, observations)
	if err != nil {
		return err
	}

	c, err := startMockCluster(b.dir, installed, each)
	if err != nil {
		return err
	}
	defer c.Close()
	w, err := b.watch(ctx, c, "more-data")
	if err != nil {
		return err
	}
	defer w.stop()
	resting := func() (memory, error) {
		if err := w.published(ctx, observations); err != nil {
			return memory{}, err
		}
		// Ready is the collector's own word, so the server counts the watches.
		err := w.collector.until(ctx, time.Second, func() error {
			if open := int(c.watches.Load()); open != installed {
				return fmt.Errorf("the server has %d watches on %d kinds", open, installed)
			}
			return nil
		})
		if err != nil {
			return memory{}, err
		}
		return w.collector.resting()
	}
	many, err := resting()
	if err != nil {
		return err
	}
	b.report(figure{
		work: fmt.Sprintf("Collector, ready and watching all of %d kinds", installed), got: size(many.now),
		against: fmt.Sprintf("%d kinds", usedKinds), baseline: size(few.now), aim: 2,
	})

	// The first rounds fill the outbox and the room that the garbage collector allows itself.
	const rounds = 8
	var after [rounds]memory
	for round := range rounds {
		observations += c.churn(installed - 1 - round%(installed-usedKinds))
		after[round], err = resting()
		if err != nil {
			return err
		}
		b.logf("%s after round %d", size(after[round].now), round+1)
	}
	b.report(figure{
		work: fmt.Sprintf("Its peak after %d changes", observations-usedKinds*each), got: size(after[rounds-1].peak),
		against: "after half of them", baseline: size(after[rounds/2-1].peak), must: 1.2,
	})
	return nil
}

// churn changes every resource twice, and makes and deletes others of an unused
// kind. It returns the number of changes.
func (c *mockCluster) churn(unused int) (changes int) {
	apply := func(kind *mockKind, objects [][]byte, steps ...string) {
		for _, step := range steps {
			for _, object := range objects {
				kind.change(step, object)
				changes++
			}
		}
	}
	for _, kind := range c.kinds[:usedKinds] {
		apply(kind, kind.listed, "MODIFIED", "MODIFIED")
	}
	apply(c.kinds[unused], manifests(unused, 5*len(c.kinds[0].listed)), "ADDED", "DELETED")
	return changes
}
