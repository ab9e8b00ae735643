package ledger

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Ended reports whether an incident's window closed before a time.
func Ended(in drift.Incident, before time.Time) bool {
	return in.Window.End != nil && in.Window.End.Latest.Before(before)
}
