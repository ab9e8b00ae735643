package clock

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/drift/serverclock"
)

// OnServer moves evidence from this machine's clock to the API server's.
func OnServer(c *serverclock.Clock, e drift.Evidence) drift.Evidence {
	at, uncertain := c.Correct(e.Time)
	changed := !at.Equal(e.Time) || uncertain > 0
	switch via := e.Origin.Channel; {
	case e.Coverage != nil:
		report := *e.Coverage
		from, _ := c.Correct(report.From)
		report.Span = drift.Span{From: drift.Earlier(from, at), Until: at}
		e = report.Evidence(via)
	case !changed:
	case e.Observation != nil:
		o := *e.Observation
		o.ClockErrorMillis += Millis(uncertain)
		e = o.Evidence(at, via)
	case e.Event != nil && !e.Event.Listed: // a listed one is dated by its provider
		event := *e.Event
		event.ClockErrorMillis += Millis(uncertain)
		e = event.Evidence(at, via)
	case e.Ancestor != nil:
		e = e.Ancestor.Evidence(at, via)
	case e.Provider != nil:
		e = e.Provider.Evidence(at, via)
	}
	if changed {
		e.Origin.Arrived = drift.Instant(c.Now())
	}
	return e
}

// Millis rounds an error up.
func Millis(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }
