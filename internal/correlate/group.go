package correlate

import (
	"cmp"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A group is the episodes of one incident, in the order of their starts.
type group []*episode

// groups gathers the episodes that ended together, or are open and began together.
func (f *fold) groups() []group {
	var groups []group
	byCause, byEnd := map[string]int{}, map[string]int{}
	episodes := slices.Clone(f.Episodes)
	slices.SortStableFunc(episodes, func(a, b *episode) int {
		return cmp.Or(a.Start.Earliest.Compare(b.Start.Earliest), cmp.Compare(a.Anchor, b.Anchor), cmp.Compare(a.Key, b.Key))
	})
	for _, ep := range episodes {
		index, links := byCause, []string{ep.Anchor}
		for _, change := range ep.Changes {
			links = append(links, change.EventID)
		}
		if ep.End != nil && !ep.Undated {
			index, links = byEnd, []string{ep.End.Evidence + string(ep.End.Outcome)}
		}
		joined := -1
		for _, link := range links {
			i, ok := index[link]
			switch {
			case !ok || i == joined:
			case joined < 0:
				joined = i
			default: // it bridges two groups
				from, into := max(i, joined), min(i, joined)
				groups[into], groups[from], joined = append(groups[into], groups[from]...), nil, into
				for link, i := range index {
					if i == from {
						index[link] = into
					}
				}
			}
		}
		if joined < 0 {
			joined = slices.IndexFunc(groups, func(g group) bool { return f.oneRevert(g, ep) })
		}
		if joined < 0 {
			joined, groups = len(groups), append(groups, nil)
		}
		groups[joined] = append(groups[joined], ep)
		for _, link := range links {
			index[link] = joined
		}
	}
	return slices.DeleteFunc(groups, func(g group) bool { return g == nil })
}

// oneRevert reports whether an episode ended in the same pass of the provider as
// a group, which may take several calls and observations.
func (f *fold) oneRevert(g group, ep *episode) bool {
	if g == nil || ep.End == nil || g[0].End == nil || ep.Undated || g[0].Undated {
		return false
	}
	a, b := g[0].End, ep.End
	if a.Outcome != b.Outcome || a.Outcome != drift.Reverted && a.Outcome != drift.Removed ||
		slices.ContainsFunc(g, func(other *episode) bool { return other.Key == ep.Key }) {
		return false
	}
	if !ep.Attempt.IsZero() && ep.Attempt.Equal(g[0].Attempt) && ep.Deferred == nil && g[0].Deferred == nil && a.Earliest.Sub(b.Earliest).Abs() <= f.reach {
		return true
	}
	return ep.Start.Earliest.Before(a.Earliest) && a.Latest.Sub(b.Latest).Abs() <= f.slack
}

// start bounds when the first of the episodes began.
func (g group) start() drift.Edge {
	start := g[0].Start
	for _, ep := range g {
		start.Latest = drift.Earlier(start.Latest, ep.Start.Latest)
	}
	return start
}

// end bounds when the last of the episodes ended, and is nil if they are open.
func (g group) end() *ending {
	if g[0].End == nil {
		return nil
	}
	end := *slices.MaxFunc(g, func(a, b *episode) int { return a.End.Latest.Compare(b.End.Latest) }).End
	for _, ep := range g {
		end.Earliest = drift.Later(end.Earliest, ep.End.Earliest)
	}
	return &end
}

// unannounced reports whether no update Event was seen for the group's revert.
func (g group) unannounced() bool {
	return !slices.ContainsFunc(g, func(ep *episode) bool { return !ep.Attempt.IsZero() || ep.Undated })
}
