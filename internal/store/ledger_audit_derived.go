package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// A Derivation says what the working tables must hold.
type Derivation struct {
	// Filing returns where a fact must be filed, and what its resource must read.
	Filing func(drift.Evidence) (filed, read []drift.IndexKey)
	// Sealed reports whether a state is the pipeline's own work.
	Sealed func(State) bool
	// Retracting means that retracted copies may still be filed.
	Retracting bool
}

// A fact is what an audit keeps of a piece of evidence's preferred copy.
type fact struct {
	claim     *ledger.IndexedLeaf
	authority uint8
	// digest is that of the copy as this release encodes it.
	digest   ledger.Digest
	subjects []drift.IndexKey
	filed    []drift.IndexKey
	call     *callRow
}

// Evidence checks the evidence, and the working tables that follow from it.
func (a *Auditor) Evidence(ctx context.Context, d Derivation) error {
	facts, reads, retracted := map[string]*fact{}, map[Reader]bool{}, map[string]bool{}
	err := inspection[evidenceRow, drift.Evidence]{
		table: tableOf(ledger.Evidence), kind: ledger.Evidence,
		key: func(r evidenceRow) (string, string, string) {
			return r.ID, ledger.EvidenceName(r.ID, drift.Channel(r.Channel), r.Import), r.Body
		},
		want: func(e drift.Evidence, got evidenceRow, claim *ledger.IndexedLeaf) (evidenceRow, error) {
			body, err := encode(e)
			row := evidenceRowOf(e, body, claim.Recorded)
			if claim.Recorded.IsZero() { // its checkpoint is a finding of its own
				row.Stored = got.Stored
			}
			if ledger.Retracted(a.retractions, e) {
				retracted[e.ID] = true
				return row, err
			}
			filed, read := d.Filing(e)
			if best := facts[e.ID]; best == nil || row.Rank > best.authority ||
				row.Rank == best.authority && claim.Position < best.claim.Position {
				facts[e.ID] = factOf(e, row, claim, filed)
			}
			for _, subject := range read {
				reads[Reader{subject, e.Observation.Resource.ID()}] = true
			}
			return row, err
		},
	}.all(ctx, a)
	if err != nil {
		return err
	}
	// What follows from a row that is already a finding would only repeat it.
	reported := map[string]bool{}
	for _, f := range a.Findings {
		if f.Table == tableOf(ledger.Evidence) {
			reported[f.Subject] = true
			delete(facts, f.Subject)
		}
	}
	if d.Retracting {
		for id := range retracted {
			reported[id] = true
			delete(facts, id)
		}
	}
	if err := a.filings(ctx, facts, reported); err != nil {
		return err
	}
	// A reader is stored before it matches a call, so the calls are read first.
	matched, err := a.calls(ctx, facts, reported, retracted)
	if err != nil {
		return err
	}
	read, err := a.readers(ctx, reads)
	if err != nil {
		return err
	}
	for _, id := range matched {
		if !slices.ContainsFunc(facts[id].filed, func(s drift.IndexKey) bool { return read[s] }) {
			a.Note("call_matches", quoted("call", id), id, "was edited in unmatched: no resource reads it")
		}
	}
	return a.states(ctx, reads, d.Sealed)
}

func factOf(e drift.Evidence, row evidenceRow, claim *ledger.Claim, subjects []drift.IndexKey) *fact {
	f := &fact{claim: claim, authority: row.Rank, digest: ledger.Sum(row.Body), subjects: subjects}
	if c := e.Call; c != nil {
		f.call = &callRow{Time: e.Time, ID: e.ID, Account: c.Account, Region: c.Region, Source: c.Source, Name: c.Name}
	}
	return f
}

// is reports whether a body is this copy, as any release may have encoded it.
func (f *fact) is(body string) bool {
	if ledger.Sum(body) == f.digest {
		return true
	}
	e, err := decode[drift.Evidence](body)
	if err == nil {
		body, err = encode(e)
	}
	return err == nil && ledger.Sum(body) == f.digest
}

func finalRows[Row any](ctx context.Context, a *Auditor, table string, take func(Row)) error {
	return stream(ctx, a.store, query{name: "ledger_final_rows", params: params{"table": table}}, func(row Row) error {
		a.Rows++
		take(row)
		return nil
	})
}

