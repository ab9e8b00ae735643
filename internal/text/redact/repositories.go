package redact

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func ancestor(a drift.Ancestor) *drift.Ancestor {
	a.Declared, a.Applied = repositories(a.Declared), slices.Clone(a.Applied)
	for i, sync := range a.Applied {
		a.Applied[i].Sources = repositories(sync.Sources)
	}
	if a.Attempt != nil {
		a.Attempt = new(*a.Attempt)
		a.Attempt.Sources = repositories(a.Attempt.Sources)
	}
	return &a
}

func owner(o drift.Owner) drift.Owner {
	o.Sources, o.AdoptedBy = repositories(o.Sources), repositories(o.AdoptedBy)
	return o
}

func repositories(revisions []drift.Revision) []drift.Revision {
	revisions = slices.Clone(revisions)
	for i, r := range revisions {
		revisions[i].Repository = Plain(r.Repository)
	}
	return revisions
}
