package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/driftwindow/driftwindow/internal/bus/lease"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/store"
)

// A recorrelation goes in steps of at most these sizes, between which batches are taken.
const (
	evidenceAtOnce    = 10_000
	recorrelateAtOnce = 500
	// stepTime is how long a step should keep live evidence waiting.
	stepTime = time.Second
	// lateCalls is how long after an incident's end its calls are still expected.
	lateCalls = time.Hour
)

// ErrBusy means that a recorrelation is under way.
var ErrBusy = errors.New("a recorrelation is already running: wait for it to end")

// Progress says how far a recorrelation has come.
type Progress struct {
	Stage ledger.Stage `json:"stage"`
	// Done and Total count facts while indexing, and resources from then on.
	Done  int `json:"done"`
	Total int `json:"total"`
	// Revisions counts the revisions stored so far.
	Revisions int `json:"revisions"`
}

// Recorrelate runs the pipeline's rules over all stored evidence, and revises the
// incidents that come out differently. If it is cut short, RunRecorrelations finishes it.
func (p *Pipeline) Recorrelate(ctx context.Context, report func(Progress)) error {
	locked := p.recorrelating.TryLock()
	if !locked {
		return ErrBusy
	}
	defer p.recorrelating.Unlock()
	unpin, err := p.pin(ctx)
	if err != nil {
		return err
	}
	defer unpin()
	uncancelled := context.WithoutCancel(ctx)
	err = p.step(uncancelled, func(w *writer) error {
		return w.recordProgress(uncancelled, w.head.Recorrelation.Restarted())
	})
	if err != nil {
		return err
	}
	return p.FinishRecorrelation(ctx, report)
}

// RunRecorrelations finishes the recorrelations that new rules call for, and those
// that were cut short, until ctx ends.
func (p *Pipeline) RunRecorrelations(ctx context.Context) {
	for {
		sometimes := rate.Sometimes{Interval: time.Minute}
		err := p.FinishRecorrelation(ctx, func(progress Progress) {
			if progress.Stage == ledger.Finished {
				p.Log.Info("correlated the stored evidence again",
					"resources", progress.Done, "revisions", progress.Revisions)
				return
			}
			sometimes.Do(func() {
				p.Log.Info("correlating the stored evidence again, in the background",
					"stage", progress.Stage, "done", progress.Done, "total", progress.Total)
			})
		})
		if err != nil && ctx.Err() == nil && !errors.Is(err, lease.ErrNotHeld) {
			p.Log.Warn("cannot correlate the stored evidence again yet; retrying", "error", err)
		}
		if !parallel.Sleep(ctx, retryAfter) {
			return
		}
	}
}

