package pipeline

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

func TestAReviewStandsWhenAKeyThatItShowedIsRedacted(t *testing.T) {
	reviewed := drift.Incident{
		ID: "first", Evidence: []drift.Citation{{ID: "call"}},
		Fields: []drift.Field{{
			Path:     "endpoint",
			Desired:  `"https://events.example.com/integration/hunter2/enqueue"`,
			Observed: `"https://events.example.com/integration/hunter3/enqueue"`,
		}},
	}
	review := &drift.Review{Digest: reviewed.ReviewDigest(), Verdict: drift.Authorized}
	const stands = drift.ReviewState(drift.Authorized)

	stored, current := reviewed, redact.Incident(reviewed)
	for _, step := range []struct {
		name   string
		change func()
		want   drift.ReviewState
	}{
		{"the redaction", func() {}, stands},
		{"another reason", func() { current.Why = "more evidence" }, stands},
		{"a new ID", func() { current.ID = "second" }, stands},
		{"another actor", func() { current.Changes = []drift.Change{{EventID: "late"}} }, drift.Reopened},
	} {
		step.change()
		next := func() []drift.Incident {
			return revise([]drift.Incident{stored}, []drift.Incident{current}, time.Time{}, time.Now())
		}
		stored = next()[0]
		if got := stored.Status([]drift.Review{*review}, review.Time).State; got != step.want {
			t.Errorf("after %s: got %s, want %s", step.name, got, step.want)
		}
		if again := next(); len(again) > 0 {
			t.Errorf("after %s: revised again without a change: %+v", step.name, again)
		}
	}
}
