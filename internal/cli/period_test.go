package cli

import (
	"testing"
	"time"
)

func TestQuarters(t *testing.T) {
	now := time.Date(2027, time.March, 31, 23, 0, 0, 0, time.UTC)
	for typed, want := range map[string]string{
		"last": "2026-10-01 2027-01-01", "This": "2027-01-01 2027-04-01", "2026-Q2": "2026-04-01 2026-07-01",
		"q3 2026": "2026-07-01 2026-10-01", "2026q1": "2026-01-01 2026-04-01", "Q4": "", "2026-Q5": "",
	} {
		period, err := parseQuarter(typed, now)
		got := period.From.Format(time.DateOnly) + " " + period.Until.Format(time.DateOnly)
		if (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: got %s and %v, want %q", typed, got, err, want)
		}
	}
}
