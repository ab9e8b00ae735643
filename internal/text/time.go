package text

import (
	"strings"
	"time"
)

// ParseTime reads a date or a time, in UTC unless it has a zone. It knows no layout
// that can be read in two ways, as 01/02/2026 and zone names such as CST can.
func ParseTime(text string) (time.Time, bool) {
	text = strings.ToUpper(text)
	for _, date := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2, 2006",
		"January 2, 2006",
	} {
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
