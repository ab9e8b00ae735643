package doctor

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/watch"
)

func TestWhatWouldAddToOwners(t *testing.T) {
	t.Parallel()
	var got Report
	got.examineOwners(watch.Survey{
		Observations: []drift.Observation{{Markers: map[string]string{"kustomize.toolkit.fluxcd.io/name": "infra"}}},
		Ancestors: []watch.AncestorKind{
			{Resource: "applications.argoproj.io", Role: drift.RoleApplication, Denied: true},
			{Resource: "xdatabases.example.com", Role: drift.RoleComposite},
		},
	}, ruleset.Controllers())
	want := Report{
		{
			Note, "Owners",
			"may not read applications.argoproj.io; grant the collector list and watch on them to add Argo CD's " +
				"repositories, paths and revisions",
		},
		{
			Note, "Owners",
			"resources have kustomize.toolkit.fluxcd.io/name, but this cluster has no Kustomizations; " +
				"having them here would add Flux's paths and revisions",
		},
		{OK, "Owners", "1 kind above managed resources can be read"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
