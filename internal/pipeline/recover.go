package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// newWriter goes on from wherever the last writer stopped, or was stopped.
func newWriter(ctx context.Context, o Options) (*writer, error) {
	w := &writer{
		Options: o, fingerprint: o.Rules.Fingerprint(),
		feeds: map[string]drift.Spans{}, waits: waitIndex{}, dirty: dirtySet{},
		cached: map[drift.ResourceID]store.State{},
	}
	rebuilt, err := w.findHead(ctx)
	if err != nil {
		return nil, err
	}
	draftsLost, err := w.draftsLost(ctx)
	if err != nil {
		return nil, err
	}
	w.last, err = w.Store.Recover(ctx)
	if err != nil {
		return nil, err
	}
	w.last = drift.Later(w.last, w.head.Time)
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	uncorrelated, err := w.subjectsSince(ctx, w.head.Applied, ledger.Evidence)
	if err != nil {
		return nil, err
	}
	waiting, err := w.Store.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	for _, state := range waiting {
		w.waits.add(state)
	}
	if err := w.loadCoverage(ctx, rebuilt || draftsLost); err != nil {
		return nil, err
	}
	if len(uncorrelated) > evidenceAtOnce {
		w.Log.Info("catching up on evidence that was stored but not yet correlated", "pieces", len(uncorrelated))
	}
	// Evidence that is in the ledger takes effect, whether or not it is offered again.
	for ids := range slices.Chunk(uncorrelated, evidenceAtOnce) {
		dirty, _, err := w.reindex(ctx, ids)
		if err != nil {
			return nil, err
		}
		w.dirty.join(dirty)
	}
	return w, nil
}

// findHead finds the end of the ledger, and stores the entry that is there. It
// reports whether NATS had lost the end, so that it came from ClickHouse.
func (w *writer) findHead(ctx context.Context) (rebuilt bool, err error) {
	var text []byte
	w.journal, text, err = journal.OpenLedger(ctx, w.Bus)
	if err != nil {
		return false, err
	}
	entry, err := w.signed(text)
	if err != nil {
		return false, err
	}
	last, stored, err := w.Store.LastLeaf(ctx)
	if err != nil {
		return false, err
	}
	// Whoever can write to ClickHouse must not be able to stop the recording, so what
	// is unsound there is left to the audit for as long as NATS has the end.
	switch c, err := w.Key.Trusted.Checkpoint(last.Checkpoint); {
	case err == nil && c.Size == stored && supersedes(c, entry):
		return true, w.rebuildHead(ctx, last.Checkpoint, c)
	case stored > 0 && text == nil && errors.Is(err, ledger.ErrOtherKey):
		return false, ErrWrongKey
	case stored > 0 && text == nil:
		return false, fmt.Errorf("NATS has lost the end of the ledger, and %w: restore either from a backup",
			store.ErrLeaves)
	case stored < entry.First():
		w.Log.Error("ClickHouse lacks leaves that the ledger has signed; run reporter audit",
			"has", stored, "signed", entry.Tree.Size)
		return false, w.resumeRestored(ctx, entry)
	}
	records, err := store.RecordsOf(entry)
	if err != nil {
		return false, err
	}
	w.head = entry.Head
	return false, w.Store.Project(ctx, entry, records)
}

// signed decodes the ledger's last entry, if there is one, and checks its signature.
func (o Options) signed(text []byte) (ledger.Entry, error) {
	if text == nil {
		return ledger.Entry{}, nil
	}
	entry, err := ledger.DecodeEntry(text)
	if err != nil {
		return entry, fmt.Errorf("read the ledger's last entry in NATS: %w", err)
	}
	switch c, err := o.Key.Trusted.Checkpoint(entry.Checkpoint); {
	case errors.Is(err, ledger.ErrOtherKey):
		return entry, ErrWrongKey
	case err != nil || !entry.Tree.Is(c):
		return entry, errors.New("the ledger's last entry in NATS is not what was signed: " +
			"delete its stream to go on from the leaves in ClickHouse")
	}
	return entry, nil
}

// CheckKey tells a standby, which must not write, whether its key could continue
// the ledger. That is not known while the ledger has no entry.
func (p *Pipeline) CheckKey(ctx context.Context) (known bool, err error) {
	_, text, err := journal.OpenLedger(ctx, p.Bus)
	if err == nil {
		_, err = p.signed(text)
	}
	return text != nil, err
}

func (w *writer) rebuildHead(ctx context.Context, signed string, c ledger.Checkpoint) error {
	w.Log.Warn("NATS has lost the end of the ledger; going on from the last checkpoint in ClickHouse", "leaves", c.Size)
	index, tree, err := w.Store.Index(ctx, c, func(string) error { return nil })
	if err != nil {
		return fmt.Errorf("NATS has lost the end of the ledger: %w", err)
	}
	// How far correlation had come was lost too, but it is never far behind.
	w.head = ledger.Head{
		Checkpoint: signed, Tree: tree, Time: c.Time, Applied: max(c.Size-2*maxUncorrelated, 0), Horizon: index.Horizon,
	}
	return nil
}

// subjectsSince returns what the leaves from a position on are about, each once.
// With no kinds, any kind counts.
func (w *writer) subjectsSince(
	ctx context.Context, position int64, kinds ...ledger.Kind,
) (keys []string, err error) {
	if position >= w.head.Tree.Size {
		return nil, nil
	}
	err = w.Store.Leaves(ctx, position, w.head.Tree.Size, func(stored store.StoredLeaf) error {
		if leaf, err := ledger.ParseLeaf(stored.Line); err == nil &&
			(kinds == nil || slices.Contains(kinds, leaf.Kind)) {
			keys = append(keys, leaf.Subject())
		}
		return nil
	})
	slices.Sort(keys)
	return slices.Compact(keys), err
}

// loadCoverage takes in the spans that are in the ledger. Any other would be
// joined to the next heartbeat, and so be given a leaf. If the drafts were lost
// with NATS, the table is all that there is to go by.
func (w *writer) loadCoverage(ctx context.Context, draftsLost bool) error {
	spans, err := w.Store.Spans(ctx)
	if err != nil {
		return err
	}
	logged, err := w.Store.Logged(ctx, ledger.Coverage, spans.Bodies())
	if err != nil {
		return err
	}
	var reports, adopted []drift.Evidence
	for _, body := range spans.Bodies() {
		e, err := ledger.Decode[drift.Evidence](body)
		_, inLedger := logged[ledger.Sum(body)]
		switch sound := err == nil && e.Coverage != nil; {
		case sound && (inLedger || w.head.Drafts[ledger.CoverageName(ledger.Feed(e), e.Coverage.From)] == body):
			reports = append(reports, e)
		case sound && draftsLost:
			reports, adopted = append(reports, e), append(adopted, e)
		default:
			w.Log.Error("passed over coverage that is not in the ledger; run reporter audit")
		}
	}
	// Coverage may have been stored without being acted on, so it marks dirty whatever
	// awaits it. The snapshots that it invalidated were removed before it was stored.
	w.addCoverage(reports, w.dirty)
	for id := range w.dirty {
		w.dirty[id] = dirtyMark{urgent: true}
	}
	return w.recordCoverage(ctx, adopted)
}
