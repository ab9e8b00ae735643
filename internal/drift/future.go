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

// InFuture reports whether this tells of a time that had not come when it arrived, or
// still has not. Earlier releases stored such evidence. When the fact really held, or where
// the reading ended, is not known, so it counts for nothing.
func (e Evidence) InFuture(now time.Time) bool {
	date, arrived := e.Time, e.Origin.Arrived
	switch {
	case e.Coverage == nil && arrived.IsZero(): // it was not sent by a collector
		return false
	case e.Coverage == nil:
	case e.Coverage.Problem != "": // which can hide nothing
		return false
	default:
		date = e.Coverage.Until
	}
	if !arrived.IsZero() {
		now = Earlier(now, arrived)
	}
	return RefuseFuture(date, now) != nil
}
