package correlate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestASnapshotOfAnotherFormatIsDiscarded(t *testing.T) {
	tl := newTimeline(t)
	queue, _ := driftedAndReverted(tl)
	tl.at("3h")
	queue.shows("visibilityTimeoutSeconds", 5)
	var watched coverage.Map
	watched.Add(watchedFor(origin(), tl.now))
	whole, _ := tl.rules.Resource(queue.Resource.ID(), nil, slices.Clone(tl.evidence), &watched)

	for name, c := range map[string]struct {
		start  string
		serves bool
	}{
		"as it was written": {`{"Format":`, true},
		"another number":    {`{"Format":1`, false},
		"an unknown member": {`{"Names":[],"Format":`, false},
	} {
		snapshot := *whole.Snapshot
		snapshot.State = drift.JSON(strings.Replace(string(snapshot.State), `{"Format":`, c.start, 1))
		if _, serves := tl.rules.Resource(queue.Resource.ID(), &snapshot, tl.evidence[3:],
			&watched); serves != c.serves {
			t.Errorf("%s: it serves: %t, want %t", name, serves, c.serves)
		}
	}
}
