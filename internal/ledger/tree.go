package ledger

import (
	"crypto/sha256"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// A Tree is the right edge of an RFC 6962 Merkle tree, which is all that it
// takes to append to it. The zero Tree is empty.
type Tree struct {
	Size int64 `json:"size"`
	// Peaks are the roots of its complete subtrees, the largest first.
	Peaks []tlog.Hash `json:"peaks"`
}

// Add appends a leaf, given as its line.
func (t *Tree) Add(line string) {
	hash, kept := tlog.RecordHash([]byte(line)), len(t.Peaks)-bits.TrailingZeros64(^uint64(t.Size))
	for _, peak := range slices.Backward(t.Peaks[kept:]) {
		hash = tlog.NodeHash(peak, hash)
	}
	t.Size, t.Peaks = t.Size+1, append(t.Peaks[:kept], hash)
}

// Clone returns a tree that grows apart from this one.
func (t Tree) Clone() Tree { return Tree{t.Size, slices.Clone(t.Peaks)} }

// Root returns the hash that commits to every leaf and to their order.
func (t Tree) Root() tlog.Hash {
	if len(t.Peaks) == 0 {
		return sha256.Sum256(nil)
	}
	root := t.Peaks[len(t.Peaks)-1]
	for _, peak := range slices.Backward(t.Peaks[:len(t.Peaks)-1]) {
		root = tlog.NodeHash(peak, root)
	}
	return root
}

// Is reports whether this is the tree that a checkpoint describes.
func (t Tree) Is(c Checkpoint) bool {
	return t.Size == c.Size && len(t.Peaks) == bits.OnesCount64(uint64(t.Size)) && t.Root() == c.Root
}
