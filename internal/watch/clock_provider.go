package watch

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// maxDelivery is how long client-go keeps trying to deliver an Event.
const maxDelivery = 150 * time.Second

// providerClocks measures each API group's provider against the API server: a
// time that the provider writes into an object, against the server's stamp of
// that write. The zero value is ready, and it is safe for concurrent use.
type providerClocks struct {
	mu sync.Mutex
	// resolution is that of both times, if it is not the second.
	resolution time.Duration
	byGroup    map[string]*providerClock
	corrected  int // states and Events
}

type providerClock struct {
	// behind is how far the provider's clock is, once that is known.
	behind time.Duration
	known  bool
	// doubtful is the last write that seemed late, and by how much. It was either
	// delayed or dated by a slow clock, which only another write can tell.
	doubtful   time.Time
	doubtfulBy time.Duration
}

// A correction is added to a time, which may then still be off either way.
type correction struct{ offset, uncertain time.Duration }

func (p *providerClocks) of(group string) (*providerClock, time.Duration) {
	if p.byGroup == nil {
		p.byGroup = map[string]*providerClock{}
	}
	if p.byGroup[group] == nil {
		p.byGroup[group] = &providerClock{}
	}
	return p.byGroup[group], cmp.Or(p.resolution, time.Second)
}

// measure takes in a write that the provider dated so much before the server did.
func (c *providerClock) measure(stamp time.Time, late, resolution time.Duration) {
	asExpected := c.known && late >= c.behind && late <= c.behind+resolution
	again := stamp.Sub(c.doubtful).Abs() > 2*resolution && (late-c.doubtfulBy).Abs() <= resolution
	switch {
	case late.Abs() > drift.MaxClockOffset:
		return
	case late >= -resolution && late <= 2*resolution:
		c.behind, c.known = 0, true
	case asExpected:
	case late < 0, c.known && late < c.behind: // no delay explains it
		c.behind, c.known = late, true
	case again:
		c.behind, c.known = min(late, c.doubtfulBy), true
	default:
		c.doubtful, c.doubtfulBy = stamp, late
		return
	}
	c.doubtfulBy = 0
}

func (c *providerClock) correction(resolution time.Duration) correction {
	if c.behind == 0 {
		return correction{}
	}
	return correction{c.behind, resolution}
}

// correctEvent moves an Event's times to the API server's clock, and returns
// what stays uncertain of them.
func (p *providerClocks) correctEvent(o *object) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	group, _, _ := strings.Cut(cmp.Or(o.Involved, o.Regarding).APIVersion, "/")
	c, resolution := p.of(group)
	fix := c.correction(resolution)

	last := cmp.Or(o.Series.Last, o.Last, o.DeprecatedLast, o.Time).at
	// Without managedFields, the server dates only the first of an Event's repeats.
	stamp, stamped := o.Metadata.lastStamp(), len(o.Metadata.ManagedFields) > 0 || !o.repeated()
	if late := stamp.Sub(last.Truncate(time.Second)); stamped && late.Abs() <= drift.MaxClockOffset {
		c.measure(stamp, late, resolution)
		fix = c.correction(resolution)
		delayed := c.known && late-c.behind <= maxDelivery
		if c.doubtfulBy != 0 && !delayed {
			fix = correction{late, late - c.behind} // it happened between the two times
		}
	}
	if fix.offset != 0 {
		p.corrected++
	}
	for _, t := range []*timestamp{&o.Time, &o.First, &o.Last, &o.Series.Last, &o.DeprecatedFirst, &o.DeprecatedLast} {
		if !t.at.IsZero() {
			t.at = t.at.Add(fix.offset)
		}
	}
	return fix.uncertain
}

func (o *object) repeated() bool { return max(o.Series.Count, o.Count, o.DeprecatedCount) > 1 }

// arrivalError returns how much of what is uncertain of an Event's own times
// bears on one that was seen to arrive. Its arrival dates it, unless it may
// have been delivered late.
func arrivalError(uncertain time.Duration) time.Duration {
	if uncertain > lateEvent {
		return uncertain
	}
	return 0
}

// providerTime returns the latest time that the provider has written into a resource.
func providerTime(o *drift.Observation) time.Time {
	return drift.Later(drift.Later(o.CreateAttempt, o.Ready.Since), drift.Later(o.Synced.Since, o.Async.Since))
}

// correctResource moves a resource's conditions to the API server's clock. If
// justDated is set, the provider wrote its latest time in this very update.
func (p *providerClocks) correctResource(o *drift.Observation, meta *metadata, justDated bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, resolution := p.of(o.Resource.Group())
	stamp, stamped := meta.lastStamp(), len(meta.ManagedFields) > 0
	late := stamp.Sub(providerTime(o).Truncate(time.Second))
	// A slow call can lie between a condition and its write, so only Events show that a good clock has fallen behind.
	maybeSlowCall := c.known && c.behind == 0 && late > 0
	if stamped && justDated && !maybeSlowCall {
		c.measure(stamp, late, resolution)
	}
	fix := c.correction(resolution)
	if o.Listed && fix.offset > 0 {
		// The clock may have been right when these were written, and a later time could understate a window.
		fix = correction{}
	}
	if ahead := -late - resolution; stamped && ahead > 0 && ahead <= drift.MaxClockOffset && late < fix.offset {
		fix = correction{late, resolution} // nothing was dated after it was written
	}
	if fix.offset == 0 {
		return
	}
	p.corrected++
	for _, since := range []*time.Time{&o.Ready.Since, &o.Synced.Since, &o.Async.Since} {
		if !since.IsZero() {
			*since = since.Add(fix.offset)
		}
	}
	o.ProviderAheadMillis = -fix.offset.Milliseconds()
	if o.Listed { // else it is dated by its arrival
		o.ClockErrorMillis += millis(fix.uncertain)
	}
}

// lastStamp returns the latest time that the API server has put on an object.
func (m *metadata) lastStamp() time.Time {
	latest := m.Created.at
	for _, w := range m.ManagedFields {
		latest = drift.Later(latest, w.Time.at)
	}
	return latest
}
