package correlate_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestOrderBySharedKeys(t *testing.T) {
	reads := map[drift.ResourceID][]drift.IndexKey{
		"a": {"own:a", "vpc"},
		"b": {"own:b", "bucket"},
		"c": {"own:c"},
		"d": {"bucket", "own:d", "vpc"}, // goes with the subject that more read
		"e": {"own:e", "vpc"},
		"f": nil,
	}
	expect.Equal(t, "order", []drift.ResourceID{"c", "f", "b", "a", "d", "e"}, correlate.OrderBySharedKeys(reads))
}
