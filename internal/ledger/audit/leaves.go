package audit

import (
	"context"
	"fmt"

	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/store"
)

// checkLeaves checks the stored leaves against their checkpoints, and indexes them for the other checks.
func (a *auditor) checkLeaves(ctx context.Context) error {
	c := leafChecker{auditor: a}
	size := a.Checkpoint.Size
	if err := a.Store.Leaves(ctx, 0, size, c.add); err != nil {
		return err
	}
	c.advanceTo(size)
	c.compareRoot(a.Checkpoint)
	if a.StoredLeaves > size {
		c.reportLeaves(a.StoredLeaves-1, a.StoredLeaves, "was slipped in: the ledger ends before it")
	}
	return nil
}

// A leafChecker rebuilds the tree from the stored leaves, in order.
type leafChecker struct {
	*auditor
	tree ledger.Tree
	// next is the position that should follow, and signed the size of the tree at the last checkpoint.
	next, signed int64
	// broken is set at the first fault, after which no root can match.
	broken bool
	// entry holds the leaves since the last checkpoint.
	entry []*ledger.IndexedLeaf
}

func (c *leafChecker) add(stored store.StoredLeaf) error {
	position := int64(stored.Position)
	c.advanceTo(position)
	c.tree.Add(stored.Line)
	leaf, err := ledger.ParseLeaf(stored.Line)
	var indexed *ledger.IndexedLeaf
	if err == nil {
		indexed, err = c.index.Add(position, leaf)
	}
	if err != nil {
		c.reportLeaves(position, position+1, "is unsound: "+err.Error())
	} else if leaf.Kind != ledger.Expiry {
		c.entry = append(c.entry, indexed)
	}
	if stored.Checkpoint == "" {
		return nil
	}
	checkpoint, err := c.Key.Trusted.Checkpoint(stored.Checkpoint)
	if err != nil {
		c.reportLeaves(position, position+1, "has a bad checkpoint: "+err.Error())
	} else {
		c.compareRoot(checkpoint)
	}
	for _, indexed := range c.entry {
		indexed.Recorded = checkpoint.Time
	}
	c.entry = nil
	return nil
}

// advanceTo reports the leaves that are missing before a position.
func (c *leafChecker) advanceTo(position int64) {
	if position > c.next {
		c.reportLeaves(c.next, position, "was removed")
		c.broken = true
	}
	c.next = position + 1
}

func (c *leafChecker) compareRoot(checkpoint ledger.Checkpoint) {
	if !c.broken && !c.tree.Is(checkpoint) {
		c.reportLeaves(min(c.signed, c.tree.Size-1), c.tree.Size, "was edited: it is not what was signed")
		c.broken = true
	}
	c.signed = c.tree.Size
}

func (c *leafChecker) reportLeaves(from, until int64, problem string) {
	row := fmt.Sprintf("leaf %d", from)
	if until-from > 1 {
		row = fmt.Sprintf("the run of leaves %d to %d", from, until-1)
	}
	c.report("ledger_leaves", row, "", problem)
}
