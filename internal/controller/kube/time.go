package kube

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Timestamp is a time in UTC, which is zero if it was null or empty.
type Timestamp struct{ At time.Time }

// UnmarshalText takes RFC 3339, and the spellings of it that date(1) prints.
func (t *Timestamp) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	// Nearly all are as Kubernetes writes them.
	if bytes.HasSuffix(text, []byte("Z")) {
		if err := t.At.UnmarshalText(text); err == nil {
			return nil
		}
	}
	spelled := strings.Replace(strings.ToUpper(strings.TrimSpace(string(text))), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		// In UTC a time can leave the years that RFC 3339 can write.
		if at, err := time.Parse(layout, spelled); err == nil && at.UTC().Year() >= 0 && at.UTC().Year() <= 9999 {
			t.At = at.UTC()
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time with a zone, such as 2026-01-31T09:30:00Z", text)
}

// EndOfSecond returns the last instant that a time cut to seconds may stand for.
func EndOfSecond(t time.Time) time.Time {
	return t.Truncate(time.Second).Add(time.Second - time.Millisecond)
}

// CheckPlausible refuses a time that no cluster can have written.
func CheckPlausible(at time.Time) error {
	if at.Year() < 2000 || at.Year() > 2200 {
		return errors.New("it has no time between the years 2000 and 2200")
	}
	return nil
}
