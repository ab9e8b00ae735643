package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a date or a time, in UTC unless it has a zone. It knows no layout
// that can be read in two ways, as 01/02/2026 and zone names such as CST can.
func ParseTime(text string) (time.Time, bool) {
	text = strings.ToUpper(text)
	for _, date := range dateLayouts() {
		for _, clock := range []string{"", "T15:04:05", " 15:04:05", "T15:04", " 15:04", "T150405"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				if t, err := time.Parse(date+clock+zone, text); err == nil && (clock != "" || zone == "") {
					return t, true
				}
			}
		}
	}
	return time.Time{}, false
}

func dateLayouts() []string {
	return []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2, 2006",
		"January 2, 2006",
	}
}

// ParseMoment reads what ParseTime does, "now", or a duration ago such as 90m or 7d.
// It returns the time in UTC, and the zero time for an empty text.
func ParseMoment(typed string, now time.Time) (time.Time, error) {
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
	if t, ok := ParseTime(spelled); ok {
		return t.UTC(), nil
	}
	return time.Time{}, fmt.Errorf("cannot tell what time %q is: write the year first, "+
		"as in 2026-03-31 or 2026-03-31T14:00:00+02:00, or a duration ago, as in 90m or 7d", typed)
}

// IsDate reports whether a text is a date with no time of day.
func IsDate(typed string) bool {
	spelled := strings.Join(strings.Fields(typed), " ")
	return slices.ContainsFunc(dateLayouts(), func(layout string) bool {
		_, err := time.Parse(layout, spelled)
		return err == nil
	})
}

// ParseEnd is ParseMoment for the end of a period, where a date includes its day.
func ParseEnd(typed string, now time.Time) (time.Time, error) {
	t, err := ParseMoment(typed, now)
	if IsDate(typed) {
		t = t.AddDate(0, 0, 1)
	}
	return t, err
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
