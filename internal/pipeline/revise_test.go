package pipeline

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestWhatEndedBeforeTheHorizonIsSettled(t *testing.T) {
	at := func(day int) time.Time { return time.Date(2026, 3, 1+day, 0, 0, 0, 0, time.UTC) }
	edge := func(day int) drift.Edge { return drift.Edge{Earliest: at(day), Latest: at(day)} }
	incident := func(id string, from, until int) drift.Incident {
		in := drift.Incident{ID: id, Window: drift.Window{Start: edge(from)}}
		if end := edge(until); until > 0 {
			in.Window.End = &end
		}
		return in
	}
	type list = []drift.Incident
	for name, c := range map[string]struct {
		stored, current list
		want            int
	}{
		"one that no longer follows is not withdrawn": {list{incident("a", 1, 2)}, nil, 0},
		"an expired one is not made again":            {nil, list{incident("a", 1, 2)}, 0},
		"one that follows otherwise is left":          {list{incident("a", 1, 2)}, list{incident("a", 0, 3)}, 0},
		"an open one may turn out to have ended":      {list{incident("a", 1, 0)}, list{incident("a", 1, 2)}, 1},
		"one may turn out to be open":                 {list{incident("a", 1, 2)}, list{incident("a", 1, 0)}, 1},
		"a later one is withdrawn as ever":            {list{incident("a", 1, 9)}, nil, 1},
	} {
		got := revise(c.stored, c.current, at(5), at(12))
		if len(got) != c.want || c.want == 1 && len(c.current) > 0 && got[0].Withdrawn {
			t.Errorf("%s: got %+v, want %d revisions", name, got, c.want)
		}
	}
}
