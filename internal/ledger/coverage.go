package ledger

import (
	"fmt"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Feed names what coverage reports must share in order to be joined: everything
// but their times.
func Feed(e drift.Evidence) string {
	c, o := e.Coverage, e.Origin
	parts := []string{
		string(c.Scope.Source), c.Scope.ControlPlane, c.Scope.GroupKind, c.Scope.Account, c.Scope.Region,
		string(o.Channel), o.Collector, c.Problem + c.Caveat,
	}
	if o.Import != "" {
		parts = append(parts, o.Import)
	}
	return fmt.Sprintf("%q %t %t", parts, c.Lost, o.Backfill)
}

// Retracted reports whether a copy of a fact, or a span of coverage, is among what was retracted.
func Retracted(all drift.Retractions, e drift.Evidence) bool {
	if len(all) == 0 || e.Origin.Channel != drift.ChannelFile {
		return false
	}
	if e.Coverage == nil || e.Origin.Import != "" {
		return all.Of(e.Origin) != nil
	}
	// Unnamed imports share their spans, so the time of arrival does not tell.
	name := CoverageName(Feed(e), e.Coverage.From)
	return slices.ContainsFunc(all, func(r drift.Retraction) bool {
		return slices.ContainsFunc(r.Import.Coverage, func(span drift.ImportedSpan) bool { return span.Name == name })
	})
}