// filings checks the copies that correlation reads. One under a subject that
// today's rules would not give it does no harm, since it is passed over there.
func (a *Auditor) filings(ctx context.Context, facts map[string]*fact, reported map[string]bool) error {
	const table = "subject_evidence"
	label := func(id string, subject drift.IndexKey) string {
		return fmt.Sprintf("%s under %q", quoted("evidence", id), subject)
	}
	err := finalRows(ctx, a, table, func(row indexRow) {
		f, subject := facts[row.ID], drift.IndexKey(row.Key)
		switch {
		case row.Body == "" || reported[row.ID]:
			return
		case f == nil:
			a.Note(table, label(row.ID, subject), row.ID,
				"was slipped in: the ledger has no such evidence, or has retracted it")
			return
		case !f.is(row.Body):
			a.Note(table, label(row.ID, subject), row.ID, "was edited: its body is not the one in the ledger")
		default:
			a.compare(table, label(row.ID, subject), row.ID,
				indexRow{Key: row.Key, Time: f.claim.Time.From, ID: row.ID, Rank: f.authority}, row)
		}
		f.filed = append(f.filed, subject)
	})
	for id, f := range facts {
		for _, subject := range f.subjects {
			if !slices.Contains(f.filed, subject) {
				a.Note(table, label(id, subject), id, "was removed")
			}
		}
	}
	return err
}

// readers checks that new evidence will reach the resources on which it bears,
// and returns the subjects that any resource reads.
func (a *Auditor) readers(ctx context.Context, reads map[Reader]bool) (map[drift.IndexKey]bool, error) {
	const table = "subject_readers"
	stored, read := map[Reader]bool{}, map[drift.IndexKey]bool{}
	err := finalRows(ctx, a, table, func(row readerRow) {
		subject := drift.IndexKey(row.Key)
		stored[Reader{subject, drift.ResourceID(row.ResourceID)}], read[subject] = true, true
	})
	for reader := range reads {
		if !stored[reader] {
			a.Note(table, fmt.Sprintf("%s under %q", quoted("resource", string(reader.Resource)), reader.Key), "",
				"was removed")
		}
	}
	return read, err
}

// calls checks the table that counts the writes which were about no resource, and
// returns the calls that it has as matched.
func (a *Auditor) calls(
	ctx context.Context, facts map[string]*fact, reported, retracted map[string]bool,
) (matched []string, _ error) {
	const table = "call_matches"
	counted := map[string]bool{}
	err := finalRows(ctx, a, table, func(row callRow) {
		f, label := facts[row.ID], quoted("call", row.ID)
		switch {
		case reported[row.ID]:
		case retracted[row.ID] && !row.Unmatched && (f == nil || f.call == nil): // it no longer counts
		case f == nil || f.call == nil:
			a.Note(table, label, row.ID, "was slipped in: the ledger has no such call")
		case row.Unmatched || row.Time.Equal(f.call.Time): // any other is a misdated copy's
			want := *f.call
			want.Updated, want.Unmatched, counted[row.ID] = row.Updated, row.Unmatched, true
			if !row.Unmatched {
				matched = append(matched, row.ID)
			}
			a.compare(table, label, row.ID, want, row)
		}
	})
	for id, f := range facts {
		if f.call != nil && !counted[id] {
			a.Note(table, quoted("call", id), id, "was removed")
		}
	}
	return matched, err
}

// states checks where correlation left each resource.
func (a *Auditor) states(ctx context.Context, reads map[Reader]bool, sealed func(State) bool) error {
	const table = "resource_states"
	missing := map[drift.ResourceID]bool{}
	for reader := range reads {
		missing[reader.Resource] = true
	}
	err := finalRows(ctx, a, table, func(row stateRow) {
		label := quoted("resource", row.ResourceID)
		delete(missing, drift.ResourceID(row.ResourceID))
		state, err := decode[State](row.Body)
		state.ID = drift.ResourceID(row.ResourceID)
		if err == nil && row.Snapshot != "" {
			state.Snapshot, err = decode[*drift.Snapshot](row.Snapshot)
		}
		want, errRow := stateRowOf(state, row.Updated)
		if err != nil || errRow != nil || !sealed(state) {
			a.Note(table, label, "", "was edited or slipped in: its body or snapshot does not bear the reporter's seal")
			return
		}
		want.Snapshot = row.Snapshot
		if row.Updated.After(time.Now().Add(24 * time.Hour)) { // which would outlast every later state
			want.Updated = time.Time{}
		}
		a.compare(table, label, "", want, row)
	})
	for id := range missing {
		a.Note(table, quoted("resource", string(id)), "", "was removed")
	}
	return err
}
