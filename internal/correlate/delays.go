package correlate

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A delayMeter finds times in which the provider did not poll, since its interval is
// at least as long. Nothing here depends on the delays that are inferred, or they
// could undo each other.
type delayMeter struct {
	// Unnoticed is the last change to a declared setting, until the provider comes upon it.
	Unnoticed *unnoticedChange
	// Updates are the last that followed each other with no other evidence between them.
	Updates []time.Time

	delayInputs `json:"-"`
}

type delayInputs struct {
	res          *resource
	provider     *provider.Tracker
	declarations *declarations
	polling      *polling
	waits        *coverageWaits
}

type unnoticedChange struct {
	Key   catalog.Key
	Value catalog.Value
	Time  time.Time
}

func (m *delayMeter) cancel() { m.Unnoticed = nil }

// noteChange begins to time the provider, if nothing keeps it from polling.
func (m *delayMeter) noteChange(c call) {
	m.Unnoticed, m.Updates = nil, nil
	polls := m.res.WasReady && !m.polling.halted() && !m.polling.mayBeUpdating(c.Time)
	if !polls || c.Time.Before(m.res.FirstSeen) {
		return
	}
	for _, w := range c.Writes {
		want := m.declarations.value(w.Key)
		if want != catalog.Unknown && w.Value != catalog.Unknown && !w.Value.Same(want) && !w.Pending {
			m.Unnoticed = &unnoticedChange{Key: w.Key, Value: w.Value, Time: c.span.Until}
			return
		}
	}
}

// noteProviderCall stops the timing at a call that writes the changed setting.
func (m *delayMeter) noteProviderCall(c call) {
	for _, w := range c.Writes {
		if m.Unnoticed != nil && w.Key == m.Unnoticed.Key {
			m.noteDelay(drift.Span{From: m.Unnoticed.Time, Until: c.Time})
		}
	}
	m.cancel()
}

// noteObservation stops the timing at a status that shows the change, or gives it up
// at whatever else may have woken the provider or held it back.
func (m *delayMeter) noteObservation(o observation) {
	m.Updates = nil
	switch change := m.Unnoticed; {
	case change == nil:
	case o.now.Listed || o.now.Generation != o.was.Generation || m.polling.halted():
		m.cancel()
	case change.Value.Same(m.res.settings.Observed.Get(change.Key)):
		m.noteDelay(drift.Span{From: change.Time, Until: o.Time})
		m.cancel()
	case o.now.AtProvider != o.was.AtProvider:
		m.cancel()
	}
}

// noteUpdate times the provider by updates that follow each other evenly.
func (m *delayMeter) noteUpdate(at time.Time) {
	m.Updates = append(m.Updates[max(len(m.Updates)+1-slowLoopLength, 0):], at)
	if len(m.Updates) < slowLoopLength || m.res.timing.Stated == 0 {
		return
	}
	if shortest, _, even := spacing(m.Updates, longestRhythm(m.res.timing)); even {
		m.noteDelay(drift.Span{From: at.Add(-shortest), Until: at})
	}
}

func (m *delayMeter) noteDelay(delay drift.Span) {
	if !m.provider.IsNews(delay.Duration(), m.res.timing) {
		return
	}
	gaps := m.waits.awaitWatch(delay)
	if len(gaps) == 0 { // or the resource may have been paused unseen
		m.provider.InferDelay(delay.Duration(), delay.Until, m.res.timing)
	}
}
