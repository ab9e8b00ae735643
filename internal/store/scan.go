package store

import (
	"context"
	"reflect"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// A Scan reads every row of a table whose rows have leaves in the ledger, also those
// that a merge would hide. T is what their bodies hold.
type Scan[T any] struct {
	Table string
	Kind  ledger.Kind
	Each  func(ctx context.Context, take func(ScannedRow[T]) error) error
}

// A ScannedRow is a row that nothing has checked yet.
type ScannedRow[T any] struct {
	// Subject and Name are those of the leaf that the row's key columns point to.
	Subject, Name, Body string
	// Edited names the columns that are not what the body's value and its leaf give.
	Edited func(T, *ledger.IndexedLeaf) ([]string, error)
}

func scanOf[Row, T any](s *Store, table string, kind ledger.Kind, describe func(Row) ScannedRow[T]) Scan[T] {
	return Scan[T]{table, kind, func(ctx context.Context, take func(ScannedRow[T]) error) error {
		return stream(ctx, s, query{name: "ledger_rows", params: params{"table": table}}, func(row Row) error {
			return take(describe(row))
		})
	}}
}

// scannedRow describes a row, given the function that makes such a row of its value.
func scannedRow[Row, T any](got Row, subject, name, body string, rowOf func(T) (Row, error)) ScannedRow[T] {
	return ScannedRow[T]{subject, name, body, func(value T, _ *ledger.IndexedLeaf) ([]string, error) {
		want, err := rowOf(value)
		return editedColumns(want, got), err
	}}
}

// ScanRules reads the recorded rules.
func (s *Store) ScanRules() Scan[ledger.RulesRecord] {
	return scanOf(s, tableOf(ledger.Rules), ledger.Rules, func(r rulesRow) ScannedRow[ledger.RulesRecord] {
		return scannedRow(r, "", "of "+r.Since.UTC().Format(time.RFC3339Nano), r.Body,
			func(rules ledger.RulesRecord) (rulesRow, error) { return rulesRow{Since: rules.Since}, nil })
	})
}

// ScanRevisions reads the log of revisions, and the table of the latest ones.
// firstStarts holds the start that each incident had in its first revision.
func (s *Store) ScanRevisions(firstStarts map[string]time.Time) (log, latest Scan[drift.Incident]) {
	want := func(in drift.Incident) (revisionRow, error) {
		row, err := rowOf(in)
		row.Anchor = firstStarts[in.ID]
		return row, err
	}
	describe := func(r revisionRow) ScannedRow[drift.Incident] {
		return scannedRow(r, r.ID, ledger.RevisionName(r.ID, int(r.Revision)), r.Body, want)
	}
	return scanOf(s, tableOf(ledger.Revision), ledger.Revision, describe),
		scanOf(s, "latest_revisions", ledger.Revision, describe)
}

// ScanReviews reads the reviews.
func (s *Store) ScanReviews() Scan[drift.Review] {
	return scanOf(s, tableOf(ledger.Review), ledger.Review, func(r reviewRow) ScannedRow[drift.Review] {
		return scannedRow(r, r.Incident, ledger.ReviewName(r.Incident, r.Sequence), r.Body, reviewRowOf)
	})
}

// ScanRetractions reads the retractions.
func (s *Store) ScanRetractions() Scan[drift.Retraction] {
	want := func(r drift.Retraction) (retractionRow, error) { return retractionRowOf(r, ""), nil }
	return scanOf(s, tableOf(ledger.Retraction), ledger.Retraction, func(r retractionRow) ScannedRow[drift.Retraction] {
		return scannedRow(r, r.Import, ledger.RetractionName(r.Import, r.Time), r.Body, want)
	})
}

// ScanEvidence reads every copy of every fact.
func (s *Store) ScanEvidence() Scan[drift.Evidence] {
	return scanOf(s, tableOf(ledger.Evidence), ledger.Evidence, func(r evidenceRow) ScannedRow[drift.Evidence] {
		name := ledger.EvidenceName(r.ID, drift.Channel(r.Channel), r.Import)
		edited := func(e drift.Evidence, leaf *ledger.IndexedLeaf) ([]string, error) {
			want := evidenceRowOf(e, r.Body, leaf.Recorded)
			if leaf.Recorded.IsZero() { // its checkpoint is a finding of its own
				want.Stored = r.Stored
			}
			return editedColumns(want, r), nil
		}
		return ScannedRow[drift.Evidence]{r.ID, name, r.Body, edited}
	})
}

// Spans is the table of coverage as it was at one moment.
type Spans struct{ rows []spanRow }

// Spans reads the table of coverage, which every heartbeat changes.
func (s *Store) Spans(ctx context.Context) (Spans, error) {
	rows, err := all[spanRow](ctx, s,
		query{name: "ledger_final_rows", params: params{"table": tableOf(ledger.Coverage)}})
	return Spans{rows}, err
}

// Bodies returns the body of each span.
func (s Spans) Bodies() []string {
	bodies := make([]string, len(s.rows))
	for i, row := range s.rows {
		bodies[i] = row.Body
	}
	return bodies
}

// Scan reads the spans as the rows of their table.
func (s Spans) Scan() Scan[drift.Evidence] {
	each := func(_ context.Context, take func(ScannedRow[drift.Evidence]) error) error {
		for _, r := range s.rows {
			if err := take(scannedRow(r, "", ledger.CoverageName(r.Feed, r.From), r.Body, spanRowOf)); err != nil {
				return err
			}
		}
		return nil
	}
	return Scan[drift.Evidence]{tableOf(ledger.Coverage), ledger.Coverage, each}
}

// editedColumns names the columns, but for the body, in which two rows differ.
func editedColumns[Row any](want, got Row) (columns []string) {
	wanted, stored := reflect.ValueOf(want), reflect.ValueOf(got)
	for _, field := range reflect.VisibleFields(wanted.Type()) {
		column := field.Tag.Get("ch")
		if column != "" && column != "body" &&
			!alike(wanted.FieldByIndex(field.Index), stored.FieldByIndex(field.Index)) {
			columns = append(columns, column)
		}
	}
	return columns
}

// alike compares two values as a column would hold them.
func alike(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Pointer:
		return a.IsNil() == b.IsNil() && (a.IsNil() || alike(a.Elem(), b.Elem()))
	case reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			if !alike(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return a.Len() == b.Len()
	}
	if t, ok := reflect.TypeAssert[time.Time](a); ok {
		u, _ := reflect.TypeAssert[time.Time](b)
		return storable(t).Equal(u)
	}
	return a.Equal(b)
}
