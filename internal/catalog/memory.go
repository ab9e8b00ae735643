package catalog

import (
	"sync"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Remembering returns a catalog that gives the same answers and reads nothing
// twice: observations often differ only in their conditions, and a call is put
// to a resource and to each of its parts. It grows with what it has read, so it
// is for one pass over a body of evidence.
func (c *Catalog) Remembering() *Catalog {
	pass := *c
	pass.identities = &memory[shown, Identity]{known: map[shown]Identity{}}
	pass.documents = &memory[logged, node]{known: map[logged]node{}}
	return &pass
}

// shown is all of an observation from which its identity follows.
type shown struct {
	apiVersion, kind, name, account string
	spec, status                    drift.JSON
	ready                           bool
}

// logged is all of a call from which its document follows.
type logged struct {
	name, account, caller string
	channel               drift.Tool
	request, response     drift.JSON
}

// A memory holds answers, which must not be changed. A nil one holds none.
type memory[Question comparable, Answer any] struct {
	mu    sync.RWMutex
	known map[Question]Answer
}

func (m *memory[Question, Answer]) recall(q Question, find func(Question) Answer) Answer {
	if m == nil {
		return find(q)
	}
	m.mu.RLock()
	answer, known := m.known[q]
	m.mu.RUnlock()
	if !known {
		answer = find(q)
		m.mu.Lock()
		m.known[q] = answer
		m.mu.Unlock()
	}
	return answer
}
