package ledger

import "time"

// A Stage is a part of a recorrelation.
type Stage string

// The stages, in order.
const (
	// Indexing puts each fact under the keys that today's rules give it.
	Indexing Stage = "filing"
	// Correlating starts each resource over.
	Correlating Stage = "correlating"
	Finished    Stage = "finished"
)

// A Recorrelation says how far the last pass over the stored evidence has come. It
// is part of the head, so that the next writer goes on from there.
type Recorrelation struct {
	Stage Stage `json:"stage"`
	// After is the ID of the last fact or resource that the stage has dealt with.
	After string `json:"after,omitempty"`
	// Done counts the stage's facts or resources, and Revisions what was stored.
	Done      int `json:"done,omitzero"`
	Revisions int `json:"revisions,omitzero"`
	// KeepBefore is set while evidence is still indexed by earlier rules. The incidents
	// that ended before it stay as they are, since a resource may not find all its evidence.
	KeepBefore time.Time `json:"keepBefore,omitzero"`
	// Retraction names the import whose evidence is being withdrawn, if any. With
	// OnlyRetracted no other evidence needs to be indexed again.
	Retraction    string `json:"retraction,omitempty"`
	OnlyRetracted bool   `json:"onlyRetracted,omitzero"`
}

// Running reports whether there is work left.
func (r Recorrelation) Running() bool { return r.Stage == Indexing || r.Stage == Correlating }

// Reindexing reports whether some evidence is still indexed by earlier rules.
func (r Recorrelation) Reindexing() bool { return !r.KeepBefore.IsZero() }

// Restarted returns the recorrelation at its beginning.
func (r Recorrelation) Restarted() Recorrelation {
	return Recorrelation{Stage: Indexing, KeepBefore: r.KeepBefore, Retraction: r.Retraction}
}
