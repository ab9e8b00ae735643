package store

import (
	"context"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// The tables that have no leaves, since they follow from those that do.
const (
	IndexTable   = "subject_evidence"
	ReadersTable = "subject_readers"
	CallsTable   = "call_matches"
	StatesTable  = "resource_states"
	WindowsTable = "windows_by_end"
)

// scanFinal reads a table as it will be once it is merged.
func scanFinal[Row any](ctx context.Context, s *Store, table string, take func(Row)) error {
	return stream(ctx, s, query{name: "ledger_final_rows", params: params{"table": table}}, func(row Row) error {
		take(row)
		return nil
	})
}

// A ScannedIndexRow is a copy of a fact under one key. Without a body it is a tombstone.
type ScannedIndexRow struct {
	Key      drift.IndexKey
	ID, Body string
	// Edited names the columns that are not those of a copy with this time and rank.
	Edited func(at time.Time, rank uint8) []string
}

// ScanIndex reads the IndexTable.
func (s *Store) ScanIndex(ctx context.Context, take func(ScannedIndexRow)) error {
	return scanFinal(ctx, s, IndexTable, func(row indexRow) {
		take(ScannedIndexRow{drift.IndexKey(row.Key), row.ID, row.Body, func(at time.Time, rank uint8) []string {
			return editedColumns(indexRow{Key: row.Key, Time: at, ID: row.ID, Rank: rank}, row)
		}})
	})
}

// ScanReaders reads the ReadersTable.
func (s *Store) ScanReaders(ctx context.Context, take func(Reader)) error {
	return scanFinal(ctx, s, ReadersTable, func(row readerRow) {
		take(Reader{drift.IndexKey(row.Key), drift.ResourceID(row.ResourceID)})
	})
}

// A CallSummary is what the CallsTable holds of a call.
type CallSummary struct {
	Time                          time.Time
	Account, Region, Source, Name string
}

// A ScannedCall says whether a call counts as being about no resource.
type ScannedCall struct {
	ID        string
	Time      time.Time
	Unmatched bool
	// Edited names the columns that are not those of a call.
	Edited func(CallSummary) []string
}

// ScanCalls reads the CallsTable.
func (s *Store) ScanCalls(ctx context.Context, take func(ScannedCall)) error {
	return scanFinal(ctx, s, CallsTable, func(row callRow) {
		take(ScannedCall{row.ID, row.Time, row.Unmatched, func(c CallSummary) []string {
			want := row
			want.Time, want.Account, want.Region, want.Source, want.Name = c.Time, c.Account, c.Region, c.Source, c.Name
			return editedColumns(want, row)
		}})
	})
}

// A ScannedState is where correlation left a resource.
type ScannedState struct {
	State
	// Readable means that the body and the snapshot could be decoded.
	Readable bool
	// Edited names the columns that are not what the body gives.
	Edited []string
}

// ScanStates reads the StatesTable.
func (s *Store) ScanStates(ctx context.Context, take func(ScannedState)) error {
	return scanFinal(ctx, s, StatesTable, func(row stateRow) {
		state, err := decode[State](row.Body)
		state.ID = drift.ResourceID(row.ResourceID)
		if err == nil && row.Snapshot != "" {
			state.Snapshot, err = decode[*drift.Snapshot](row.Snapshot)
		}
		want, errRow := stateRowOf(state, row.Updated)
		want.Snapshot = row.Snapshot
		if row.Updated.After(time.Now().Add(24 * time.Hour)) { // which would outlast every later state
			want.Updated = time.Time{}
		}
		take(ScannedState{state, err == nil && errRow == nil, editedColumns(want, row)})
	})
}

// ExpectedWindows returns, by incident, the digest of the row that its latest
// revision gives in the WindowsTable. It leaves out the incidents in skip.
func (s *Store) ExpectedWindows(ctx context.Context, skip map[string]bool) (map[string]ledger.Digest, error) {
	digests := map[string]ledger.Digest{}
	err := stream(ctx, s, query{name: "windows_wanted"}, func(stored revisionRow) error {
		if skip[stored.ID] {
			return nil
		}
		in, err := decode[drift.Incident](stored.Body)
		if err != nil {
			return err
		}
		row, err := windowOf(in, stored)
		if err != nil {
			return err
		}
		text, err := encode(row)
		digests[stored.ID] = ledger.Sum(text)
		return err
	})
	return digests, err
}

// A ScannedWindow is an incident's window, or a tombstone.
type ScannedWindow struct {
	Incident  string
	Tombstone bool
	Digest    ledger.Digest
}

// ScanWindows reads the WindowsTable.
func (s *Store) ScanWindows(ctx context.Context, take func(ScannedWindow)) error {
	return scanFinal(ctx, s, WindowsTable, func(row windowRow) {
		text, _ := encode(row) // a row that cannot be encoded matches no digest
		take(ScannedWindow{row.ID, row.Gone, ledger.Sum(text)})
	})
}
