package pipeline_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestAnEntryLeftInAFormerNATSReplacesNoLeaf(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.take(watched(hour))
	former := r.bus

	// ClickHouse goes away before it has any of the entry.
	r.sql("RENAME TABLE ledger_leaves TO leaves_away")
	r.sql("ALTER TABLE evidence_log ADD CONSTRAINT away CHECK id = ''")
	if pipelinetest.Feed(t.Context(), r.pipeline, drifting(bucket{Plane: "prod", Name: "unstored"}, 5)) == nil {
		t.Fatal("the batch was stored")
	}
	r.sql("RENAME TABLE leaves_away TO ledger_leaves", "ALTER TABLE evidence_log DROP CONSTRAINT away")

	r.bus = pipelinetest.Bus(t)
	r.restart()
	r.take(bucket{Plane: "prod", Name: "stored"}.Seen(0, true))
	leaves := r.sound("on the other NATS")

	r.bus = former
	r.restart()
	expect.OK(t, r.pipeline.Start(t.Context()))
	if now := r.sound("back on the former NATS"); now > leaves+1 { // the rules are recorded again
		t.Errorf("the ledger went from %d leaves to %d", leaves, now)
	}
}
