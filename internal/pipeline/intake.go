package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// An intake is a batch as it is to be stored.
type intake struct {
	news    []store.Vouched[drift.Evidence] // the copies to record
	filings []store.Filing                  // the preferred copy of each fact
	reads   map[drift.ResourceID][]drift.IndexKey
	// misdated are overruled copies of calls, at times at which no call was made.
	misdated []drift.Evidence
	touched  touches
}

// take stores a batch, and notes the resources that it touches.
func (w *writer) take(ctx context.Context, batch []drift.Evidence) error {
	batch = w.unretracted(batch)
	in, err := w.admit(ctx, redact.Keyed(w.unexpired(batch), w.Key.Seal))
	if err != nil {
		return err
	}
	spans := w.cover(batch, in.touched)
	if err := w.file(ctx, in); err != nil {
		return err
	}
	w.touched.join(in.touched)
	return w.recordCoverage(ctx, spans)
}

// admit returns what is new in a batch, merged with the stored copies of the same
// facts. What comes again has had its effect, or is past the ledger's mark and
// will have it. Coverage is recorded as spans, not as reports.
func (w *writer) admit(ctx context.Context, batch []drift.Evidence) (intake, error) {
	facts := slices.DeleteFunc(slices.Clone(batch), func(e drift.Evidence) bool { return e.Coverage != nil })
	slices.SortStableFunc(facts, func(a, b drift.Evidence) int {
		return cmp.Compare(b.Origin.Channel, a.Origin.Channel)
	})
	stored, err := w.separateConflicts(ctx, facts)
	if err != nil {
		return intake{}, err
	}
	seen, fresh := make(map[copyKey]bool, len(facts)), make(map[string]bool, len(facts))
	for _, e := range stored {
		seen[keyOf(&e)] = true
	}
	news := facts[:0]
	for _, e := range facts {
		if k := keyOf(&e); !seen[k] {
			seen[k], fresh[e.ID], news = true, true, append(news, e)
		}
	}
	rows, err := store.Vouch(news, ledger.OfEvidence)
	if err != nil {
		return intake{}, err
	}
	return w.merge(slices.DeleteFunc(stored, func(e drift.Evidence) bool { return !fresh[e.ID] }), rows), nil
}

// merge prefers one copy of each fact, as the store does.
func (w *writer) merge(stored []drift.Evidence, news []store.Vouched[drift.Evidence]) intake {
	copies := append(make([]drift.Evidence, 0, len(stored)+len(news)), stored...)
	copies = slices.DeleteFunc(copies, func(e drift.Evidence) bool { return e.Coverage != nil || w.retracted(e) })
	bodies := make([]string, len(copies), len(copies)+len(news))
	for _, row := range news {
		copies, bodies = append(copies, row.Value), append(bodies, row.Body)
	}
	order := make([]int, len(copies))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(copies[b].Origin.Rank(), copies[a].Origin.Rank())
	})
	subjects, reads := w.Rules.AllIndexKeys(copies)

	in := intake{
		news: news, filings: make([]store.Filing, 0, len(copies)), reads: map[drift.ResourceID][]drift.IndexKey{},
		touched: touches{},
	}
	filed := make(map[string]int, len(copies))
	for _, i := range order {
		e, subjects := copies[i], withLogging(subjects[i], copies[i])
		if at, lesser := filed[e.ID]; lesser {
			in.overrule(&in.filings[at], e, subjects)
			continue
		}
		filed[e.ID], in.filings = len(in.filings), append(in.filings,
			store.Filing{Evidence: e, Body: bodies[i], Subjects: subjects})
		if e.Observation != nil {
			id := e.Observation.Resource.ID()
			in.reads[id] = append(in.reads[id], reads[i]...)
		}
	}
	return in
}

// withLogging adds the subject under which coverage looks for a fact, if it does.
func withLogging(subjects []drift.IndexKey, e drift.Evidence) []drift.IndexKey {
	if coverage.Bears(e) {
		return append(slices.Clip(subjects), store.Logging)
	}
	return subjects
}

// overrule takes back a lesser copy, which may have named other resources or
// another time.
func (in *intake) overrule(preferred *store.Filing, lesser drift.Evidence, subjects []drift.IndexKey) {
	for _, subject := range subjects {
		preferred.Overruled = append(preferred.Overruled, store.Place{Subject: subject, Time: lesser.Time})
	}
	if lesser.Call != nil && !lesser.Time.Equal(preferred.Evidence.Time) {
		in.misdated = append(in.misdated, lesser)
	}
}

// bySubject returns the news that each subject has.
func (in *intake) bySubject() map[drift.IndexKey]touch {
	news := make(map[drift.IndexKey]touch, len(in.filings))
	for _, f := range in.filings {
		live := !f.Evidence.Origin.Historical()
		for _, subject := range f.Subjects {
			news[subject] = news[subject].with(touch{since: f.Evidence.Time, urgent: live})
		}
		for _, place := range f.Overruled {
			news[place.Subject] = news[place.Subject].with(touch{since: place.Time, urgent: live})
		}
	}
	return news
}

// file records evidence and puts it where correlation finds it. Its calls count as
// unmatched until a resource claims them.
func (w *writer) file(ctx context.Context, in intake) error {
	if len(in.filings)+len(in.touched) == 0 {
		return nil
	}
	if err := w.recordAlong(ctx, store.Records{Evidence: in.news},
		func() error { return w.prepare(ctx, in) }); err != nil {
		return err
	}
	var calls []drift.Evidence
	for _, f := range in.filings {
		if f.Evidence.Call != nil {
			calls = append(calls, f.Evidence)
		}
	}
	return together(
		func() error { return w.Store.File(ctx, in.filings) },
		func() error { return w.Store.CountUnmatched(ctx, calls, w.head.Time) },
		func() error { return w.Store.Discount(ctx, in.misdated, w.head.Time) },
	)
}

// prepare finds the resources that a batch touches, and stores what they must
// know before its evidence can be found: which subjects they now read, and that
// they have to start over.
func (w *writer) prepare(ctx context.Context, in intake) error {
	news := in.bySubject()
	w.agenda.touchDeployed(in.touched, news)
	// A resource that is observed reads its own subject, so there is no need to ask.
	for id := range in.reads {
		in.touched.add(id, news[drift.OwnKey(id)])
		delete(news, drift.OwnKey(id))
	}
	readers, err := w.Store.Readers(ctx, slices.Collect(maps.Keys(news)))
	if err != nil {
		return err
	}
	for _, reader := range readers {
		in.touched.add(reader.Resource, news[reader.Subject])
	}

	for ids := range slices.Chunk(slices.Sorted(maps.Keys(in.touched)), resourcesAtOnce) {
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
			if in.touched[state.ID].voids(state) || len(state.Reads) > known {
				state.Snapshot = nil
				voided = append(voided, state)
			}
		}
		if err := w.Store.AddReaders(ctx, added); err != nil {
			return err
		}
		if err := w.setStates(ctx, voided); err != nil {
			return err
		}
	}
	return nil
}
