package drift

import (
	"fmt"
	"time"
)

// MaxClockOffset is how far ahead evidence may be dated. The reporter may
// have a slow clock, and AWS stops answering one that is further off than this.
const MaxClockOffset = 15 * time.Minute

// A FutureError is the date of evidence that is refused for lying in the future.
// Taken, it would hide every gap in the record until that date.
type FutureError struct{ Time time.Time }

func (e FutureError) Error() string {
	return fmt.Sprintf("it is dated %s, in the future, and was left out; "+
		"check the clock that dated it, and this machine's",
		e.Time.UTC().Format(time.RFC3339))
}

// RefuseFuture returns a FutureError for a date that lies in the future.
func RefuseFuture(date, now time.Time) error {
	if date.After(now.Add(MaxClockOffset)) {
		return FutureError{date}
	}
	return nil
}

// CoversFuture reports whether this is coverage of a time that had not come when
// it was reported, or still has not. Earlier releases stored such reports. Where
// the reading really ended is not known, so they do not count as coverage.
func (e Evidence) CoversFuture(now time.Time) bool {
	if e.Coverage == nil || e.Coverage.Problem != "" {
		return false
	}
	if arrived := e.Origin.Arrived; !arrived.IsZero() {
		now = Earlier(now, arrived)
	}
	return RefuseFuture(e.Coverage.Until, now) != nil
}
