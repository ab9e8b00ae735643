package pipeline

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// resumeRestored goes on from the ledger's last entry in a ClickHouse that lacks
// earlier ones, as after a restore of ClickHouse alone. The entry's coverage reaches
// across the evidence that is missing, so each span is cut back to the stored one.
func (w *writer) resumeRestored(ctx context.Context, entry ledger.Entry) error {
	records, err := store.RecordsOf(entry)
	if err != nil {
		return err
	}
	signed := map[string]drift.Span{}
	for _, v := range append(records.Coverage, records.Drafts...) {
		signed[spanName(v.Value)] = v.Value.Coverage.Span
	}
	stored, err := w.Store.Spans(ctx)
	if err != nil {
		return err
	}
	entry.Drafts = map[string]string{}
	for _, body := range stored.Bodies() {
		e, err := ledger.Decode[drift.Evidence](body)
		if err != nil || e.Coverage == nil {
			continue // loadCoverage reports it
		}
		if span, ok := signed[spanName(e)]; ok && !e.Coverage.Until.After(span.Until) {
			entry.Drafts[spanName(e)] = body
		}
	}
	records.Coverage, records.Drafts = nil, nil
	w.head = entry.Head
	return w.Store.Project(ctx, entry, records)
}

func spanName(e drift.Evidence) string { return ledger.CoverageName(ledger.Feed(e), e.Coverage.From) }
