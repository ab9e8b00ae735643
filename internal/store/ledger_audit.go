package store

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// An Auditor holds tables to the ledger. A row's body must have a leaf, and its
// other columns must be what that body gives. It reads without locks, so its
// caller must overlook findings about whatever was written meanwhile.
type Auditor struct {
	Findings []ledger.Finding
	// Rows counts the rows that were checked.
	Rows int64

	store *Store
	index ledger.Index
	// anchors are the starts that incidents had at first.
	anchors     map[string]time.Time
	retractions drift.Retractions
}

// Audit checks the leaves against a checkpoint, and returns an auditor that goes by them.
func (s *Store) Audit(ctx context.Context, ring ledger.PublicKeys, head ledger.Checkpoint) (*Auditor, error) {
	a := &Auditor{store: s, anchors: map[string]time.Time{}}
	var (
		tree       ledger.Tree
		next, good int64 // the next position, and the size up to which all was signed
		broken     bool  // no root matches from the first fault on
		entry      []*ledger.IndexedLeaf
	)
	fault := func(from, until int64, problem string) {
		row := fmt.Sprintf("leaf %d", from)
		if until-from > 1 {
			row = fmt.Sprintf("the run of leaves %d to %d", from, until-1)
		}
		a.Note("ledger_leaves", row, "", problem)
	}
	reach := func(position int64) {
		if position > next {
			fault(next, position, "was removed")
			broken = true
		}
		next = position + 1
	}
	compare := func(c ledger.Checkpoint) {
		if !broken && !tree.Is(c) {
			fault(min(good, tree.Size-1), tree.Size, "was edited: it is not what was signed")
			broken = true
		}
		good = tree.Size
	}
	err := s.Leaves(ctx, 0, head.Size, func(stored StoredLeaf) error {
		position := int64(stored.Position)
		reach(position)
		tree.Add(stored.Line)
		leaf, err := ledger.ParseLeaf(stored.Line)
		var claim *ledger.IndexedLeaf
		if err == nil {
			claim, err = a.index.Add(position, leaf)
		}
		if err != nil {
			fault(position, position+1, "is unsound: "+err.Error())
		} else if leaf.Kind != ledger.Expiry {
			entry = append(entry, claim)
		}
		if stored.Checkpoint == "" {
			return nil
		}
		c, err := ring.Checkpoint(stored.Checkpoint)
		if err != nil {
			fault(position, position+1, "has a bad checkpoint: "+err.Error())
		} else {
			compare(c)
		}
		for _, claim := range entry {
			claim.Recorded = c.Time
		}
		entry = nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	reach(head.Size)
	compare(head)
	return a, nil
}

// Note adds a finding.
func (a *Auditor) Note(table, row, subject, problem string) {
	a.Findings = append(a.Findings, ledger.Finding{Table: table, Row: row, Subject: subject, Problem: problem})
}

// An inspection is how one table is held to the leaves of a kind.
type inspection[Row, T any] struct {
	table string
	kind  ledger.Kind
	// key returns what a row says that it is.
	key func(Row) (subject, name, body string)
	// want returns the row that a vouched value gives.
	want func(T, Row, *ledger.IndexedLeaf) (Row, error)
	// required holds the claims whose rows the table must have. Nil is all.
	required []*ledger.IndexedLeaf
}

func (c inspection[Row, T]) run(a *Auditor, scan func(func(Row) error) error) error {
	found, edited := map[*ledger.IndexedLeaf]bool{}, map[string]bool{}
	err := scan(func(row Row) error {
		a.Rows++
		subject, name, body := c.key(row)
		label := string(c.kind) + " " + name
		claim := a.index.Of(c.kind, body)
		switch named := a.index.Named(c.kind, name); {
		case claim == nil && named != nil:
			edited[name] = true
			a.Note(c.table, named.String(), subject, "was edited: its body is not the one in the ledger")
		case claim == nil:
			a.Note(c.table, label, subject, "was slipped in: the ledger has no leaf for it")
		case claim.Obsolete:
			a.Note(c.table, claim.String(), subject, "was put back after it had expired or been replaced")
		default:
			found[claim] = true
			value, err := decode[T](body)
			if err != nil {
				return err
			}
			want, err := c.want(value, row, claim)
			a.compare(c.table, claim.String(), claim.Subject(), want, row)
			return err
		}
		return nil
	})
	if c.required == nil {
		c.required = slices.Collect(a.index.Current(c.kind))
	}
	for _, claim := range c.required {
		if !found[claim] && !edited[claim.Name] {
			a.Note(c.table, claim.String(), claim.Subject(), "was removed")
		}
	}
	return err
}

// all checks every row of the table, also those that a merge would hide.
func (c inspection[Row, T]) all(ctx context.Context, a *Auditor) error {
	return c.run(a, func(take func(Row) error) error {
		return stream(ctx, a.store, query{name: "ledger_rows", params: params{"table": c.table}}, take)
	})
}

// compare names the columns, but for the body, in which a row is not as it should be.
func (a *Auditor) compare(table, row, subject string, want, got any) {
	var columns []string
	wanted, stored := reflect.ValueOf(want), reflect.ValueOf(got)
	for _, field := range reflect.VisibleFields(wanted.Type()) {
		column := field.Tag.Get("ch")
		if column != "" && column != "body" &&
			!alike(wanted.FieldByIndex(field.Index), stored.FieldByIndex(field.Index)) {
			columns = append(columns, column)
		}
	}
	if len(columns) > 0 {
		a.Note(table, row, subject, "was edited in "+strings.Join(columns, ", "))
	}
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

// Rulings checks the recorded rules.
func (a *Auditor) Rulings(ctx context.Context) error {
	return inspection[rulesRow, ledger.RulesRecord]{
		table: tableOf(ledger.Rules), kind: ledger.Rules,
		key: func(r rulesRow) (string, string, string) {
			return "", "of " + r.Since.UTC().Format(time.RFC3339Nano), r.Body
		},
		want: func(ruling ledger.RulesRecord, _ rulesRow, _ *ledger.Claim) (rulesRow, error) {
			return rulesRow{Since: ruling.Since}, nil
		},
	}.all(ctx, a)
}

// Revisions checks the log of revisions, and the tables from which lists and dashboards are read.
func (a *Auditor) Revisions(ctx context.Context) error {
	for claim := range a.index.Current(ledger.Revision) {
		if id := claim.Subject(); claim.Name == ledger.RevisionName(id, 1) {
			a.anchors[id] = claim.Time.From
		}
	}
	c := inspection[revisionRow, drift.Incident]{
		table: tableOf(ledger.Revision), kind: ledger.Revision,
		key: func(r revisionRow) (string, string, string) {
			return r.ID, ledger.RevisionName(r.ID, int(r.Revision)), r.Body
		},
		want: func(in drift.Incident, _ revisionRow, _ *ledger.IndexedLeaf) (revisionRow, error) {
			row, err := rowOf(in)
			row.Anchor = a.anchors[in.ID]
			return row, err
		},
	}
	if err := c.all(ctx, a); err != nil {
		return err
	}
	// Here earlier revisions linger until a merge, and lose to the latest.
	c.table, c.required = "latest_revisions", []*ledger.IndexedLeaf{}
	for _, claim := range a.index.Latest() {
		c.required = append(c.required, claim)
	}
	if err := c.all(ctx, a); err != nil {
		return err
	}
	return a.windows(ctx)
}

// Reviews checks the reviews.
func (a *Auditor) Reviews(ctx context.Context) error {
	return inspection[reviewRow, drift.Review]{
		table: tableOf(ledger.Review), kind: ledger.Review,
		key: func(r reviewRow) (string, string, string) {
			return r.Incident, ledger.ReviewName(r.Incident, r.Sequence), r.Body
		},
		want: func(r drift.Review, _ reviewRow, _ *ledger.IndexedLeaf) (reviewRow, error) { return reviewRowOf(r) },
	}.all(ctx, a)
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

// Coverage checks the spans as they were at the checkpoint.
func (a *Auditor) Coverage(spans Spans) error {
	from := len(a.Findings)
	err := inspection[spanRow, drift.Evidence]{
		table: tableOf(ledger.Coverage), kind: ledger.Coverage,
		key:  func(r spanRow) (string, string, string) { return "", ledger.CoverageName(r.Feed, r.From), r.Body },
		want: func(e drift.Evidence, _ spanRow, _ *ledger.IndexedLeaf) (spanRow, error) { return spanRowOf(e) },
	}.run(a, func(take func(spanRow) error) error {
		for _, row := range spans.rows {
			if err := take(row); err != nil {
				return err
			}
		}
		return nil
	})
	// Nothing that is written later excuses these.
	for i := from; i < len(a.Findings); i++ {
		a.Findings[i].Subject = ""
	}
	return err
}

func quoted(what, id string) string { return what + " " + strconv.Quote(id) }