// FinishRecorrelation does what is left of the running recorrelation, and reports
// nothing if there is none. Several callers share the work.
func (p *Pipeline) FinishRecorrelation(ctx context.Context, report func(Progress)) error {
	at, err := p.recorrelation(ctx)
	if err != nil || !at.Running() {
		return err
	}
	evidence, resources, err := p.Store.Size(ctx)
	if err != nil {
		return err
	}
	// A step that was begun is finished even if ctx ends, so that no insert is left in flight.
	uncancelled := context.WithoutCancel(ctx)
	var pace pacer
	for {
		total := resources
		if at.Stage == ledger.Indexing {
			total = evidence
		}
		report(Progress{Stage: at.Stage, Done: at.Done, Total: max(total, at.Done), Revisions: at.Revisions})
		if !at.Running() {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		err := p.step(uncancelled, func(w *writer) error {
			err := w.advance(uncancelled, &pace)
			at = w.head.Recorrelation
			return err
		})
		if err != nil {
			return err
		}
	}
}

func (p *Pipeline) recorrelation(ctx context.Context) (at ledger.Recorrelation, err error) {
	err = p.step(context.WithoutCancel(ctx), func(w *writer) error {
		at = w.head.Recorrelation
		return nil
	})
	return at, err
}

// A pacer sizes steps by how long the last one took: a resource may have a day of
// history, or a year.
type pacer struct {
	stage ledger.Stage
	size  int
}

func (p *pacer) next(stage ledger.Stage, most int) int {
	if p.stage != stage {
		p.stage, p.size = stage, most/10
	}
	p.size = min(max(p.size, most/100), most)
	return p.size
}

func (p *pacer) took(d time.Duration) {
	switch {
	case d > stepTime:
		p.size /= 2
	case d < stepTime/2:
		p.size *= 2
	}
}

// advance does one step of the running recorrelation.
func (w *writer) advance(ctx context.Context, pace *pacer) (err error) {
	at, began := w.head.Recorrelation, time.Now()
	switch at.Stage {
	case ledger.Indexing:
		at, err = w.indexNext(ctx, at, pace.next(at.Stage, evidenceAtOnce))
	case ledger.Correlating:
		at, err = w.correlateNext(ctx, at, pace.next(at.Stage, recorrelateAtOnce))
	default:
		return nil
	}
	if err != nil {
		return err
	}
	pace.took(time.Since(began))
	return w.recordProgress(ctx, at)
}

func (w *writer) indexNext(ctx context.Context, at ledger.Recorrelation, size int) (ledger.Recorrelation, error) {
	list := w.Store.EvidenceIDs
	if at.OnlyRetracted {
		list = w.Store.RetractedIDs
	}
	ids, err := list(ctx, at.After, size)
	if err != nil {
		return at, err
	}
	if len(ids) == 0 {
		return ledger.Recorrelation{Stage: ledger.Correlating, Retraction: at.Retraction}, w.unindexRetracted(ctx)
	}
	// What these affect is left to the next stage, which has all of it indexed.
	_, copies, err := w.reindex(ctx, ids)
	at.After, at.Done = ids[len(ids)-1], at.Done+copies
	return at, err
}

func (w *writer) correlateNext(ctx context.Context, at ledger.Recorrelation, size int) (ledger.Recorrelation, error) {
	ids, err := w.Store.ResourceIDs(ctx, drift.ResourceID(at.After), size)
	if err != nil || len(ids) == 0 {
		return ledger.Recorrelation{Stage: ledger.Finished, Done: at.Done, Revisions: at.Revisions}, err
	}
	revised, err := w.startOver(ctx, ids)
	at.After, at.Done, at.Revisions = string(ids[len(ids)-1]), at.Done+len(ids), at.Revisions+revised
	return at, err
}

// recordProgress tells the next writer where to go on.
func (w *writer) recordProgress(ctx context.Context, at ledger.Recorrelation) error {
	entry := ledger.Entry{Head: w.head}
	entry.Recorrelation = at
	return w.append(ctx, entry)
}

// noteRules calls for a recorrelation if the rules take the place of others. That
// takes effect with the entry that records them, so no crash leaves one without the other.
func (w *writer) noteRules(ctx context.Context, since time.Time) error {
	// The ledger is new, or NATS has lost its head and only the states tell of earlier rules.
	if w.head.RulesFingerprint == "" {
		if n := len(w.retractions); n > 0 {
			w.noteRetraction(w.retractions[n-1]) // nothing shows whether it was finished
		}
		outdated, err := w.Store.Outdated(ctx, w.fingerprint)
		if err != nil || outdated == 0 {
			return err
		}
	}
	at := w.head.Recorrelation.Restarted()
	if !at.Reindexing() {
		// Drift that was going on when the last writer stopped is current, and must not wait.
		at.KeepBefore = w.head.Time.Add(-lateCalls)
	}
	w.head.RulesChanged, w.head.Recorrelation = since, at
	return nil
}

// noteOutdated calls for a recorrelation if the store has not had the one that the head
// counts as finished, as after ClickHouse alone was restored.
func (w *writer) noteOutdated(ctx context.Context) error {
	if w.head.Recorrelation.Stage != ledger.Finished {
		return nil
	}
	outdated, err := w.Store.Outdated(ctx, w.fingerprint)
	if err != nil || outdated == 0 {
		return err
	}
	return w.noteRules(ctx, w.stamp())
}

// appliedRules is what a state says of its rules. One that was made before all
// evidence was indexed by them counts as outdated afterwards.
func (w *writer) appliedRules() string {
	if w.head.Recorrelation.Reindexing() {
		return w.fingerprint + "-refiling"
	}
	return w.fingerprint
}

// reindex indexes stored facts again. It returns what they affect, and how many copies they have.
func (w *writer) reindex(ctx context.Context, ids []string) (dirtySet, int, error) {
	copies, err := w.Store.Copies(ctx, ids)
	if err != nil {
		return nil, 0, err
	}
	in := w.merge(copies, nil)
	w.warnOfFuture(in.entries)
	return in.dirty, len(copies), w.storeBatch(ctx, in)
}

// warnOfFuture names the first of the stored facts that correlation leaves out for their dates.
func (w *writer) warnOfFuture(entries []store.IndexEntry) {
	now := time.Now()
	counts := func(entry store.IndexEntry) bool { return !entry.Evidence.InFuture(now) }
	future := slices.DeleteFunc(slices.Clone(entries), counts)
	if len(future) > 0 {
		first := future[0].Evidence
		w.Log.Warn("left out stored evidence that was dated in the future when it arrived",
			"pieces", len(future), "first", first.ID, "dated", first.Time, "collector", first.Origin.Collector)
	}
}

// startOver correlates resources from all their evidence.
func (w *writer) startOver(ctx context.Context, ids []drift.ResourceID) (revised int, _ error) {
	w.expired = time.Time{} // what was kept under other rules may now go
	states, err := w.statesFromScratch(ctx, ids)
	if err != nil {
		return 0, err
	}
	return w.correlate(ctx, states)
}
