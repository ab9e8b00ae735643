package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/text"
)

// Time is a flag that takes a moment: RFC 3339, a date with or without a time
// of day, "now", or a duration ago such as 90m or 7d. UTC is meant unless an
// offset is given. It is zero if the flag was not given.
type Time struct{ time.Time }

// UnmarshalText reads the flag's value.
func (t *Time) UnmarshalText(text []byte) (err error) {
	t.Time, err = parseTime(string(text), time.Now())
	return err
}

func parseTime(typed string, now time.Time) (time.Time, error) {
	spelled := strings.Join(strings.Fields(typed), " ")
	switch strings.ToLower(spelled) {
	case "":
		return time.Time{}, nil
	case "now":
		return now.UTC(), nil
	}
	if ago, ok := parseAgo(spelled); ok {
		return now.Add(-ago).UTC(), nil
	}
	if t, ok := text.ParseTime(spelled); ok {
		return t.UTC(), nil
	}
	return time.Time{}, fmt.Errorf("cannot tell what time %q is: write the year first, "+
		"as in 2026-03-31 or 2026-03-31T14:00:00+02:00, or a duration ago, as in 90m or 7d", typed)
}

// parseAgo reads Go's durations, and days and weeks before them. Letter case
// counts, since 3M may mean months.
func parseAgo(text string) (time.Duration, bool) {
	text = strings.ReplaceAll(strings.TrimSuffix(text, "ago"), " ", "")
	parts := regexp.MustCompile(`^-?(?:(\d{1,3})w)?(?:(\d{1,4})d)?(\d[\d.hms]*[hms])?$`).FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[2]+parts[3] == "" {
		return 0, false
	}
	weeks, _ := strconv.Atoi(parts[1])
	days, _ := strconv.Atoi(parts[2])
	ago, err := time.ParseDuration(fmt.Sprintf("%dh%s", 24*(7*weeks+days), parts[3]))
	return ago, err == nil
}
