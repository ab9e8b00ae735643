package reporter

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/expect"
)

func TestAPileSharesOnlyWhatIsAlike(t *testing.T) {
	t.Parallel()
	observed := func(change func(*drift.Observation)) drift.Evidence {
		o := &drift.Observation{
			Resource: drift.Resource{Name: "logs", UID: "1"}, ForProvider: `{"a":1}`, AtProvider: `{"a":1}`,
			Markers: map[string]string{"driftwindow.io/owner": "billing"},
			Writers: []drift.Writer{{Manager: "argocd-controller", Fields: []string{"forProvider.a"}}},
		}
		change(o)
		return drift.Evidence{Observation: o}
	}
	same := func(*drift.Observation) {}
	for name, change := range map[string]func(*drift.Observation){
		"nothing":           same,
		"the version":       func(o *drift.Observation) { o.Resource.APIVersion = "v2" },
		"the status":        func(o *drift.Observation) { o.AtProvider = `{"a":2}` },
		"a marker":          func(o *drift.Observation) { o.Markers["driftwindow.io/owner"] = "search" },
		"a writer's name":   func(o *drift.Observation) { o.Writers[0].Manager = "kubectl-edit" },
		"a writer's time":   func(o *drift.Observation) { o.Writers[0].Time = time.Unix(1, 0) },
		"a writer's status": func(o *drift.Observation) { o.Writers[0].Status = true },
		"a writer's fields": func(o *drift.Observation) { o.Writers[0].Fields = nil },
	} {
		p := newPile()
		expect.OK(t, p.add(t.Context(), []drift.Evidence{observed(same)}))
		expect.OK(t, p.add(t.Context(), []drift.Evidence{observed(change)}))
		got := p.evidence()
		expect.Alike(t, "the evidence after a change of "+name, []drift.Evidence{observed(same), observed(change)}, got)
		if name == "nothing" && &got[0].Observation.Writers[0] != &got[1].Observation.Writers[0] {
			t.Error("equal writers are kept twice")
		}
	}
}
