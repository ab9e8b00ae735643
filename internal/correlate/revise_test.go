package correlate_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestTheOrderOfLabelsMakesNoRevision(t *testing.T) {
	current := []drift.Incident{
		{ID: "a", Labels: map[string]string{"environment": "production", "team": "payments", "cloud": "aws"}},
	}
	stored := correlate.Revise(nil, current, time.Now())
	for range 50 {
		if again := correlate.Revise(stored, current, time.Now()); len(again) > 0 {
			t.Fatalf("it was revised to %+v", again)
		}
	}
}
