package bundle

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// Contents works out what a bundle must hold. The writer and the verifier share
// it, and it goes by the leaves alone, so no table can leave anything out.
type Contents struct {
	Index *ledger.Index
	// Withdrawn counts the incidents of the period whose last revision withdraws them.
	Withdrawn int

	period drift.Span
	// concerned holds the incidents of which any revision overlaps the period.
	concerned map[string]bool
	latest    map[string]*ledger.IndexedLeaf

	present map[*ledger.IndexedLeaf]bool
	// incidents are the last revisions of the concerned ones that still overlap it.
	incidents []drift.Incident
	reviews   map[string][]drift.Review // by the ID that they name
}

// NewContents returns the contents of a period's bundle, with no row added yet.
func NewContents(index *ledger.Index, period drift.Span) *Contents {
	c := &Contents{
		Index: index, period: period, latest: index.Latest(),
		concerned: map[string]bool{}, present: map[*ledger.IndexedLeaf]bool{}, reviews: map[string][]drift.Review{},
	}
	for indexed := range index.Current(ledger.Revision) {
		if indexed.Overlaps(period) {
			c.concerned[indexed.Subject()] = true
		}
	}
	return c
}

// Wants reports whether a row belongs in the bundle. All evidence does: that a
// resource had no incident in the period follows only from its whole history.
func (c *Contents) Wants(indexed *ledger.IndexedLeaf) bool {
	if indexed == nil || indexed.Obsolete {
		return false
	}
	return indexed.Kind != ledger.Revision && indexed.Kind != ledger.Review || c.concerned[indexed.Subject()]
}

// ScanRevision must see every revision before any row is added: an incident of the
// period brings in those that it superseded.
func (c *Contents) ScanRevision(body string) error {
	indexed := c.Index.Of(ledger.Revision, body)
	if indexed == nil || c.latest[indexed.Subject()] != indexed || !indexed.Overlaps(c.period) {
		return nil
	}
	delete(c.latest, indexed.Subject()) // a row that comes twice is one incident
	in, err := ledger.Decode[drift.Incident](body)
	if in.Withdrawn {
		c.Withdrawn++
	}
	if err == nil && in.Stands() {
		c.incidents = append(c.incidents, in)
		for _, id := range in.FormerIDs {
			c.concerned[id] = true
		}
	}
	return err
}

// Has reports whether a row was added.
func (c *Contents) Has(indexed *ledger.IndexedLeaf) bool { return c.present[indexed] }

// Add notes that a wanted row is there.
func (c *Contents) Add(indexed *ledger.IndexedLeaf, body string) error {
	c.present[indexed] = true
	if indexed.Kind != ledger.Review {
		return nil
	}
	review, err := ledger.Decode[drift.Review](body)
	c.reviews[review.Incident] = append(c.reviews[review.Incident], review)
	return err
}

// Missing returns the wanted rows of a kind that were not added.
func (c *Contents) Missing(kind ledger.Kind) (leaves []*ledger.IndexedLeaf) {
	for indexed := range c.Index.Current(kind) {
		if c.Wants(indexed) && !c.present[indexed] {
			leaves = append(leaves, indexed)
		}
	}
	return leaves
}

// Incidents returns the period's incidents as they stood with their reviewers at a time, the newest first.
func (c *Contents) Incidents(now time.Time) []drift.Incident {
	for i, in := range c.incidents {
		var reviews []drift.Review
		for _, id := range append([]string{in.ID}, in.FormerIDs...) {
			reviews = append(reviews, c.reviews[id]...)
		}
		c.incidents[i].Review = in.Status(reviews, now)
	}
	slices.SortFunc(c.incidents, func(a, b drift.Incident) int {
		return cmp.Or(b.Window.Start.Earliest.Compare(a.Window.Start.Earliest), cmp.Compare(a.ID, b.ID))
	})
	return c.incidents
}

// A RowFile holds the rows of one kind, each on a line as it was hashed.
type RowFile struct {
	Name string
	Kind ledger.Kind
}

// RowFiles goes by the leaves, so that no manifest can hide a retraction. Retractions come
// first, since they say which of the other rows count.
func (c *Contents) RowFiles() (files []RowFile) {
	if c.retractions() > 0 {
		files = append(files, RowFile{RetractionsFile, ledger.Retraction})
	}
	return append(files, []RowFile{
		{RulesFile, ledger.Rules}, {CoverageFile, ledger.Coverage}, {EvidenceFile, ledger.Evidence},
		{RevisionsFile, ledger.Revision}, {ReviewsFile, ledger.Review},
	}...)
}

func (c *Contents) retractions() int { return len(slices.Collect(c.Index.Current(ledger.Retraction))) }
