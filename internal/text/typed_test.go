package text_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/text"
)

func TestPlain(t *testing.T) {
	for typed, want := range map[string]string{
		`Zoë's "bucket" \ 日本`: `Zoë's "bucket" \ 日本`,
		"a\x1b[31m\r\n\tb":    `a\x1b[31m\r\n\tb`,
		"\u202egnp\u009b":     `\u202egnp\u009b`,
		"a\x9bb":              "a\ufffdb",
	} {
		if got := text.Plain(typed); got != want {
			t.Errorf("Plain(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestTimes(t *testing.T) {
	now := time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)
	for want, spellings := range map[string][]string{
		"2026-03-31T12:00:00Z": {
			"now", " NOW ", "2026-03-31t12:00:00z", "2026-03-31 12:00", "2026-03-31T14:00:00+02:00",
			"2026-03-31 14:00:00 +0200", "2026-03-31 12:00:00 UTC", "20260331T120000Z",
		},
		"2026-03-31T12:00:00.25Z": {"2026-03-31T12:00:00.250Z"},
		"2026-03-01T00:00:00Z": {
			"2026-03-01", "2026/3/1", "2026.03.01", "20260301", "1 Mar 2026", "march 1, 2026", "4w2d12h",
		},
		"2026-03-31T10:30:00Z": {"90m", "1.5h", "-1h30m", "1h 30m ago"},
		"2026-03-24T12:00:00Z": {"7d", "1w"},
	} {
		for _, typed := range spellings {
			if got, err := text.ParseMoment(typed, now); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q gave %s, %v; want %s", typed, got, err, want)
			}
		}
	}
	for _, typed := range []string{
		"01/02/2026", "2026-03-31 12:00 CST", "2026-02-30", "2026-03-31 and more", "30", "3M", "-", "ago",
		"99999999999h",
	} {
		if got, err := text.ParseMoment(typed, now); err == nil {
			t.Errorf("%q was guessed to be %s", typed, got)
		}
	}
}
