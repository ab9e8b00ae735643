package cloudtrail

import (
	"path"
	"regexp"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A LogName is what the name of a trail's log file tells.
type LogName struct {
	Account, Region string
	// Delivered is the minute of delivery. The records may be of any earlier time.
	Delivered time.Time
}

// Holds returns when the calls in the file were made, if none was delivered later
// than a delay. The name gives only the minute of delivery.
func (n LogName) Holds(delay time.Duration) drift.Span {
	return drift.Span{From: n.Delivered.Add(-delay), Until: n.Delivered.Add(time.Minute)}
}

var logName = regexp.MustCompile(`^(\d{12})_CloudTrail_([a-z0-9-]+)_(\d{8}T\d{4}Z)_`)

// ParseLogName reads the name at the end of an S3 key. It refuses those of
// digests and Insights, which lie beside the logs.
func ParseLogName(key string) (LogName, bool) {
	parts := logName.FindStringSubmatch(path.Base(key))
	if parts == nil {
		return LogName{}, false
	}
	delivered, err := time.Parse("20060102T1504Z", parts[3])
	if err != nil {
		return LogName{}, false
	}
	return LogName{Account: parts[1], Region: parts[2], Delivered: delivered}, true
}
