package bus

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// withoutFuture returns the evidence that is not dated in the future, and an
// error that names the first that is.
func withoutFuture(evidence []drift.Evidence, now time.Time) (kept []drift.Evidence, refusal error) {
	kept = slices.DeleteFunc(evidence, func(e drift.Evidence) bool {
		err := drift.RefuseFuture(e.Time, now)
		if e.Coverage != nil && err == nil {
			err = drift.RefuseFuture(e.Coverage.Until, now)
		}
		if err != nil && refusal == nil {
			refusal = fmt.Errorf("%s %q: %w", e.Type(), e.ID, err)
		}
		return err != nil
	})
	if more := len(evidence) - len(kept) - 1; more > 0 {
		refusal = fmt.Errorf("%w; so are %d more", refusal, more)
	}
	// A collector with a wrong clock must not make its evidence look as if it had been of the future.
	for i, e := range kept {
		if e.InFuture(now) || drift.RefuseFuture(e.Origin.Arrived, now) != nil {
			kept[i].Origin.Arrived = drift.Instant(now)
		}
	}
	return kept, refusal
}
