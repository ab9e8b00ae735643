package watch

import (
	"context"
	"time"

	"github.com/driftwindow/driftwindow/internal/parallel"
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
		if !parallel.Sleep(ctx, wait) {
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
	ctx, cancel := context.WithTimeout(ctx, harmlessBreak)
	defer cancel()
	a.client.Get().AbsPath("version").MaxRetries(0).Do(ctx)
}
