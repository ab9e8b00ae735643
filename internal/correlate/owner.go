package correlate

import "github.com/driftwindow/driftwindow/internal/drift"

// An ancestry is what is remembered of the objects above a resource.
type ancestry struct{}

// lineage returns the subjects under which an ancestor is filed, or those of
// ancestors that an observed resource reads.
func lineage(drift.Evidence) []Subject { return nil }

// ancestor takes in a state of an object that may be above the resource.
func (f *fold) ancestor(drift.Evidence) {}

// nameOwner says whose an incident is.
func (f *fold) nameOwner(*drift.Incident, group) {}
