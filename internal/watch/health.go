package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// maxDelay is how late an update may be taken and still count as seen when it happened.
	maxDelay = 2 * time.Second
	// harmlessBreak is how long a break may last that has lost nothing: Events and
	// CRDs are still there to be listed, and an empty kind had nothing to show.
	harmlessBreak = 5 * time.Second

	problemListed = "the kind had to be listed, so states in between were not seen"
	problemLate   = "the watch was interrupted, so its updates were seen late"
)

// A role says what a break in a watch costs.
type role int

const (
	managed   role = iota // the coverage of one kind
	essential             // the coverage of the control plane
	optional              // some detail
)

// A gap is a period in which a collection was not watched.
type gap struct {
	drift.Span
	problem string
}

// health is what an informer tells the heartbeat.
type health struct {
	role    role
	changed func()
	first   chan struct{} // closed once the informer has come up or failed

	mu       sync.Mutex
	broken   time.Time       // since when it has been broken; zero while it works
	problem  string          // why, if that is known
	list     time.Time       // when a list during this break began
	occupied bool            // it had objects at some time
	busy     time.Time       // the time of the update being handled
	tried    context.Context // the last session in which it came up or failed
	resumed  time.Time
	retired  bool
	gaps     []gap          // ended, and not yet reported
	unread   map[string]gap // objects that cannot be read, by UID
}

// interrupt notes that the watch worked until a time, unless it is broken
// already, and returns when the break began.
func (h *health) interrupt(since time.Time) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.broken = cmp.Or(h.broken, since)
	return h.broken
}

// backdate moves a break back to when the server was last known to answer.
func (h *health) backdate(since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.broken = drift.Earlier(cmp.Or(h.broken, since), since)
}

// fail reports whether the problem is new.
func (h *health) fail(session context.Context, problem string) bool {
	defer h.changed()
	h.mu.Lock()
	defer h.mu.Unlock()
	isNew := h.problem != problem
	h.problem = problem
	h.settle(session)
	return isNew
}

func (h *health) listed(began time.Time, occupied bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.list, h.occupied = began, h.occupied || occupied
}

// inUse reports whether the collection has had objects at some time.
func (h *health) inUse() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.occupied
}

// currentAt returns when a broken watch was last up to date.
func (h *health) currentAt() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return drift.Later(h.broken, h.list)
}

// resume ends a break, and keeps it for the report if it may have hidden something.
func (h *health) resume(session context.Context) {
	defer h.changed()
	h.mu.Lock()
	defer h.mu.Unlock()
	if session.Err() != nil {
		return
	}
	ended := h.gapUntil(now())
	h.resumed = ended.Until
	if ended.Duration() > h.tolerance() || h.role == managed && h.occupied && !h.list.IsZero() {
		h.record(ended)
	}
	h.broken, h.list, h.problem = time.Time{}, time.Time{}, ""
	h.settle(session)
}

func (h *health) settle(session context.Context) {
	if h.tried == nil {
		close(h.first)
	}
	h.tried = session
}

// retire ends the reports on a kind that was removed, which breaks its watch.
func (h *health) retire() {
	defer h.changed()
	h.mu.Lock()
	defer h.mu.Unlock()
	if ended := h.gapUntil(now()); !h.broken.IsZero() && ended.Duration() > h.tolerance() {
		h.record(ended)
	}
	h.retired = true
}

func (h *health) tolerance() time.Duration {
	if h.role == managed && h.occupied {
		return maxDelay
	}
	return harmlessBreak
}

func (h *health) gapUntil(until time.Time) gap {
	cause := problemLate
	if !h.list.IsZero() || h.resumed.IsZero() {
		cause = problemListed
	}
	return gap{drift.Span{From: h.broken, Until: until}, cmp.Or(h.problem, cause)}
}

// record joins gaps that touch, and all that follow the hundredth, so that they
// do not pile up while no heartbeat can be published.
func (h *health) record(g gap) {
	if last := len(h.gaps) - 1; last >= 100 || last >= 0 && h.gaps[last].Overlaps(g.Span) {
		h.gaps[last].Span = h.gaps[last].Hull(g.Span)
		return
	}
	h.gaps = append(h.gaps, g)
}

// begin times an update. Until end, no heartbeat passes that time, so coverage
// never gets ahead of its evidence.
func (h *health) begin(late bool) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.busy, h.occupied = now(), true
	if late && h.role == managed {
		h.record(gap{drift.Span{From: h.resumed, Until: h.busy}, problemLate})
	}
	return h.busy
}

func (h *health) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.busy = time.Time{}
}

// cannotRead keeps the kind reported until canRead is called for the object.
func (h *health) cannotRead(uid, problem string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unread == nil {
		h.unread = map[string]gap{}
	}
	h.unread[uid] = gap{drift.Span{From: cmp.Or(h.unread[uid].From, now())}, problem}
}

// canRead ends the reports on an object, also one that has gone.
func (h *health) canRead(uid string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if g, ok := h.unread[uid]; ok {
		delete(h.unread, uid)
		g.Until = now()
		h.record(g)
	}
}

// settled reports whether the informer has come up or failed in a session.
func (h *health) settled(session context.Context) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.tried == session
}

// A watchStatus is what can be said of an informer at a heartbeat.
type watchStatus struct {
	until time.Time // how far coverage may reach
	gaps  []gap
}

// statusAt gives the status at a time, on coverage that runs from another.
func (h *health) statusAt(from, at time.Time) watchStatus {
	h.mu.Lock()
	defer h.mu.Unlock()
	v := watchStatus{until: drift.Earlier(at, cmp.Or(h.busy, at)), gaps: h.gaps}
	h.gaps = nil
	for _, uid := range slices.Sorted(maps.Keys(h.unread)) {
		g := h.unread[uid]
		g.Until = at
		v.gaps = append(v.gaps, g)
	}
	switch {
	case h.broken.IsZero() || h.retired:
	case h.broken.After(from) && at.Sub(h.broken) <= h.tolerance():
		v.until = drift.Earlier(v.until, h.broken) // it may yet prove harmless
	default:
		v.gaps = append(v.gaps, h.gapUntil(at))
	}
	return v
}
