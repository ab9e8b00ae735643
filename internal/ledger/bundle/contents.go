package bundle

import (
	"cmp"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// contents work out what a bundle must hold. The writer and the verifier share
// them, and they go by the leaves alone, so no table can leave anything out.
type contents struct {
	index  *ledger.Index
	period drift.Span
	// concerned holds the incidents of which any revision overlaps the period.
	concerned map[string]bool
	latest    map[string]*ledger.Claim

	present map[*ledger.Claim]bool
	// incidents are the last revisions of the concerned ones that still overlap it.
	incidents []drift.Incident
	reviews   map[string]drift.Review // the last under each ID
	withdrawn int
}

func newContents(index *ledger.Index, period drift.Span) *contents {
	c := &contents{
		index: index, period: period, latest: index.Latest(),
		concerned: map[string]bool{}, present: map[*ledger.Claim]bool{}, reviews: map[string]drift.Review{},
	}
	for claim := range index.Standing(ledger.Revision) {
		if claim.Overlaps(period) {
			c.concerned[claim.Subject()] = true
		}
	}
	return c
}

// wants reports whether a row belongs in the bundle. All evidence does: that a
// resource had no incident in the period follows only from its whole history.
func (c *contents) wants(claim *ledger.Claim) bool {
	if claim == nil || claim.Lapsed {
		return false
	}
	return claim.Kind != ledger.Revision && claim.Kind != ledger.Review || c.concerned[claim.Subject()]
}

// learn takes in a revision before any row is judged: an incident of the period
// brings in those that it superseded.
func (c *contents) learn(body string) error {
	claim := c.index.Of(ledger.Revision, body)
	if claim == nil || c.latest[claim.Subject()] != claim || !claim.Overlaps(c.period) {
		return nil
	}
	delete(c.latest, claim.Subject()) // a row that comes twice is one incident
	in, err := ledger.Decode[drift.Incident](body)
	if in.Withdrawn {
		c.withdrawn++
	}
	if err == nil && in.Stands() {
		c.incidents = append(c.incidents, in)
		for _, id := range in.FormerIDs {
			c.concerned[id] = true
		}
	}
	return err
}

// take notes that a wanted row is there.
func (c *contents) take(claim *ledger.Claim, body string) error {
	c.present[claim] = true
	if claim.Kind != ledger.Review {
		return nil
	}
	review, err := ledger.Decode[drift.Review](body)
	if review.Sequence > c.reviews[review.Incident].Sequence {
		c.reviews[review.Incident] = review
	}
	return err
}

// lacking returns the wanted rows of a kind that were not taken.
func (c *contents) lacking(kind ledger.Kind) (claims []*ledger.Claim) {
	for claim := range c.index.Standing(kind) {
		if c.wants(claim) && !c.present[claim] {
			claims = append(claims, claim)
		}
	}
	return claims
}

// list returns the period's incidents with their reviews, the newest first.
func (c *contents) list() []drift.Incident {
	for i, in := range c.incidents {
		var last *drift.Review
		for _, id := range append([]string{in.ID}, in.FormerIDs...) {
			if review, ok := c.reviews[id]; ok && (last == nil || review.Sequence > last.Sequence) {
				last = &review
			}
		}
		c.incidents[i].Review = in.StatusAfter(last)
	}
	slices.SortFunc(c.incidents, func(a, b drift.Incident) int {
		return cmp.Or(b.Window.Start.Earliest.Compare(a.Window.Start.Earliest), cmp.Compare(a.ID, b.ID))
	})
	return c.incidents
}

// A rowFile holds the rows of one kind, each on a line as it was hashed.
type rowFile struct {
	name string
	kind ledger.Kind
}

// rowFiles goes by the leaves, so that no manifest can hide a retraction. They come
// first, since they say which of the other rows count.
func (c *contents) rowFiles() (files []rowFile) {
	if c.retractions() > 0 {
		files = append(files, rowFile{retractionsFile, ledger.Retraction})
	}
	return append(files, []rowFile{
		{rulesFile, ledger.Rules}, {coverageFile, ledger.Coverage}, {evidenceFile, ledger.Evidence},
		{revisionsFile, ledger.Revision}, {reviewsFile, ledger.Review},
	}...)
}

func (c *contents) retractions() int { return len(slices.Collect(c.index.Standing(ledger.Retraction))) }
