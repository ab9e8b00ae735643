package coverage_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestWhatOneChannelLostIsUnreadUntilAnotherReadsIt(t *testing.T) {
	scope := drift.Scope{Source: drift.SourceCloudTrail, Account: "111122223333", Region: "eu-west-1"}
	hours := func(from, until int) drift.Span {
		return drift.Span{
			From:  time.Date(2026, 3, 2, from, 0, 0, 0, time.UTC),
			Until: time.Date(2026, 3, 2, until, 0, 0, 0, time.UTC),
		}
	}
	var m coverage.Map
	m.Add(drift.Coverage{Scope: scope, Span: hours(2, 3), Problem: "a file is unreadable", Lost: true}.Evidence(
		drift.ChannelS3))
	m.Add(drift.Coverage{Scope: scope, Span: hours(4, 5), Problem: "throttled"}.Evidence(drift.ChannelS3))
	m.Add(drift.Coverage{Scope: scope, Span: hours(1, 6)}.Evidence(drift.ChannelS3))
	if diff := cmp.Diff(drift.Spans{hours(1, 2), hours(3, 6)}, m.Calls(scope, "s3")); diff != "" {
		t.Errorf("read (-want +got):\n%s", diff)
	}
	news := m.Add(drift.Coverage{Scope: scope, Span: hours(1, 6)}.Evidence(drift.ChannelLookup))
	if diff := cmp.Diff(drift.Spans{hours(2, 3)}, news); diff != "" {
		t.Errorf("news of the backfill (-want +got):\n%s", diff)
	}
}
