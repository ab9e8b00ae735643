package correlate

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// looseFacts is how many facts gather before they are packed.
const looseFacts = 16 << 10

// An Archive is to a replay what ClickHouse is to the service: it holds all the
// evidence, packed and filed by subject. Only Add is safe for concurrent use.
type Archive struct {
	rules   Rules
	at      time.Time
	packers sync.Pool

	mu     sync.Mutex
	loose  []drift.Evidence
	latest time.Time
	// These two are also needed whole, and are few.
	watch, ancestors []drift.Evidence
	packs            []pack
	calls            []int // the packs that hold calls
	filed            map[Subject][]int
	reads            map[drift.ResourceID][]Subject
}

// Archive returns an empty archive, for a report as of a time up to which the last
// watch is taken to have lasted. The zero time is that of the last evidence.
func (r Rules) Archive(at time.Time) *Archive {
	return &Archive{
		rules: r, at: at, packers: sync.Pool{New: func() any { return newPacker() }},
		filed: map[Subject][]int{}, reads: map[drift.ResourceID][]Subject{},
	}
}

// Add is a drift.Sink.
func (a *Archive) Add(_ context.Context, batch []drift.Evidence) error {
	a.add(batch)
	return nil
}

func (a *Archive) add(batch []drift.Evidence) {
	for some := range slices.Chunk(batch, looseFacts) {
		if full := a.gather(some); full != nil {
			a.shelve(full)
		}
	}
}

// gather returns the loose facts, once there are enough.
func (a *Archive) gather(batch []drift.Evidence) (full []drift.Evidence) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range batch {
		a.latest = drift.Later(a.latest, e.Time)
		if coverage.Bears(e) {
			a.watch = append(a.watch, e)
		}
		// A late Event still shows that a list has dated its copy too early.
		if e.Coverage != nil || e.Event == nil && a.late(e) {
			continue
		}
		if e.Ancestor != nil {
			a.ancestors = append(a.ancestors, e)
		}
		a.loose = append(a.loose, e)
	}
	if len(a.loose) >= looseFacts {
		full, a.loose = a.loose, make([]drift.Evidence, 0, cap(a.loose))
	}
	return full
}

func (a *Archive) late(e drift.Evidence) bool { return !a.at.IsZero() && e.Time.After(a.at) }

// A folder is facts that are filed under the same subjects, and so always read together.
type folder struct {
	subjects []Subject
	facts    []drift.Evidence
	packed   pack
}

// intoFolders sorts facts by where each is filed.
func intoFolders(facts []drift.Evidence, filed [][]Subject) (folders []*folder) {
	known := map[string]*folder{}
	var key []byte
	for i, e := range facts {
		key = key[:0]
		for _, subject := range filed[i] {
			key = append(binary.AppendUvarint(key, uint64(len(subject))), subject...)
		}
		f := known[string(key)]
		if f == nil {
			f = &folder{subjects: filed[i]}
			known[string(key)], folders = f, append(folders, f)
		}
		f.facts = append(f.facts, e)
	}
	return folders
}

func (a *Archive) shelve(facts []drift.Evidence) {
	filed, read := a.rules.Filings(facts)
	folders := intoFolders(facts, filed)
	parallel.Each(len(folders), func(i int) {
		p := a.packers.Get().(*packer)
		defer a.packers.Put(p)
		folders[i].packed = p.pack(folders[i].facts)
	})

	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range folders {
		for _, subject := range f.subjects {
			a.filed[subject] = append(a.filed[subject], len(a.packs))
		}
		if slices.ContainsFunc(f.facts, func(e drift.Evidence) bool { return e.Call != nil }) {
			a.calls = append(a.calls, len(a.packs))
		}
		a.packs = append(a.packs, f.packed)
	}
	for i, e := range facts {
		if len(read[i]) > 0 {
			id := e.Observation.Resource.ID()
			a.reads[id] = union(a.reads[id], read[i])
		}
	}
}

// union adds subjects to a sorted list, unless it has them.
func union(sorted, more []Subject) []Subject {
	for _, subject := range more {
		if i, known := slices.BinarySearch(sorted, subject); !known {
			sorted = slices.Insert(sorted, i, subject)
		}
	}
	return sorted
}

func (a *Archive) open(i int) []drift.Evidence {
	p := a.packers.Get().(*packer)
	defer a.packers.Put(p)
	return p.open(a.packs[i])
}

// pick returns the wanted facts of some packs.
func (a *Archive) pick(packs []int, wanted func(drift.Evidence) bool) []drift.Evidence {
	picked := make([][]drift.Evidence, len(packs))
	parallel.Each(len(packs), func(i int) {
		for _, e := range a.open(packs[i]) {
			if wanted(e) {
				picked[i] = append(picked[i], e)
			}
		}
	})
	return slices.Concat(picked...)
}

// Cited returns the evidence that some incidents of the Report cite.
func (a *Archive) Cited(incidents []drift.Incident) []drift.Evidence {
	cited := map[string]bool{}
	for _, in := range incidents {
		for _, c := range in.Evidence {
			cited[c.ID] = true
		}
	}
	packs := make([]int, len(a.packs))
	for i := range packs {
		packs[i] = i
	}
	return a.pick(packs, func(e drift.Evidence) bool { return cited[e.ID] })
}
