package prompt_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/prompt"
)

// A hub is the stored incidents, and the requests that Askers made of them.
type hub struct {
	mu        sync.Mutex
	incidents []drift.Incident
	sent      []drift.PromptRequest
	away      error
	log       strings.Builder
}

func (h *hub) do(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

// lead starts an Asker, as a reporter does that has become the leader.
func (h *hub) lead(t *testing.T) (_ *prompt.Asker, resign func()) {
	asker := prompt.NewAsker(prompt.AskerOptions{
		Criteria: prompt.Criteria{Severity: drift.SeverityHigh, MaxAge: 15 * time.Minute},
		Retired:  func(name string) bool { return name == "retired" },
		Pending: func(context.Context) iter.Seq2[drift.Incident, error] {
			return func(yield func(drift.Incident, error) bool) {
				h.do(func() {
					_ = slices.ContainsFunc(h.incidents, func(in drift.Incident) bool { return !yield(in, h.away) })
				})
			}
		},
		Open: func(context.Context, []drift.ResourceID) (open map[drift.ResourceID][]drift.Incident, err error) {
			h.do(func() {
				open, err = map[drift.ResourceID][]drift.Incident{}, h.away
				for _, in := range h.incidents {
					open[in.Resource.ID()] = append(open[in.Resource.ID()], in)
				}
			})
			return open, err
		},
		Evidence: func(_ context.Context, ids []string) (calls []drift.Evidence, _ error) {
			for _, id := range ids {
				calls = append(calls, drift.Evidence{
					ID: id, Origin: drift.Origin{Channel: drift.ChannelSQS, Backfill: id == "backfilled"},
				})
			}
			return calls, nil
		},
		Send: func(r drift.PromptRequest) error {
			h.do(func() { h.sent = append(h.sent, r) })
			return nil
		},
		Log: slog.New(slog.NewTextHandler(&h.log, nil)),
	})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { asker.Run(ctx) })
	resign = func() { cancel(); running.Wait() }
	t.Cleanup(resign)
	return asker, resign
}

// after lets time pass, and returns the requests made meanwhile.
func (h *hub) after(d time.Duration) (requests []string) {
	time.Sleep(d)
	synctest.Wait()
	h.do(func() {
		for _, r := range h.sent {
			requests = append(requests, fmt.Sprint(r.Change, " ", r.Undeclared, " ", r.Excepted))
		}
		h.sent = nil
	})
	return requests
}

func (h *hub) want(t *testing.T, d time.Duration, requests ...string) {
	t.Helper()
	if diff := cmp.Diff(requests, h.after(d)); diff != "" {
		t.Fatalf("requests (-want +got):\n%s", diff)
	}
}

func pending(change string, edits ...func(*drift.Incident)) drift.Incident {
	in := drift.Incident{
		Outcome: drift.Pending, Resource: drift.Resource{ControlPlane: "prod", UID: "1"},
		Assessment: drift.Assessment{Severity: drift.SeverityHigh},
		Changes:    []drift.Change{{EventID: change, Time: time.Now()}},
		Fields:     []drift.Field{{Path: "publiclyAccessible", Declared: true}},
	}
	for _, edit := range edits {
		edit(&in)
	}
	return in
}

func answeredWith(result drift.PromptResult) func(*drift.Incident) {
	return func(in *drift.Incident) {
		change := in.Changes[len(in.Changes)-1]
		in.Prompts = append(in.Prompts, drift.Prompted{
			PromptAnswer: drift.PromptAnswer{Change: change.EventID, Changed: change.Time, Result: result},
		})
	}
}

