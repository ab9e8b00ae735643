package doctor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/watch"
)

// examineOwners says what would add detail to owners. None of it is a problem.
func (r *Report) examineOwners(survey watch.Survey, controllers controller.Set) {
	const subject = "Owners"
	markers := map[drift.Role]string{}
	for _, c := range controllers {
		maps.Copy(markers, c.Product().Markers)
	}
	readable := 0
	for _, each := range []struct {
		role drift.Role
		adds string
		// marker shows that a resource has such an ancestor, whose CRD may be in another cluster.
		marker, crd string
	}{
		{
			drift.RoleComposite, "the kinds of root composites, and what deploys them", markers[drift.RoleComposite],
			"composites",
		},
		{
			drift.RoleClaim, "what deploys claims, and the revisions that adopt drift through them",
			markers[drift.RoleClaim], "claims",
		},
		{
			drift.RoleApplication, "Argo CD's repositories, paths and revisions", "argocd.argoproj.io/tracking-id",
			"Applications",
		},
		{drift.RoleKustomization, "Flux's paths and revisions", "kustomize.toolkit.fluxcd.io/name", "Kustomizations"},
		{drift.RoleSource, "Flux's repositories", "", ""},
	} {
		var denied []string
		installed := 0
		for _, kind := range survey.Ancestors {
			if kind.Role != each.role {
				continue
			}
			installed++
			if kind.Denied {
				denied = append(denied, kind.Resource)
			}
		}
		readable += installed - len(denied)
		switch {
		case len(denied) > 0:
			r.add(Note, subject, fmt.Sprintf("may not read %s; grant the collector list and watch on them to add %s",
				some(denied), each.adds))
		case installed == 0 && slices.ContainsFunc(survey.Observations, func(o drift.Observation) bool {
			return o.Markers[each.marker] != ""
		}):
			r.add(Note, subject,
				fmt.Sprintf("resources have %s, but this cluster has no %s; having them here would add %s",
					each.marker, each.crd, each.adds))
		}
	}
	if readable > 0 {
		r.add(OK, subject, render.Count(readable, "kind")+" above managed resources can be read")
	}
}
