package correlate_test

import (
	"maps"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const timeoutField = "visibilityTimeoutSeconds"

// polled has the provider write what it found, with the API server's stamp.
func (l *live) polled(value int) {
	l.Writers = []drift.Writer{{Manager: "provider", Time: l.tl.now, Status: true}}
	l.shows(timeoutField, value)
}

// backUp returns what puts the resource back as it is now, for the collector to list.
func (l *live) backUp() (restore func()) {
	object, spec, status := l.Observation, maps.Clone(l.spec), maps.Clone(l.status)
	return func() {
		l.Observation, l.spec, l.status = object, spec, status
		l.Listed = true
		l.Version-- // since publishing counts it up
	}
}

func outcomes(tl *timeline) (found []drift.Outcome) {
	for _, in := range tl.report().Incidents {
		found = append(found, in.Outcome)
	}
	return found
}

func TestAStatusFromABackupEndsNoDrift(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	restore := queue.backUp()
	tl.at("20m")
	queue.polled(5)
	tl.at("21m").down("25m")
	restore()
	queue.publish()
	// The collector restarts, and lists the same state again.
	tl.at("26m").down("27m")
	queue.Listed = true
	queue.Version--
	queue.publish()
	expect.Equal(t, "after the restore", []drift.Outcome{drift.Pending}, outcomes(tl.at("28m")))

	queue.polled(5)
	tl.at("28m1s")
	queue.polled(60)
	expect.Equal(t, "after the revert", []drift.Outcome{drift.Reverted}, outcomes(tl.at("2h")))
	expect.Equal(t, "the latest end", "28m1s", tl.report().Incidents[0].Window.End.Latest.Sub(origin()).String())
}

func TestAStatusFromABackupBeginsNoDrift(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	tl.at("20m")
	queue.polled(5)
	restore := queue.backUp()
	tl.at("20m1s")
	queue.polled(60)
	tl.at("3h").down("3h5m")
	restore()
	queue.publish()
	tl.at("3h6m")
	queue.polled(60)
	expect.Equal(t, "outcomes", []drift.Outcome{drift.Reverted}, outcomes(tl.at("5h")))
}

func TestAStatusThatWasWrittenSinceARestoreCounts(t *testing.T) {
	tl := newTimeline(t)
	queue := tl.queue()
	restore := queue.backUp()
	for range 3 {
		queue.polled(60)
	}
	tl.at("20m").down("25m")
	restore()
	queue.Version++
	queue.polled(5)
	expect.Equal(t, "outcomes", []drift.Outcome{drift.Pending}, outcomes(tl.at("26m")))
}

func TestASpecFromABackupIsAChangeOfTheSpec(t *testing.T) {
	for name, tc := range map[string]struct {
		// found is what the provider last saw before the restore.
		found int
		want  []drift.Outcome
	}{
		"the provider applies it":       {found: 90},
		"it declares the drifted value": {found: 60, want: []drift.Outcome{drift.Adopted}},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			queue := tl.queue()
			queue.edit("argocd-controller", timeoutField, 60)
			restore := queue.backUp()
			tl.at("20m")
			queue.edit("argocd-controller", timeoutField, 90)
			queue.polled(90)
			tl.at("2h")
			queue.polled(tc.found)
			tl.at("2h1m").down("2h5m")
			restore()
			queue.publish()
			tl.at("2h6m")
			queue.polled(tc.found)
			tl.at("2h6m1s")
			queue.polled(60)
			expect.Equal(t, "outcomes", tc.want, outcomes(tl.at("4h")))
		})
	}
}
