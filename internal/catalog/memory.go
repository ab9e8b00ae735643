package catalog

import "github.com/driftwindow/driftwindow/internal/drift"

// Remembering returns a catalog that gives the same answers and reads nothing
// twice: observations often differ only in their conditions or their status, and
// the evidence of a resource is also that of its parts. It grows with what it has
// read and is not safe for concurrent use, so it is for one pass over some evidence.
func (c *Catalog) Remembering() *Catalog {
	pass := *c
	pass.read = memories{
		kinds: memory[[2]string, Kind]{}, trees: memory[drift.JSON, node]{}, documents: memory[logged, node]{},
		identities: memory[shown, Identity]{}, specs: memory[shown, Settings]{}, states: memory[shown, State]{},
	}
	return &pass
}

type memories struct {
	kinds      memory[[2]string, Kind] // by API version and name
	trees      memory[drift.JSON, node]
	documents  memory[logged, node]
	identities memory[shown, Identity]
	specs      memory[shown, Settings]
	states     memory[shown, State]
}

func (c *Catalog) parse(text drift.JSON) node { return c.read.trees.recall(text, parse) }

// shown is as much of an observation as an answer depends on.
type shown struct {
	apiVersion, kind, name, account string
	spec, initial, status           drift.JSON
	ready                           bool
}

// logged is all of a call from which its document follows.
type logged struct {
	name, account, caller string
	channel               drift.Tool
	request, response     drift.JSON
}

// A memory holds answers, which must not be changed. A nil one holds none.
type memory[Question comparable, Answer any] map[Question]Answer

func (m memory[Question, Answer]) recall(q Question, find func(Question) Answer) Answer {
	answer, known := m[q]
	if !known {
		if answer = find(q); m != nil {
			m[q] = answer
		}
	}
	return answer
}
