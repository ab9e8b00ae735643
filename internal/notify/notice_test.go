package notify

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestNotices(t *testing.T) {
	type step struct {
		id, supersededBy            string
		former                      []string
		closed, withdrawn, unwanted bool
		want                        []string
	}
	for name, steps := range map[string][]step{
		"opened, revised and closed": {
			{id: "a", want: []string{"found a"}}, {id: "a"}, {id: "a", closed: true, want: []string{"ended a"}},
			{id: "a", closed: true},
		},
		"first seen closed": {
			{id: "a", closed: true, want: []string{"found_closed a", "ended a"}}, {id: "a", closed: true},
		},
		"wanted only from a later revision": {
			{id: "a", unwanted: true}, {id: "a", want: []string{"found a"}},
		},
		"wanted only once it has closed": {
			{id: "a", unwanted: true}, {id: "a", closed: true, unwanted: true},
			{id: "a", closed: true, want: []string{"found_closed a", "ended a"}},
		},
		"no longer wanted when it closes": {
			{id: "a", want: []string{"found a"}}, {id: "a", unwanted: true},
			{id: "a", closed: true, unwanted: true, want: []string{"ended a"}},
		},
		"superseded twice while open": {
			{id: "a", want: []string{"found a"}},
			{id: "b", former: []string{"a"}}, {id: "a", supersededBy: "b"},
			{id: "c", former: []string{"a", "b"}, closed: true, want: []string{"ended a"}},
			{id: "b", former: []string{"a"}, supersededBy: "c"},
		},
		"superseded after its closing": {
			{id: "a", closed: true, want: []string{"found_closed a", "ended a"}},
			{id: "b", former: []string{"a"}, closed: true}, {id: "a", closed: true, supersededBy: "b"},
		},
		"only the successor is wanted": {
			{id: "a", unwanted: true}, {id: "b", former: []string{"a"}, want: []string{"found b"}},
			{id: "a", supersededBy: "b"},
		},
		"two that merge both close": {
			{id: "a", want: []string{"found a"}}, {id: "b", want: []string{"found b"}},
			{id: "a", former: []string{"b"}}, {id: "b", supersededBy: "a"},
			{id: "a", former: []string{"b"}, closed: true, want: []string{"ended a", "ended b"}},
		},
		"split again, each has its own end": {
			{id: "a", want: []string{"found a"}}, {id: "b", former: []string{"a"}}, {id: "a", supersededBy: "b"},
			{id: "b", want: []string{"found b"}}, {id: "a"},
			{id: "b", closed: true, want: []string{"ended b"}}, {id: "a", closed: true, want: []string{"ended a"}},
		},
		"withdrawn under a later ID": {
			{id: "a", want: []string{"found a"}}, {id: "b", former: []string{"a"}},
			{id: "b", former: []string{"a"}, withdrawn: true, want: []string{"withdrawn a"}},
		},
		"withdrawn before anyone was notified": {
			{id: "a", unwanted: true}, {id: "a", withdrawn: true},
		},
		"reopened": {
			{id: "a", want: []string{"found a"}}, {id: "a", closed: true, want: []string{"ended a"}},
			{id: "a", want: []string{"reopened a"}}, {id: "a", closed: true, want: []string{"ended a"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sent := map[string]bus.Notified{}
			hear := func(i int) (got []string) {
				s := steps[i]
				in := drift.Incident{ID: s.id, Record: drift.Record{
					Revised: time.Unix(int64(i+1), 0), FormerIDs: s.former, SupersededBy: s.supersededBy,
					Withdrawn: s.withdrawn,
				}}
				if s.closed {
					in.Window.End = &drift.Edge{}
				}
				for _, n := range noticesOf(in, sent, func() bool { return !s.unwanted }) {
					sent[n.subject], got = bus.Notified{
						Open: n.opens(), Revised: in.Revised,
					}, append(got, fmt.Sprint(n.reason, " ", n.subject))
				}
				return got
			}
			for i, s := range steps {
				if diff := cmp.Diff(s.want, hear(i)); diff != "" {
					t.Fatalf("step %d (-want +got):\n%s", i, diff)
				}
				for earlier := range i + 1 {
					if again := hear(earlier); again != nil {
						t.Fatalf("after step %d, a repeat of step %d sends %v", i, earlier, again)
					}
				}
			}
		})
	}
}

func TestIsNews(t *testing.T) {
	const day = 24 * time.Hour
	added := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		learned, end time.Time
		want         bool
	}{
		"open for weeks":                      {learned: added.Add(time.Hour), want: true},
		"learned before the webhook":          {learned: added.Add(-time.Hour)},
		"caused by an import or by new rules": {},
		"closed yesterday":                    {learned: added.Add(20 * day), end: added.Add(19 * day), want: true},
		"closed over a week ago":              {learned: added.Add(20 * day), end: added.Add(12 * day)},
	} {
		in := drift.Incident{Record: drift.Record{Revised: added.Add(20 * day)}}
		if !c.end.IsZero() {
			in.Window.End = &drift.Edge{Latest: c.end}
		}
		if got := isNotifiable(in, c.learned, added); got != c.want {
			t.Errorf("%s: news is %t, want %t", name, got, c.want)
		}
	}
	late := drift.Incident{
		Window: drift.Window{End: &drift.Edge{Latest: added.Add(-time.Minute)}},
		Record: drift.Record{Revised: added.Add(time.Minute)},
	}
	if isNotifiable(late, late.Revised, added) {
		t.Error("late evidence of what closed before the webhook was added is news")
	}
}
