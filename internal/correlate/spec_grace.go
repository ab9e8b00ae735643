package correlate

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// specGrace is the time in which the provider may still be applying a change of the spec.
//
// Rule "spec change": an update that follows one is not drift.
type specGrace struct {
	Until time.Time
	// Unapplied holds the declared values that the change replaced before they were applied.
	Unapplied map[catalog.Key]catalog.Value

	polling *polling
}

func (g *specGrace) extend(until time.Time) { g.Until = drift.Later(g.Until, until) }

func (g *specGrace) shorten(until time.Time) { g.Until = drift.Earlier(g.Until, until) }

func (g *specGrace) end() { g.Until = time.Time{} }

// covers reports whether a spec change explains an update at a time. One that the
// provider could not apply does so for as long as it cannot.
func (g *specGrace) covers(at time.Time) bool {
	stillWaiting := g.polling.halted() && !g.Until.Before(g.polling.Halted)
	return !at.After(g.Until) || stillWaiting
}

// beginChange forgets the values of earlier changes that are over.
func (g *specGrace) beginChange(at time.Time) {
	if !g.covers(at) {
		g.Unapplied = nil
	}
}

func (g *specGrace) noteUnapplied(key catalog.Key, value catalog.Value) {
	g.Unapplied = made(g.Unapplied)
	g.Unapplied[key] = value
}

// explains reports whether a value that the status shows is a declared one, applied late.
func (g *specGrace) explains(key catalog.Key, value catalog.Value, at time.Time) bool {
	unapplied, ok := g.Unapplied[key]
	return ok && (unapplied == value || key.Satisfies(value, unapplied)) && g.covers(at)
}
