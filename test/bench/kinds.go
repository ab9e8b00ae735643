package main

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func benchKinds(ctx context.Context, b *bench) error {
	c, err := startWidgetCluster(b.dir)
	if err != nil {
		return err
	}
	defer c.Stop()
	names, err := c.furnish(ctx, b.scaled(100))
	if err != nil {
		return err
	}
	observations := usedKinds * len(names)
	few, err := b.collectorMemory(ctx, c, observations)
	if err != nil {
		return err
	}

	installed := usedKinds + b.scaled(2000-usedKinds)
	b.logf("installing %d kinds", installed)
	if err := c.install(ctx, usedKinds, installed); err != nil {
		return err
	}
	b.logf("watching them")
	w, err := b.watch(ctx, c, "more-data")
	if err != nil {
		return err
	}
	defer w.stop()
	if err := w.published(ctx, observations); err != nil {
		return err
	}
	// Ready is the collector's own word. The API server counts the watches.
	if err := w.collector.until(ctx, time.Second, func() error { return c.hasWatches(ctx, installed) }); err != nil {
		return err
	}
	many, err := w.collector.resting()
	if err != nil {
		return err
	}
	b.report(figure{
		work: fmt.Sprintf("Collector, ready and watching all of %d kinds", installed), got: size(many.now),
		against: fmt.Sprintf("%d kinds", usedKinds), baseline: size(few.now), aim: 2,
	})

	const rounds = 4
	var after [rounds]memory
	for round := range rounds {
		// Each round also brings a kind into use, and out of it again.
		changes, err := c.churn(ctx, names, round, installed-1-round%(installed-usedKinds))
		if observations += changes; err == nil {
			err = w.published(ctx, observations)
		}
		if err == nil {
			after[round], err = w.collector.resting()
		}
		if err != nil {
			return err
		}
	}
	b.report(figure{
		work: fmt.Sprintf("The same after %d changes", observations-usedKinds*len(names)), got: size(after[rounds-1].now),
		against: "after a quarter of them", baseline: size(after[0].now), must: 1.2,
	})
	return nil
}

func (c *widgetCluster) hasWatches(ctx context.Context, kinds int) error {
	metrics, err := c.api.Get().AbsPath("metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if n := total(metrics, "apiserver_longrunning_requests", widgetDomain); err == nil && n != kinds {
		err = fmt.Errorf("the API server has %d watches on %d kinds", n, kinds)
	}
	return err
}

// churn changes every resource, and makes and deletes others in an idle kind.
// It returns how many observations that gives.
func (c *widgetCluster) churn(ctx context.Context, names []string, round, idle int) (int, error) {
	passing, err := c.create(ctx, idle, 3*len(names))
	if err != nil {
		return 0, err
	}
	group, sending := requests(ctx)
	patch := func(kind int, name, change string) {
		group.Go(func() error {
			return c.api.Patch(types.MergePatchType).AbsPath(widgetPath(kind), name).Body([]byte(change)).Do(sending).Error()
		})
	}
	for _, name := range names {
		for kind := range usedKinds {
			patch(kind, name, fmt.Sprintf(`{"status":{"atProvider":{"revision":%d}}}`, round))
		}
	}
	for _, name := range passing {
		patch(idle, name, `{"metadata":{"finalizers":null}}`)
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	return usedKinds*len(names) + 2*len(passing), c.api.Delete().AbsPath(widgetPath(idle)).Do(ctx).Error()
}
