package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// An intake is a batch as it is to be stored.
type intake struct {
	news    []drift.Evidence // the copies to record
	filings []store.Filing   // the preferred copy of each fact
	reads   map[drift.ResourceID][]correlate.Subject
	// misdated are overruled copies of calls, at times at which no call was made.
	misdated []drift.Evidence
}

// admit merges a batch with the stored copies of its facts, so that what comes
// again is not recorded again. Coverage is recorded as spans, not as reports.
func (w *writer) admit(ctx context.Context, batch []drift.Evidence) (intake, error) {
	facts, ids := make([]drift.Evidence, 0, len(batch)), make([]string, 0, len(batch))
	for _, e := range batch {
		if e.Coverage == nil {
			facts, ids = append(facts, e), append(ids, e.ID)
		}
	}
	stored, err := w.Store.Copies(ctx, ids)
	if err != nil {
		return intake{}, err
	}
	return w.merge(stored, facts), nil
}

// merge prefers one copy of each fact, as the store does.
func (w *writer) merge(stored, batch []drift.Evidence) intake {
	type key struct {
		id      string
		channel drift.Channel
	}
	seen := make(map[key]bool, len(batch))
	for _, e := range stored {
		seen[key{e.ID, e.Origin.Channel}] = true
	}
	in := intake{reads: map[drift.ResourceID][]correlate.Subject{}}
	for _, e := range batch {
		if k := (key{e.ID, e.Origin.Channel}); !seen[k] {
			seen[k], in.news = true, append(in.news, e)
		}
	}
	slices.SortStableFunc(in.news, func(a, b drift.Evidence) int { return cmp.Compare(b.Origin.Channel, a.Origin.Channel) })

	copies := slices.DeleteFunc(slices.Concat(stored, in.news), func(e drift.Evidence) bool { return e.Coverage != nil })
	slices.SortStableFunc(copies, func(a, b drift.Evidence) int {
		return cmp.Compare(store.Authority(b.Origin), store.Authority(a.Origin))
	})
	subjects, reads := make([][]correlate.Subject, len(copies)), make([][]correlate.Subject, len(copies))
	parallel(len(copies), func(i int) {
		e := copies[i]
		subjects[i] = subjectsOf(w.Rules, e)
		if e.Observation != nil {
			reads[i] = w.Rules.Reads(e)
		}
	})

	filed := make(map[string]int, len(copies))
	for i, e := range copies {
		if at, lesser := filed[e.ID]; lesser {
			in.overrule(&in.filings[at], e, subjects[i])
			continue
		}
		filed[e.ID] = len(in.filings)
		in.filings = append(in.filings, store.Filing{Evidence: e, Subjects: subjects[i]})
		if e.Observation != nil {
			id := e.Observation.Resource.ID()
			in.reads[id] = append(in.reads[id], reads[i]...)
		}
	}
	return in
}

// subjectsOf returns where a fact is filed, for correlation and for coverage.
func subjectsOf(rules correlate.Rules, e drift.Evidence) []correlate.Subject {
	subjects := rules.Subjects(e)
	if coverage.Bears(e) {
		return append(slices.Clip(subjects), store.Logging)
	}
	return subjects
}

// overrule takes back a lesser copy, which may have named other resources or
// another time.
func (in *intake) overrule(preferred *store.Filing, lesser drift.Evidence, subjects []correlate.Subject) {
	for _, subject := range subjects {
		preferred.Overruled = append(preferred.Overruled, store.Place{Subject: subject, Time: lesser.Time})
	}
	if lesser.Call != nil && !lesser.Time.Equal(preferred.Evidence.Time) {
		in.misdated = append(in.misdated, lesser)
	}
}

// earliest returns the first moment of which each subject has news.
func (in *intake) earliest() map[correlate.Subject]time.Time {
	earliest := map[correlate.Subject]time.Time{}
	for _, f := range in.filings {
		for _, subject := range f.Subjects {
			keepEarlier(earliest, subject, f.Evidence.Time)
		}
		for _, place := range f.Overruled {
			keepEarlier(earliest, place.Subject, place.Time)
		}
	}
	return earliest
}

func keepEarlier(times map[correlate.Subject]time.Time, subject correlate.Subject, t time.Time) {
	if known, ok := times[subject]; !ok || t.Before(known) {
		times[subject] = t
	}
}

// prepare finds the resources that a batch touches, and stores what they must
// know before its evidence can be found: which subjects they now read, and that
// they have to start over.
func (w *writer) prepare(ctx context.Context, in intake) error {
	earliest := in.earliest()
	readers, err := w.Store.Readers(ctx, slices.Collect(maps.Keys(earliest)))
	if err != nil {
		return err
	}
	for _, reader := range readers {
		w.touched.add(reader.Resource, earliest[reader.Subject])
	}
	for id := range in.reads {
		w.touched.add(id, earliest[correlate.Own(id)])
	}

	for ids := range slices.Chunk(slices.Sorted(maps.Keys(w.touched)), resourcesAtOnce) {
		states, err := w.states(ctx, ids)
		if err != nil {
			return err
		}
		var added []store.Reader
		var voided []store.State
		for _, state := range states {
			known := len(state.Reads)
			for _, subject := range in.reads[state.ID] {
				if !slices.Contains(state.Reads, subject) {
					state.Reads = append(state.Reads, subject)
					added = append(added, store.Reader{Subject: subject, Resource: state.ID})
				}
			}
			news := w.touched[state.ID]
			late := state.Snapshot != nil && !news.IsZero() && news.Before(state.Snapshot.Time)
			if late || len(state.Reads) > known {
				state.Snapshot = nil
				voided = append(voided, state)
			}
		}
		if err := w.Store.AddReaders(ctx, added); err != nil {
			return err
		}
		if err := w.setStates(ctx, voided, w.stamp()); err != nil {
			return err
		}
	}
	return nil
}

// states returns a state for each resource, whether or not one is stored.
func (w *writer) states(ctx context.Context, ids []drift.ResourceID) ([]store.State, error) {
	states, err := w.storedStates(ctx, ids)
	stored := make(map[drift.ResourceID]bool, len(states))
	for _, state := range states {
		stored[state.ID] = true
	}
	for _, id := range ids {
		if !stored[id] {
			states = append(states, store.State{ID: id})
		}
	}
	return states, err
}

// file puts evidence where correlation finds it. Its calls count as unmatched
// until a resource claims them.
func (w *writer) file(ctx context.Context, in intake) error {
	var calls []drift.Evidence
	for _, f := range in.filings {
		if f.Evidence.Call != nil {
			calls = append(calls, f.Evidence)
		}
	}
	return together(
		func() error { return w.Store.File(ctx, in.filings) },
		func() error { return w.Store.CountUnmatched(ctx, calls, w.stamp()) },
		func() error { return w.Store.Discount(ctx, in.misdated, w.stamp()) },
	)
}