func TestWhatIsAskedFor(t *testing.T) {
	type edit = func(*drift.Incident)
	var (
		excepted   = func(in *drift.Incident) { in.Exception = &drift.Exception{Name: "break-glass"} }
		trifling   = func(in *drift.Incident) { in.Severity = drift.SeverityMedium }
		historical = func(in *drift.Incident) { in.Historical = true }
		withdrawn  = func(in *drift.Incident) { in.Withdrawn = true }
		closed     = func(in *drift.Incident) { in.Outcome, in.Window.End = drift.Reverted, &drift.Edge{} }
		undeclared = func(in *drift.Incident) {
			in.Outcome, in.Fields = drift.Unenforced, []drift.Field{
				{Path: "ingress[tcp 22]"}, {Path: "ingress[tcp 80]"}, {Path: "multiAz"},
			}
		}
	)
	const plain = "a [] false"
	for name, tc := range map[string]struct {
		change     string
		own, other []edit
		want       string
	}{
		"a pending change": {want: plain},
		"a graver one": {
			own: []edit{func(in *drift.Incident) { in.Severity = drift.SeverityCritical }}, want: plain,
		},
		"one below the severity":   {own: []edit{trifling}},
		"an excepted one":          {own: []edit{excepted}},
		"an imported incident":     {own: []edit{historical}},
		"one that new rules found": {own: []edit{func(in *drift.Incident) { in.Retrospective = true }}},
		"a backfilled call":        {change: "backfilled"},
		"an old call": {
			own: []edit{func(in *drift.Incident) { in.Changes[0].Time = time.Now().Add(-16 * time.Minute) }},
		},
		"drift that a poll found":  {own: []edit{func(in *drift.Incident) { in.Changes = nil }}},
		"a paused resource":        {own: []edit{func(in *drift.Incident) { in.Outcome = drift.Paused }}},
		"a failing revert":         {own: []edit{func(in *drift.Incident) { in.Outcome = drift.RevertFailing }}},
		"a withdrawn incident":     {own: []edit{withdrawn}},
		"a retired control plane":  {own: []edit{func(in *drift.Incident) { in.Resource.ControlPlane = "retired" }}},
		"one that was prompted":    {own: []edit{answeredWith(drift.PromptMade)}},
		"one that was refused":     {own: []edit{answeredWith(drift.PromptRefused)}},
		"one that had its dry run": {own: []edit{answeredWith(drift.PromptDryRun)}},
		"one that was deferred":    {own: []edit{answeredWith(drift.PromptDeferred)}, want: plain},
		"a call of unknown effect": {
			own:  []edit{func(in *drift.Incident) { in.Fields = []drift.Field{{Path: "(ModifyThing)"}} }},
			want: "a [(ModifyThing)] false",
		},
		"beside undeclared drift": {
			other: []edit{undeclared, trifling, historical}, want: "a [ingress multiAz] false",
		},
		"beside excepted drift":      {other: []edit{excepted}, want: "a [] true"},
		"beside both at once":        {other: []edit{undeclared, excepted}, want: "a [ingress multiAz] true"},
		"beside drift that is over":  {other: []edit{undeclared, excepted, closed}, want: plain},
		"beside a withdrawn finding": {other: []edit{undeclared, excepted, withdrawn}, want: plain},
		"the later of two changes": {
			other: []edit{func(in *drift.Incident) { in.Changes[0].Time = time.Now().Add(time.Second) }},
			want:  "b [] false",
		},
		"a change after a prompt": {
			want: "c [] false", own: []edit{answeredWith(drift.PromptMade), func(in *drift.Incident) {
				in.Changes = append(in.Changes, drift.Change{EventID: "c", Time: time.Now()})
			}}},
		"one that a later change's prompt followed": {own: []edit{func(in *drift.Incident) {
			in.Prompts = []drift.Prompted{
				{PromptAnswer: drift.PromptAnswer{
					Change: "b", Changed: time.Now().Add(time.Second), Result: drift.PromptMade,
				}},
			}
		}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if tc.change == "" {
					tc.change = "a"
				}
				h := &hub{incidents: []drift.Incident{pending(tc.change, tc.own...)}}
				if tc.other != nil {
					h.incidents = append(h.incidents, pending("b", tc.other...))
				}
				h.lead(t)
				if got := strings.Join(h.after(time.Second), "; "); got != tc.want {
					t.Errorf("got %q, want %q", got, tc.want)
				}
			})
		})
	}
}

func TestARequestIsRepeatedOnlyUntilItIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &hub{}
		asker, resign := h.lead(t)
		h.want(t, time.Minute)

		in := pending("a")
		h.do(func() { h.incidents = []drift.Incident{in} })
		asker.Revised([]drift.Incident{in})
		h.want(t, 0, "a [] false")
		asker.Revised([]drift.Incident{in})
		h.want(t, 14*time.Second)
		h.want(t, 2*time.Second, "a [] false")

		resign()
		_, resign = h.lead(t)
		h.want(t, 0, "a [] false")
		h.do(func() { answeredWith(drift.PromptMade)(&h.incidents[0]) })
		h.want(t, time.Minute)
		resign()
		h.lead(t)
		h.want(t, time.Hour)
	})
}

func TestAnUnansweredRequestIsReportedAndGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &hub{incidents: []drift.Incident{pending("a")}}
		_, resign := h.lead(t)
		if got := len(h.after(15*time.Minute + time.Second)); got != 61 {
			t.Errorf("got %d requests, want one every 15 seconds", got)
		}
		h.want(t, time.Hour)
		resign()
		if got := strings.Count(h.log.String(), "no collector answers"); got != 1 {
			t.Errorf("the log has %d warnings, want 1:\n%s", got, &h.log)
		}
	})
}

func TestAStoreThatIsAwayOnlyDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &hub{incidents: []drift.Incident{pending("a")}, away: errors.New("away")}
		h.lead(t)
		h.want(t, 5*time.Second)
		h.do(func() { h.away = nil })
		if len(h.after(time.Minute)) == 0 {
			t.Error("nothing was asked for once the store was back")
		}
	})
}

func TestAMassChangeIsPacedAndNobodyStarves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &hub{}
		for i := range 500 {
			h.incidents = append(h.incidents,
				pending(fmt.Sprint(i), func(in *drift.Incident) { in.Resource.UID = fmt.Sprint(i) }))
		}
		h.lead(t)
		asked := h.after(24*time.Second + time.Millisecond)
		slices.Sort(asked)
		if len(asked) != 500 || len(slices.Compact(asked)) != 500 {
			t.Errorf("got %d requests, want each of 500 once, at 20 a second", len(asked))
		}
	})
}
