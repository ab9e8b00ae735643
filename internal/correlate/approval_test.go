package correlate_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/policy"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
	"github.com/driftwindow/driftwindow/internal/text"
)

func TestAnApprovalCoversAControllerPastTheListsLimit(t *testing.T) {
	rules := pipelinetest.Rules(t)
	rules.Policy = expect.Must(policy.Parse(text.File{Text: `exceptions:
- {name: approval, when: 'change.role.endsWith(":role/admin")', reason: a, expires: 2026-03-03, approvedBy: security}
- {name: plain, when: 'change.role.endsWith(":role/admin")', reason: b, expires: 2026-03-05}`}))
	b := pipelinetest.Bucket{Plane: "prod", Name: "website"}
	evidence := slices.Concat(b.Seen(0, true), pipelinetest.Watched("prod", 0, 4*time.Hour))
	for i := range 150 {
		write := b.Opened(time.Duration(i+1) * time.Minute)
		write[0].Call.Actor.ARN += fmt.Sprint(i) // Each renewal of its credentials is a new session.
		evidence = append(evidence, write...)
	}
	exception := func(at time.Duration) string {
		incidents := replay.All(rules, evidence, pipelinetest.At(at)).Incidents
		if len(incidents) != 1 || incidents[0].MoreChanges == 0 {
			t.Fatalf("got %+v, want one incident with more changes than it lists", incidents)
		}
		if incidents[0].Exception == nil {
			return ""
		}
		return incidents[0].Exception.Name
	}
	expect.Equal(t, "the controller alone", "approval", exception(4*time.Hour))
	expect.Equal(t, "after the approval ran out", "plain", exception(24*time.Hour))

	other := b.Opened(3 * time.Hour)
	other[0].Call.Actor = drift.Actor{Name: "oncall", Role: "arn:aws:iam::111122223333:role/other"}
	evidence = append(evidence, other...)
	expect.Equal(t, "with another role past the limit", "", exception(4*time.Hour))
}
