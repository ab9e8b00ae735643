package export

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// ownerCells give each of several sources its place in every list, so that the columns line up.
func ownerCells(o drift.Owner) []cell {
	each := func(revisions []drift.Revision, of func(drift.Revision) string) string {
		var texts []string
		for _, r := range revisions {
			texts = append(texts, of(r))
		}
		if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
			return ""
		}
		return list(texts)
	}
	revision := func(r drift.Revision) string { return r.Revision }
	return []cell{
		{"owner", o.Name}, {"composite", o.Composite.String()}, {"claim", o.Claim.String()},
		{"claim_namespace", o.Claim.Namespace},
		{"deployer", o.Deployer.String()},
		{"repository", each(o.Sources, func(r drift.Revision) string { return r.Repository })},
		{"path", each(o.Sources, func(r drift.Revision) string { return r.Path })},
		{"applied_revision", each(o.Sources, revision)}, {"adopting_revision", each(o.AdoptedBy, revision)},
	}
}
