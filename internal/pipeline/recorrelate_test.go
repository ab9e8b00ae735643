package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// stepAndRestart does one step of the running recorrelation, and then forgets all that is not stored.
func (r *rig) stepAndRestart() (at pipeline.Progress) {
	r.t.Helper()
	ctx, stop := context.WithCancel(r.t.Context())
	defer stop()
	reports := 0
	err := r.pipeline.FinishRecorrelation(ctx, func(p pipeline.Progress) {
		at, reports = p, reports+1
		if reports == 2 {
			stop()
		}
	})
	if reports != 2 || err != nil && !errors.Is(err, context.Canceled) {
		r.t.Fatalf("a step gave %d reports and %v", reports, err)
	}
	r.restart()
	return at
}

func TestNewRulesFileTheEvidenceAgainAcrossRestarts(t *testing.T) {
	t.Parallel()
	r, b := newRig(t), bucket{Plane: "prod", Name: "invoices"}
	r.take(b.Seen(0, true), b.Opened(minute), b.Closed(2*minute), watched(hour))
	shown := r.only(b)
	// As if the earlier rules had filed calls under other subjects.
	r.sql("DELETE FROM subject_evidence WHERE startsWith(subject, 'call:')",
		"ALTER TABLE call_matches UPDATE unmatched = true WHERE true")
	r.rules.PollInterval = 5 * minute
	r.restart()

	r.take(b.Seen(2*hour, true), watched(2*hour))
	expect.Alike(t, "the incident whose calls cannot be found yet", shown, r.only(b))
	if _, err := r.pipeline.Expire(t.Context(), pipelinetest.At(hour)); !errors.Is(err, pipeline.ErrBusy) {
		t.Errorf("retention did not wait: %v", err)
	}
	var stages []ledger.Stage
	for at := (pipeline.Progress{}); at.Stage != ledger.Finished &&
		len(stages) < 10; stages = append(stages, at.Stage) {
		r.sound(fmt.Sprint("after ", stages))
		at = r.stepAndRestart()
	}
	expect.Alike(t, "steps", []ledger.Stage{ledger.Indexing, ledger.Correlating, ledger.Correlating, ledger.Finished},
		stages)
	expect.Alike(t, "outdated resources", 0, expect.Must(r.store.Outdated(t.Context(), r.rules.Fingerprint())))
	r.agreesWithReplay()

	// As if ClickHouse alone had been restored to before the change.
	r.sql("ALTER TABLE resource_states UPDATE rules = 'earlier' WHERE true")
	r.restart()
	expect.OK(t, r.pipeline.FinishRecorrelation(t.Context(), func(pipeline.Progress) {}))
	r.agreesWithReplay()
}

func TestOnlyLiveDriftIsNewsUnderNewRules(t *testing.T) {
	t.Parallel()
	r, past, live := newRig(t), bucket{Plane: "prod", Name: "past"}, bucket{Plane: "prod", Name: "live"}
	r.rules.ProviderPrincipals = []string{"*"}
	r.restart()
	r.take(past.Seen(0, true), past.Opened(minute), past.Closed(2*minute), live.Seen(0, true), watched(hour))
	expect.Alike(t, "incidents while everyone is the provider", nil, r.list(drift.Filter{}))

	r.rules = shared.rules
	r.restart()
	r.take(live.Opened(hour), watched(hour+minute))
	expect.Alike(t, "live drift is retrospective", false, r.only(live).Retrospective)
	// The head is lost with NATS, and the states still show what is left to do.
	r.bus = pipelinetest.Bus(t)
	r.restart()
	expect.OK(t, r.pipeline.FinishRecorrelation(t.Context(), func(pipeline.Progress) {}))
	expect.Alike(t, "past drift is retrospective", true, r.only(past).Retrospective)

	alerts := map[drift.ResourceID]bool{}
	within := drift.Span{From: pipelinetest.At(0), Until: time.Now()}
	expect.OK(t, r.store.EachRecent(t.Context(), within, func(in store.IncidentSummary) error {
		alerts[drift.ResourceID(in.Resource)] = in.Found != nil
		return nil
	}))
	expect.Alike(t, "what alerts", map[drift.ResourceID]bool{past.Resource().ID(): false, live.Resource().ID(): true},
		alerts)
	r.agreesWithReplay()
}

func TestOfTwoImportsInOneBatchTheSameCopyIsAlwaysPreferred(t *testing.T) {
	t.Parallel()
	r, now := newRig(t), time.Now()
	for _, order := range [][2]string{{"a1", "b2"}, {"b2", "a1"}} {
		b := bucket{Plane: "prod", Name: order[0]}
		r.take(b.Seen(0, true), watched(hour))
		r.take(fromFile(order[0], now, b.Opened(minute)), fromFile(order[1], now, b.Opened(minute)))
	}
	r.sound("after the imports")
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	r.sound("after they were read back")
}
