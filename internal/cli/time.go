package cli

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/text"
)

// Time is a flag that takes a moment: RFC 3339, a date with or without a time
// of day, "now", or a duration ago such as 90m or 7d. UTC is meant unless an
// offset is given. It is zero if the flag was not given.
type Time struct{ time.Time }

// UnmarshalText reads the flag's value.
func (t *Time) UnmarshalText(typed []byte) (err error) {
	t.Time, err = text.ParseMoment(string(typed), time.Now())
	return err
}
