package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// managedLife is how long a list may go by earlier managedScopes. It is less than
// the time between two heartbeats, so that coverage is hardly less fresh for it.
const managedLife = 10 * time.Second

// managedScopes are the part of a survey that takes reading every resource.
type managedScopes struct {
	taken   time.Time
	managed []coverage.Managed
	// horizon is the time before which incidents have expired, by the ledger's first leaves.
	horizon time.Time
	leaves  uint64
}

// A managedCache lets lists share managedScopes. A writer that stores a resource
// in a new place makes them stale at once, since that may be a new blind spot.
type managedCache struct {
	// reading is held while they are read, and mu only briefly, so that the writer never waits.
	reading, mu sync.Mutex
	last        managedScopes
	// open is since when each control plane, account and region of last has had resources.
	open map[coverage.Managed]time.Time
	// changed is when a resource was last stored that last does not account for.
	changed time.Time
}

// managedScopes returns those whose reading began no earlier than a time.
func (s *Store) managedScopes(ctx context.Context, since time.Time) (managedScopes, error) {
	c := &s.managed
	if last, fresh := c.get(since); fresh {
		return last, nil
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	last, fresh := c.get(since)
	if fresh {
		return last, nil
	}
	next := managedScopes{taken: time.Now()}
	var err error
	next.managed, err = s.Managed(ctx, "")
	if err != nil {
		return managedScopes{}, err
	}
	next.horizon, next.leaves, err = s.horizon(ctx, last.horizon, last.leaves)
	if err != nil {
		return managedScopes{}, err
	}
	c.set(next)
	return next, nil
}

// horizon brings a horizon up to date with the leaves that were added since it was read.
func (s *Store) horizon(ctx context.Context, known time.Time, leaves uint64) (time.Time, uint64, error) {
	row, err := one[struct {
		Leaves  uint64    `ch:"leaves"`
		Horizon time.Time `ch:"horizon"`
	}](ctx, s, query{name: "horizon", params: params{"from": leaves}})
	switch {
	case err != nil:
		return time.Time{}, 0, err
	case row.Leaves < leaves: // the database was restored
		return s.horizon(ctx, time.Time{}, 0)
	case row.Horizon.Unix() > 0:
		known = drift.Later(known, row.Horizon)
	}
	return known, row.Leaves, nil
}

func (c *managedCache) get(since time.Time) (last managedScopes, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last, !c.last.taken.Before(since) && c.last.taken.After(c.changed)
}

func (c *managedCache) set(next managedScopes) {
	open := map[coverage.Managed]time.Time{}
	for _, m := range next.managed {
		if m.Span.Until.IsZero() {
			place := m
			place.Span, place.Resources = drift.Span{}, 0
			open[place] = m.Span.From
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last, c.open = next, open
}

// stored takes note of states that are now in the database.
func (c *managedCache) stored(states []State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	unaccounted := func(s State) bool {
		since, known := c.open[coverage.ManagedAt(s.Resource.ControlPlane, s.External)]
		return !s.Managed.From.IsZero() && (!known || s.Managed.From.Before(since))
	}
	if slices.ContainsFunc(states, unaccounted) {
		c.changed = time.Now()
	}
}
