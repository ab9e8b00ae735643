package correlate

import (
	"cmp"
	"maps"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// collectorSkew is how far apart two collectors may date one moment.
const collectorSkew = 2 * time.Second

// repeats holds the newest state that a live watch has shown of each object, by
// its UID. Two collectors on one cluster report every state, each at its own time,
// and one that was stalled or cut off reports them long afterwards. Taken as they
// come, such copies would look like the same drift happening again.
type repeats map[string]newestState

type newestState struct {
	Version uint64    `json:"version"`
	Seen    time.Time `json:"seen"`
	Gone    bool      `json:"gone,omitzero"`
}

// note takes in evidence, and reports whether it only repeats what is known.
func (r *repeats) note(e drift.Evidence) (repeated bool) {
	o := e.Observation
	if o == nil || e.Origin.Channel != drift.ChannelWatch {
		return false
	}
	newest, known := (*r)[o.Resource.UID]
	if known && newest.supersedes(e) {
		return true
	}
	if *r == nil {
		*r = repeats{}
	}
	if o.Gone {
		// Parts come and go, and the snapshot must not grow with them.
		maps.DeleteFunc(*r, func(_ string, s newestState) bool { return s.Gone && e.Time.Sub(s.Seen) > 24*time.Hour })
	}
	(*r)[o.Resource.UID] = newestState{Version: cmp.Or(o.Version, newest.Version), Seen: e.Time, Gone: o.Gone}
	return false
}

// supersedes reports whether an observation is no newer than this state. A lower
// resourceVersion alone does not show that, since they go back when etcd is
// restored. But then the collector lists again, after this state was seen.
func (s newestState) supersedes(e drift.Evidence) bool {
	o := e.Observation
	currentAt := e.Time.Add(-time.Duration(o.AgeMillis) * time.Millisecond)
	switch {
	case o.Gone && s.Gone:
		return true
	case o.Version == 0 || o.Version > s.Version:
		return false
	case !o.Listed:
		return o.Version < s.Version || !o.Gone
	case o.Version == s.Version:
		return currentAt.Before(s.Seen)
	}
	return currentAt.Before(s.Seen.Add(collectorSkew + e.ClockError()))
}
