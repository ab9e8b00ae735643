package pipeline_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestPromptsExpireWithTheirIncidents(t *testing.T) {
	t.Parallel()
	const day = 24 * hour
	r, b := newRig(t), bucket{Plane: "prod", Name: "invoices"}
	answered := func(at time.Duration, result drift.PromptResult) []drift.Evidence {
		call := b.Opened(at)[0]
		answer := drift.PromptAnswer{Change: call.ID, Changed: call.Time, Result: result}
		return []drift.Evidence{
			call,
			drift.Prompt{Resource: b.Resource(), PromptAnswer: answer}.Evidence(pipelinetest.At(at+second),
				drift.ChannelWatch),
		}
	}
	reverted, lasting := answered(hour, drift.PromptMade), answered(day, drift.PromptRefused)
	r.take(b.Seen(0, true), reverted, b.Closed(hour+2*second), b.Reverted(hour+2*second, 1), lasting, watched(9*day),
		pipelinetest.Read(0, 9*day))

	r.expire(7 * day)
	r.sound("after expiry")
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	expect.Alike(t, "prompts of the open incident", 1, len(r.only(b).Prompts))
	left, err := r.store.Evidence(t.Context(), []string{reverted[1].ID, lasting[1].ID})
	expect.OK(t, err)
	if len(left) != 1 || left[0].ID != lasting[1].ID {
		t.Errorf("the prompts left are %+v, want only that of the open incident", left)
	}
}
