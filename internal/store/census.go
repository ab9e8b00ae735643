package store

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"
	"unique"
)

// A census remembers how many incidents stand and which facets they have, so
// that a list need not read them all for its total and its menus. It is never
// stale: each use compares every day's mark, which ClickHouse keeps summed up,
// and counts again the days in which anyone has added, changed or removed a row.
type census struct {
	sync.Mutex
	days map[int64]countedDay
	// totals add up the days. None is zero.
	totals map[unique.Handle[trait]]int
}

type countedDay struct {
	mark   uint64
	shares []share
}

// A trait is a value of a facet within a control plane. Facets go by their
// places in Facets.lists.
type trait struct {
	plane string
	facet int
	value string
}

// A share is a day's part in a total: its incidents for a control plane, and
// one for any other trait.
type share struct {
	trait unique.Handle[trait]
	n     int
}

// lists returns each facet's values, those of the control planes first.
func (f *Facets) lists() []*[]string {
	return []*[]string{&f.ControlPlanes, &f.Accounts, &f.Kinds, &f.Controls, &f.Labels, &f.Owners}
}

// onlyPlanes reports whether the filter selects by nothing but control plane.
func (f Filter) onlyPlanes() bool {
	f.ControlPlanes, f.ControlPlane = nil, ""
	// An empty list selects all, as no list does.
	for _, field := range reflect.ValueOf(f).Fields() {
		if kind := field.Kind(); !field.IsZero() && (kind != reflect.Slice && kind != reflect.Map || field.Len() > 0) {
			return false
		}
	}
	return true
}

// censusOf returns the facets and the number of the incidents in the control
// planes that a filter selects.
func (s *Store) censusOf(ctx context.Context, f Filter) (facets Facets, incidents int, err error) {
	s.census.Lock()
	defer s.census.Unlock()
	if err := s.recount(ctx); err != nil {
		return Facets{}, 0, err
	}
	lists := facets.lists()
	for handle, n := range s.census.totals {
		t := handle.Value()
		if f.ControlPlane != "" && t.plane != f.ControlPlane ||
			f.ControlPlanes != nil && !slices.Contains(f.ControlPlanes, t.plane) {
			continue
		}
		*lists[t.facet] = append(*lists[t.facet], t.value)
		if t.facet == 0 {
			incidents += n
		}
	}
	for _, list := range lists {
		slices.Sort(*list)
		*list = append([]string{}, slices.Compact(*list)...)
	}
	return facets, incidents, nil
}

func (s *Store) recount(ctx context.Context) error {
	// The marks are read first, so a day that changes meanwhile is counted again next time.
	rows, err := all[struct {
		Day  int64  `ch:"day"`
		Mark uint64 `ch:"marks"`
	}](ctx, s, query{name: "census_marks"})
	if err != nil {
		return err
	}
	c, marks := &s.census, make(map[int64]uint64, len(rows))
	if c.days == nil {
		c.days, c.totals = map[int64]countedDay{}, map[unique.Handle[trait]]int{}
	}
	for _, row := range rows {
		marks[row.Day] = row.Mark
	}
	for day, counted := range c.days {
		if mark, ok := marks[day]; ok && mark == counted.mark {
			delete(marks, day)
		} else {
			c.add(counted.shares, -1)
			delete(c.days, day)
		}
	}
	// In steps, so that a first count which is cut off is not lost.
	for days := range slices.Chunk(slices.Sorted(maps.Keys(marks)), 64) {
		shares, err := s.sharesOf(ctx, days)
		if err != nil {
			return err
		}
		for _, day := range days {
			c.days[day] = countedDay{marks[day], shares[day]}
			c.add(shares[day], +1)
		}
	}
	return nil
}

func (c *census) add(shares []share, sign int) {
	for _, s := range shares {
		c.totals[s.trait] += sign * s.n
		if c.totals[s.trait] == 0 {
			delete(c.totals, s.trait)
		}
	}
}

func (s *Store) sharesOf(ctx context.Context, days []int64) (map[int64][]share, error) {
	q, err := s.list("facets", Filter{}, time.Now(), params{"days": days})
	if err != nil {
		return nil, err
	}
	type row struct {
		Facets
		Day       int64  `ch:"day"`
		Incidents uint64 `ch:"incidents"`
	}
	shares := map[int64][]share{}
	return shares, stream(ctx, s, q, func(r row) error {
		for facet, values := range r.lists() {
			n := 1
			if facet == 0 {
				n = int(r.Incidents)
			}
			for _, value := range *values {
				shares[r.Day] = append(shares[r.Day], share{unique.Make(trait{r.ControlPlanes[0], facet, value}), n})
			}
		}
		return nil
	})
}
