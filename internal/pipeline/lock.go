package pipeline

import (
	"context"
	"crypto/subtle"
	"strconv"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// lock waits for the write lock, and returns its epoch.
func (o Options) lock(ctx context.Context) (epoch uint64, err error) {
	if o.Lock == nil {
		return 0, nil
	}
	return o.Lock.Ensure(ctx)
}

// checkLock fails if a reporter on another NATS may have written since this writer
// began. The journal shows only those on this NATS.
func (w *writer) checkLock(ctx context.Context) error {
	epoch, err := w.lock(ctx)
	if err == nil && epoch != w.epoch {
		return journal.ErrOvertaken
	}
	return err
}

// supersedes reports whether a checkpoint in ClickHouse shows that the ledger went on
// without the last entry in NATS: further, or with other leaves in that entry's place.
func supersedes(stored ledger.Checkpoint, last ledger.Entry) bool {
	reachesEntry := stored.Size > last.First() || stored.Size == last.Tree.Size
	return reachesEntry && !last.Tree.Is(stored)
}

func (o Options) draftMark(at time.Time) store.DraftMark {
	return store.DraftMark{Time: at, Seal: o.Key.Seal("draft", strconv.FormatInt(at.UnixMilli(), 10))}
}

// markDraft notes in ClickHouse that the entry just made holds coverage.
func (w *writer) markDraft(ctx context.Context) error {
	return w.Store.MarkDraft(ctx, w.draftMark(w.head.Time))
}

// draftsLost reports whether NATS has lost entries that held only coverage, as a
// server does that acknowledges before it syncs. The mark is sealed, since coverage
// is then taken on trust.
func (w *writer) draftsLost(ctx context.Context) (bool, error) {
	mark, err := w.Store.LastDraft(ctx)
	if err != nil || !mark.Time.After(w.head.Time) {
		return false, err
	}
	if subtle.ConstantTimeCompare([]byte(mark.Seal), []byte(w.draftMark(mark.Time).Seal)) != 1 {
		return false, nil
	}
	w.Log.Warn("NATS has lost the ledger's last entries; going on from the coverage in ClickHouse",
		"since", w.head.Time)
	return true, nil
}
