package correlate

import (
	"context"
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
	// These are also needed whole, and are few.
	watch, ancestors, providers []drift.Evidence
	folders                     []*folder
	filed                       map[Subject][]int // the numbers of folders
	reads                       map[drift.ResourceID][]Subject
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
	if full := a.gather(batch); full != nil {
		return a.shelve(full)
	}
	return nil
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
		// A late Event is kept for withoutRelisted, and dropped after that.
		if e.Coverage != nil || e.Event == nil && a.late(e) {
			continue
		}
		if e.Ancestor != nil {
			a.ancestors = append(a.ancestors, e)
		}
		if e.Provider != nil {
			a.providers = append(a.providers, e)
		}
		a.loose = append(a.loose, e)
	}
	if len(a.loose) >= looseFacts {
		full, a.loose = a.loose, make([]drift.Evidence, 0, cap(a.loose))
	}
	return full
}

func (a *Archive) late(e drift.Evidence) bool { return !a.at.IsZero() && e.Time.After(a.at) }

// shelve files facts, and packs them.
func (a *Archive) shelve(facts []drift.Evidence) error {
	_, err := parallel.Map(a.file(facts), func(f *folder) (_ struct{}, err error) {
		p := a.packers.Get().(*packer)
		defer a.packers.Put(p)
		if f.packed, err = p.pack(f.facts); err == nil {
			f.facts = nil
		}
		return struct{}{}, err
	})
	return err
}

// file puts facts where their readers find them, and returns the new folders.
func (a *Archive) file(facts []drift.Evidence) []*folder {
	filed, read := a.rules.Filings(facts)
	folders := intoFolders(facts, filed)

	a.mu.Lock()
	defer a.mu.Unlock()
	for _, f := range folders {
		for _, subject := range f.subjects {
			a.filed[subject] = append(a.filed[subject], len(a.folders))
		}
		f.subjects, a.folders = nil, append(a.folders, f)
	}
	for i, e := range facts {
		if len(read[i]) > 0 {
			id := e.Observation.Resource.ID()
			a.reads[id] = union(a.reads[id], read[i])
		}
	}
	return folders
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

// foldersOf returns the numbers of the folders that a resource reads.
func (a *Archive) foldersOf(id drift.ResourceID) (numbers []int) {
	for _, subject := range a.reads[id] {
		numbers = append(numbers, a.filed[subject]...)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// open returns a folder's facts, which must not be changed.
func (a *Archive) open(f *folder) []drift.Evidence {
	if f.facts != nil {
		return f.facts
	}
	p := a.packers.Get().(*packer)
	defer a.packers.Put(p)
	return p.open(f.packed)
}

// pick returns the wanted facts of some folders.
func (a *Archive) pick(folders []*folder, wanted func(drift.Evidence) bool) []drift.Evidence {
	picked := make([][]drift.Evidence, len(folders))
	parallel.Each(len(folders), func(i int) {
		for _, e := range a.open(folders[i]) {
			if wanted(e) {
				picked[i] = append(picked[i], e)
			}
		}
	})
	return slices.Concat(picked...)
}
