package ledger

import (
	"fmt"
	"iter"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// An Index says which rows the leaves call for. The zero Index is empty.
type Index struct {
	// Horizon is the time before which retention has removed rows, if it has.
	Horizon time.Time

	leaves   []*IndexedLeaf
	byDigest map[Digest]*IndexedLeaf
	byName   map[rowName]*IndexedLeaf
}

type rowName struct {
	kind Kind
	name string
}

// A IndexedLeaf is a leaf that stands for a row.
type IndexedLeaf struct {
	Leaf
	// Position is the leaf's place in the log, from 0.
	Position int64
	// Recorded is the time of the first checkpoint that held the leaf, if known.
	Recorded time.Time
	// Obsolete means that the row has expired, or is coverage that has since grown.
	Obsolete bool
}

func (c *IndexedLeaf) String() string {
	return fmt.Sprintf("%s %s (leaf %d)", c.Kind, c.Name, c.Position)
}

// Add takes the next leaf. An expiry excuses only a row that was there to expire.
func (x *Index) Add(position int64, l Leaf) (*IndexedLeaf, error) {
	if x.byDigest == nil {
		x.byDigest, x.byName = map[Digest]*IndexedLeaf{}, map[rowName]*IndexedLeaf{}
	}
	if l.Kind == Expiry {
		x.Horizon = drift.Later(x.Horizon, l.Time.From)
		expired := x.byDigest[l.Digest]
		switch {
		case expired == nil:
			return nil, fmt.Errorf("leaf %d expires %s, which the ledger never held", position, l.Name)
		case expired.Kind == Coverage, expired.Kind == Rules, expired.Kind == Retraction,
			expired.Kind == Evidence && !expired.Time.Until.Before(l.Time.From):
			return nil, fmt.Errorf("leaf %d expires %s, which was not due", position, expired)
		}
		expired.Obsolete = true
		return expired, nil
	}
	claim := &IndexedLeaf{Leaf: l, Position: position}
	if shorter := x.byName[rowName{l.Kind, l.Name}]; shorter != nil && l.Kind == Coverage {
		shorter.Obsolete = true
	}
	// A row that was lost and came again is still one row.
	if same := x.byDigest[l.Digest]; same != nil {
		same.Obsolete = true
	}
	x.leaves, x.byDigest[l.Digest], x.byName[rowName{l.Kind, l.Name}] = append(x.leaves, claim), claim, claim
	return claim, nil
}

// Of returns the claim that vouches for a row of a kind, or nil. It may have lapsed.
func (x *Index) Of(kind Kind, body string) *IndexedLeaf {
	if claim := x.byDigest[Sum(body)]; claim != nil && claim.Kind == kind {
		return claim
	}
	return nil
}

// Named returns the last claim under a name, or nil. It may have lapsed.
func (x *Index) Named(kind Kind, name string) *IndexedLeaf { return x.byName[rowName{kind, name}] }

// Current yields the claims of a kind that have not lapsed, in the log's order.
func (x *Index) Current(kind Kind) iter.Seq[*IndexedLeaf] {
	return func(yield func(*IndexedLeaf) bool) {
		for _, claim := range x.leaves {
			if claim.Kind == kind && !claim.Obsolete && !yield(claim) {
				return
			}
		}
	}
}

// Latest returns the last revision of each incident that has not expired.
func (x *Index) Latest() map[string]*IndexedLeaf {
	latest := map[string]*IndexedLeaf{}
	for claim := range x.Current(Revision) {
		latest[claim.Subject()] = claim
	}
	return latest
}
