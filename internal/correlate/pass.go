package correlate

import (
	"cmp"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// A pass takes so many facts or resources: enough to share what the catalog reads,
// and few enough to keep all processors busy and the memory small.
const (
	factsAPass     = 256
	resourcesAPass = 32
	// resourcesAtOnce are correlated before their inferences are taken in.
	resourcesAtOnce = 32 * resourcesAPass
)

// InPasses calls work for each of n resources, on all processors. Neighbours share
// rules that remember what they have read.
func (r Rules) InPasses(n int, work func(r Rules, i int)) { r.inPasses(n, resourcesAPass, work) }

func (r Rules) inPasses(n, size int, work func(r Rules, i int)) {
	r.passes(n, size, func(r Rules, from, until int) {
		for i := from; i < until; i++ {
			work(r, i)
		}
	})
}

func (r Rules) passes(n, size int, pass func(r Rules, from, until int)) {
	parallel.Each((n+size-1)/size, func(i int) {
		r := r
		r.Catalog = r.Catalog.Remembering()
		pass(r, i*size, min((i+1)*size, n))
	})
}

// Filings returns the Filing of each piece of evidence. Equal lists may share their
// memory, so none must be changed.
func (r Rules) Filings(evidence []drift.Evidence) (filed, read [][]Subject) {
	order := make([]int, 0, len(evidence))
	observations := map[string][]int{} // by UID, since one resource's are much alike
	for i, e := range evidence {
		if o := e.Observation; o != nil {
			observations[o.Resource.UID] = append(observations[o.Resource.UID], i)
		} else {
			order = append(order, i)
		}
	}
	for _, indexes := range observations {
		order = append(order, indexes...)
	}
	filed, read = make([][]Subject, len(evidence)), make([][]Subject, len(evidence))
	r.inPasses(len(order), factsAPass, func(r Rules, i int) {
		at := order[i]
		if filed[at], read[at] = r.Filing(evidence[at]); i%factsAPass == 0 {
			return // the one before is another pass's
		}
		if before := order[i-1]; slices.Equal(filed[at], filed[before]) && slices.Equal(read[at], read[before]) {
			filed[at], read[at] = filed[before], read[before]
		}
	})
	return filed, read
}

// ByKin returns resources in an order in which those that read the same evidence
// are together, so that a pass over some of them reads it once. Those that share
// none come in the order of their IDs, which is how their evidence is stored.
func ByKin(reads map[drift.ResourceID][]Subject) []drift.ResourceID {
	readers := map[Subject]int{}
	for _, read := range reads {
		for _, subject := range read {
			readers[subject]++
		}
	}
	type relative struct {
		kin Subject
		id  drift.ResourceID
	}
	relatives := make([]relative, 0, len(reads))
	for id, read := range reads {
		r, most := relative{id: id}, 1
		for _, subject := range read {
			if n := readers[subject]; n > most || n == most && n > 1 && subject > r.kin {
				r.kin, most = subject, n
			}
		}
		relatives = append(relatives, r)
	}
	slices.SortFunc(relatives, func(a, b relative) int { return cmp.Or(cmp.Compare(a.kin, b.kin), cmp.Compare(a.id, b.id)) })
	ids := make([]drift.ResourceID, len(relatives))
	for i, r := range relatives {
		ids[i] = r.id
	}
	return ids
}
