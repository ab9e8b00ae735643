package web

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/coverage"
)

func TestWatched(t *testing.T) {
	for name, c := range map[string]struct {
		states []coverage.State
		spots  []coverage.BlindSpot
		want   bool
	}{
		"all is read, and a gap is over": {[]coverage.State{coverage.Current, coverage.Idle, coverage.Imported}, []coverage.BlindSpot{{}}, true},
		"there are only files":           {[]coverage.State{coverage.Imported}, nil, false},
		"a source is failing":            {[]coverage.State{coverage.Current, coverage.Failing}, nil, false},
		"a collector is silent":          {[]coverage.State{coverage.Current, coverage.Silent}, nil, false},
		"a blind spot goes on":           {[]coverage.State{coverage.Current}, []coverage.BlindSpot{{Ongoing: true}}, false},
	} {
		o := overview{Coverage: coverage.Report{BlindSpots: c.spots}}
		for _, state := range c.states {
			o.Coverage.Sources = append(o.Coverage.Sources, coverage.Source{State: state})
		}
		if o.Watched() != c.want {
			t.Errorf("%s: watched is %t", name, !c.want)
		}
	}
}
