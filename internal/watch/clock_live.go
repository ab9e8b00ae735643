package watch

import (
	"context"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/drift/serverclock"
)

// clockRequests is how many requests in a row may be spent on measuring the
// offset. A slow network never gives a precise one.
const clockRequests = 6

// followClock narrows the offset to the API server's clock, which every answer
// gives only to the second, and logs it.
func (r *run) followClock(ctx context.Context) {
	var logged time.Duration
	for requests, refilled := 0, time.Now(); ; {
		if time.Since(refilled) > time.Minute {
			requests, refilled = 0, time.Now()
		}
		wait, needed := r.Clock.Due()
		needed = needed && requests < clockRequests
		if !needed {
			wait = time.Second
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		if needed {
			requests++
			r.api.askTime(ctx)
		}
		if offset := r.Clock.Offset(); (offset - logged).Abs() > time.Second {
			logged = offset
			r.Log.Warn("this machine's clock is corrected to the API server's; keep it synchronized",
				"ahead", (-offset).Round(100*time.Millisecond))
		}
	}
}

// askTime makes a request for the sake of its answer's date. Anyone may ask for the version.
func (a *api) askTime(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	a.client.Get().AbsPath("version").MaxRetries(0).Do(ctx)
}

// onServerClock moves evidence from this machine's clock to the API server's.
func onServerClock(c *serverclock.Clock, e drift.Evidence) drift.Evidence {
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
		o.ClockErrorMillis += millis(uncertain)
		e = o.Evidence(at, via)
	case e.Event != nil && !e.Event.Listed: // a listed one is dated by its provider
		event := *e.Event
		event.ClockErrorMillis += millis(uncertain)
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

// millis rounds an error up.
func millis(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }
