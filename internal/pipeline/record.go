package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// draftTime is how long grown coverage waits for a leaf, so that a feed costs a
// leaf an hour and not one for each heartbeat. Meanwhile the ledger's head holds it.
const draftTime = time.Hour

// ErrWrongKey means that the ledger cannot be continued with the given key.
var ErrWrongKey = errors.New("the ledger was begun with another key")

// record appends to the ledger, and then stores the same rows. The entry holds
// them whole, so if this is cut off the next writer stores them.
func (w *writer) record(ctx context.Context, r store.Records) error {
	if len(r.Rows())+len(r.Drafts) == 0 {
		return nil
	}
	return w.recordWith(ctx, r)
}

// recordWith also writes working rows, which must have the entry's time. So it
// makes an entry even of nothing: that shows that no other writer has come between,
// and gives a time that is before all of any later writer's.
func (w *writer) recordWith(ctx context.Context, r store.Records, work ...func() error) error {
	entry := ledger.Entry{Head: w.head, Rows: r.Rows()}
	entry.Tree, entry.Drafts, entry.Time = w.head.Tree.Clone(), maps.Clone(w.head.Drafts), w.stamp()
	for _, row := range entry.Rows {
		entry.Tree.Add(row.Leaf.String())
		switch row.Leaf.Kind {
		case ledger.Coverage:
			delete(entry.Drafts, row.Leaf.Name)
		case ledger.Rules:
			entry.RulesFingerprint = row.Leaf.Subject()
		case ledger.Expiry:
			entry.Horizon = drift.Later(entry.Horizon, row.Leaf.Time.From)
		}
	}
	if len(entry.Drafts) == 0 {
		entry.Drafts, entry.Drafted = map[string]string{}, entry.Time
	}
	for _, draft := range r.Drafts {
		entry.Drafts[draft.Leaf.Name] = draft.Body
	}
	var err error
	if len(entry.Rows) > 0 {
		entry.Checkpoint, err = w.Key.Checkpoint(entry.Tree, entry.Time)
		if err != nil {
			return err
		}
	}
	if err := w.append(ctx, entry); err != nil {
		return err
	}
	if len(r.Drafts) > 0 {
		work = append(work, func() error { return w.markDraft(ctx) })
	}
	return concurrently(append(work, func() error { return w.Store.Project(ctx, entry, r) })...)
}

func (w *writer) append(ctx context.Context, entry ledger.Entry) error {
	text, err := entry.Encode()
	if err == nil {
		err = w.checkLock(ctx)
	}
	if err == nil {
		err = w.journal.Append(ctx, text)
	}
	if err == nil {
		w.head = entry.Head
	}
	return err
}

// recordCorrelated tells the next writer that there is no batch to finish.
func (w *writer) recordCorrelated(ctx context.Context) error {
	entry := ledger.Entry{Head: w.head}
	if entry.Applied == entry.Tree.Size {
		return nil
	}
	entry.Applied = entry.Tree.Size
	return w.append(ctx, entry)
}

func coverageRow(e drift.Evidence) (ledger.Row, error) { return ledger.OfCoverage(ledger.Feed(e), e) }

// recordCoverage stores spans that are new or have grown.
func (w *writer) recordCoverage(ctx context.Context, spans []drift.Evidence) error {
	drafts, err := store.WithLedgerRows(spans, coverageRow)
	if err != nil {
		return err
	}
	err = w.record(ctx, store.Records{Drafts: drafts})
	if err != nil || w.head.Time.Sub(w.head.Drafted) < draftTime {
		return err
	}
	return w.recordDrafts(ctx)
}

// recordDrafts gives leaves to the coverage that is waiting for them.
func (w *writer) recordDrafts(ctx context.Context) error {
	var r store.Records
	for _, name := range slices.Sorted(maps.Keys(w.head.Drafts)) {
		body := w.head.Drafts[name]
		e, err := ledger.Decode[drift.Evidence](body)
		if err != nil {
			return err
		}
		row, err := coverageRow(e)
		if err != nil {
			return err
		}
		row.Body, row.Leaf.Digest = body, ledger.Sum(body) // as it is stored, perhaps by another release
		r.Coverage = append(r.Coverage, store.Recorded[drift.Evidence]{Value: e, Row: row})
	}
	return w.record(ctx, r)
}

// begin makes a writer's first entry, after which the writer before it can append
// nothing. It holds the rules, unless they are those that were recorded last.
func (w *writer) begin(ctx context.Context) (err error) {
	w.retractions, err = w.Store.LoggedRetractions(ctx)
	if err != nil {
		return err
	}
	var r store.Records
	if w.head.RulesFingerprint != w.Settings.Fingerprint {
		rules := ledger.RulesRecord{Since: w.stamp(), Settings: w.Settings}
		r.Rules, err = store.WithLedgerRows([]ledger.RulesRecord{rules}, ledger.OfRules)
		if err != nil {
			return err
		}
		if err := w.noteRules(ctx, rules.Since); err != nil {
			return err
		}
	} else if err := w.noteOutdated(ctx); err != nil {
		return err
	}
	return w.recordWith(ctx, r)
}

// Reviews puts reviews in the ledger and then in the store. One that the ledger
// has held before is passed over, also if it has expired since.
func (p *Pipeline) Reviews(ctx context.Context, reviews []drift.Review) error {
	rows, err := store.WithLedgerRows(reviews, ledger.OfReview)
	if err != nil {
		return err
	}
	bodies := make([]string, len(rows))
	for i, row := range rows {
		bodies[i] = row.Body
	}
	return p.step(ctx, func(w *writer) error {
		logged, err := w.Store.Logged(ctx, ledger.Review, bodies)
		if err != nil {
			return err
		}
		var added []store.Recorded[drift.Review]
		for _, row := range rows {
			if _, known := logged[row.Leaf.Digest]; !known {
				logged[row.Leaf.Digest], added = row.Leaf, append(added, row)
			}
		}
		return w.record(ctx, store.Records{Reviews: added})
	})
}

// A Mark is a moment at which the store held just what the ledger says, and every
// incident followed from its evidence, but for what a running Recorrelation had left.
type Mark struct {
	// Signed is the Checkpoint with its signature.
	Signed string
	ledger.Checkpoint
	Spans         store.Spans
	Recorrelation ledger.Recorrelation
	// stored is the number of leaves that ClickHouse claimed.
	stored int64
}

// Mark brings the ledger up to date and returns its end.
func (p *Pipeline) Mark(ctx context.Context) (m Mark, err error) {
	err = p.step(ctx, func(w *writer) (err error) {
		if err := w.journal.Current(ctx); err != nil {
			return err
		}
		if err := w.correlateDirty(ctx); err != nil {
			return err
		}
		if err := w.recordDrafts(ctx); err != nil {
			return err
		}
		m.Spans, err = w.Store.Spans(ctx)
		if err != nil {
			return err
		}
		_, m.stored, err = w.Store.LastLeaf(ctx)
		if err != nil {
			return err
		}
		m.Signed, m.Recorrelation = w.head.Checkpoint, w.head.Recorrelation
		m.Checkpoint, err = w.Key.Trusted.Checkpoint(m.Signed)
		if err != nil {
			return fmt.Errorf("the ledger's last checkpoint: %w", err)
		}
		return w.journal.Current(ctx)
	})
	return m, err
}
