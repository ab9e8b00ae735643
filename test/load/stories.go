package load

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A story is what happens to a resource once it is ready.
type story func(*life)

// A life moves one resource through time, under a provider that acts as upjet's do.
type life struct {
	*team
	state
	now    time.Time
	events map[string]event // by reason
}

func (l *life) wait(milliseconds int) {
	l.now = l.now.Add(time.Duration(milliseconds) * time.Millisecond)
}

// nextPoll waits until the provider looks again.
func (l *life) nextPoll() {
	l.now = l.born.Add(l.now.Sub(l.born).Truncate(PollInterval) + PollInterval)
	l.wait(1000 + l.dice.IntN(1000))
}

// betweenPolls waits for a moment, some polls on, that is close to none.
func (l *life) betweenPolls() {
	for range 1 + l.dice.IntN(3) {
		l.nextPoll()
	}
	l.wait(5000 + l.dice.IntN(40000))
}

func (l *life) publish(change string) {
	l.wait(15)
	l.updates = append(l.updates, update{at: l.now, change: change, state: l.state})
}

// emit makes an Event, or counts it again.
func (l *life) emit(reason string) {
	l.wait(5)
	e, change := l.events[reason], "MODIFIED"
	e.count++
	if e.count == 1 {
		e.reason, e.uid, e.first, change = reason, l.uuid(), l.now, "ADDED"
	}
	l.events[reason] = e
	l.updates = append(l.updates, update{at: l.now, change: change, state: l.state, event: &e})
}

func (l *life) call(by *session, op operation, changed bool) {
	l.wait(200)
	l.calls = append(l.calls, call{operation: op, on: l.resource, changed: changed, by: by, at: l.now})
}

// create takes as many updates as a provider does, most of which say nothing new.
func (l *life) create() {
	l.events = map[string]event{}
	l.generation, l.edited, l.polled = 1, l.now, l.now
	l.publish("ADDED")
	l.generation++
	for l.stage < ready {
		l.stage++
		if l.stage == creating {
			l.emit("CreatedExternalResource")
		}
		l.publish("MODIFIED")
		if l.stage == creating {
			l.call(l.provider, l.kind.create, false)
			l.wait(700)
		}
	}
}

// tamper is the change by hand, which will end in an outcome.
func (l *life) tamper(outcome drift.Outcome) {
	l.betweenPolls()
	l.call(l.person, l.kind.set, true)
	l.outcomes = append(l.outcomes, outcome)
}

// observe is the provider's writing what it found to the status.
func (l *life) observe(changed bool) {
	l.observedChanged, l.polled = changed, l.now
	l.publish("MODIFIED")
}

// enforce is the provider's update to what the spec declares.
func (l *life) enforce() {
	l.emit("UpdatedExternalResource")
	l.observe(l.observedChanged)
	l.call(l.provider, l.kind.set, l.declaredChanged)
	l.wait(800)
	l.observe(l.declaredChanged)
}

func (l *life) declareChanged() {
	l.generation++
	l.declaredChanged, l.edited = true, l.now
	l.publish("MODIFIED")
}

func quiet(*life) {}

func reverted(l *life) {
	l.tamper(drift.Reverted)
	l.nextPoll()
	l.observedChanged = true
	l.enforce()
}

func revertedTwice(l *life) {
	reverted(l)
	reverted(l)
}

func undone(l *life) {
	l.tamper(drift.Undone)
	l.wait(5000)
	l.call(l.person, l.kind.set, false)
}

func adopted(l *life) {
	l.tamper(drift.Adopted)
	l.wait(5000)
	l.declareChanged()
	l.observe(true)
}

func removed(l *life) {
	l.tamper(drift.Removed)
	l.wait(5000)
	l.generation++
	l.deleted = l.now
	l.publish("MODIFIED")
	l.emit("DeletedExternalResource")
	l.publish("MODIFIED")
	l.call(l.provider, l.kind.remove, false)
	l.wait(900)
	l.publish("DELETED")
}

func paused(l *life) {
	l.betweenPolls()
	l.paused, l.edited = true, l.now
	l.publish("MODIFIED")
	l.emit("ReconciliationPaused")
	l.publish("MODIFIED")
	l.tamper(drift.Paused)
}

func failing(l *life) {
	l.tamper(drift.RevertFailing)
	for range 4 {
		l.nextPoll()
		l.emit("UpdatedExternalResource")
		l.observe(true)
		l.call(l.provider, l.kind.set, false)
		l.calls[len(l.calls)-1].refusal = "AccessDenied"
		l.failing = true
		l.observe(true)
	}
}

// unenforced is for a kind whose spec cannot declare the setting.
func unenforced(l *life) {
	l.tamper(drift.Unenforced)
	l.nextPoll()
	l.observe(true)
}

// edited is a change through the spec, which is no incident.
func edited(l *life) {
	l.betweenPolls()
	l.declareChanged()
	l.enforce()
}

// looping is an update at every poll for no reason, which is no incident either.
func looping(l *life) {
	for range 14 {
		l.nextPoll()
		l.enforce()
	}
}
