package pipeline_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// withAgent gives a call Crossplane's user agent and, unless it is empty, another role.
func withAgent(call []drift.Evidence, role string) []drift.Evidence {
	call[0].Call.Actor.Channel = drift.ToolCrossplane
	if role != "" {
		call[0].Call.Actor.Role, call[0].ID, call[0].Call.EventID = role, call[0].ID+"-other", call[0].ID+"-other"
	}
	return call
}

// learningRig has a wrong principal given, and a bucket that was put back with no Event to show by whom.
func learningRig(t *testing.T) (r *rig, quiet, announced pipelinetest.Bucket) {
	r = newRig(t)
	r.rules.ProviderPrincipals = []string{"arn:aws:iam::*:role/typo"}
	r.restart()
	quiet, announced = pipelinetest.Bucket{Plane: "prod", Name: "quiet"},
		pipelinetest.Bucket{Plane: "prod", Name: "announced"}
	r.take(quiet.Seen(0, true), announced.Seen(0, true), pipelinetest.Watched("prod", 0, 9*time.Hour))
	r.take(quiet.Opened(8*time.Hour), withAgent(quiet.Closed(8*time.Hour+time.Minute), ""))
	return r, quiet, announced
}

func TestWhatOneResourceShowsRevisesTheOthers(t *testing.T) {
	t.Parallel()
	r, quiet, announced := learningRig(t)
	want := func(when string, outcome drift.Outcome) {
		t.Helper()
		if got := r.only(quiet).Outcome; got != outcome {
			t.Fatalf("%s it is %s, want %s", when, got, outcome)
		}
		replayed := replay.All(r.rules, r.evidence, time.Time{}).Incidents
		expect.Alike(t, "incidents "+when, pipelinetest.Plain(replayed), pipelinetest.Plain(r.list(drift.Filter{})))
	}
	want("with only a user agent to go by", drift.Undone)

	r.take(announced.Opened(55*time.Minute), announced.Reverted(time.Hour, 1),
		withAgent(announced.Closed(time.Hour), ""))
	want("once the principal is learned", drift.Reverted)
	if got := r.only(announced); got.Outcome != drift.Reverted || got.Revision != 1 {
		t.Errorf("the incident that showed it is %s in revision %d, want reverted from the first",
			got.Outcome, got.Revision)
	}
	report := expect.Must(r.store.VisibleSurvey(t.Context(), "", nil, drift.Span{}))
	shows := func(origin coverage.SettingOrigin, value string, warns bool) bool {
		return slices.ContainsFunc(report.Providers, func(s coverage.ProviderSetting) bool {
			return s.Origin == origin && s.Value == value && warns == (s.Warning != "")
		})
	}
	if !shows(coverage.OriginLearned, pipelinetest.Provider, false) ||
		!shows(coverage.OriginGiven, "arn:aws:iam::*:role/typo", true) {
		t.Errorf("the coverage has %+v, want the learned role and a warning on the given one", report.Providers)
	}

	r.restart()
	r.take(withAgent(announced.Closed(time.Hour+time.Second), "arn:aws:iam::111122223333:role/other"))
	want("once another caller fits that update too", drift.Undone)
	r.sound("after learning and unlearning")
}

func TestRetentionKeepsWhatOthersRestOn(t *testing.T) {
	t.Parallel()
	r, quiet, announced := learningRig(t)
	r.take(announced.Opened(55*time.Minute), announced.Reverted(time.Hour, 1),
		withAgent(announced.Closed(time.Hour), ""))
	if rows := expect.Must(r.pipeline.Expire(t.Context(), pipelinetest.At(5*time.Hour))); rows == 0 {
		t.Fatal("nothing expired")
	}
	r.restart()
	r.sound("after retention")
	if got := r.only(quiet).Outcome; got != drift.Reverted {
		t.Errorf("after retention it is %s, want reverted as before", got)
	}
}
