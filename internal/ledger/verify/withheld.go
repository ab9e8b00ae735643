package verify

import (
	"fmt"

	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/ledger/bundle"
)

// withheld takes in the digests of the rows that the bundle leaves out on purpose, and returns
// the IDs of their calls. Only a call may be among them, and none that an incident cites.
func (v *verifier) withheld() map[string]bool {
	calls := map[string]bool{}
	if v.Withheld == 0 {
		return calls
	}
	cited, rows := v.contents.Cited(), 0
	err := eachLine(v.dir, bundle.WithheldFile, func(number int, digest string) error {
		indexed := v.contents.Index.WithDigest(digest)
		switch {
		case !v.contents.Wants(indexed) || v.contents.Has(indexed):
			v.fail(bundle.WithheldFile, fmt.Errorf("line %d is no current leaf's digest, or repeats one", number))
		case !bundle.MayWithhold(indexed.Leaf):
			v.fail(bundle.WithheldFile, fmt.Errorf("line %d withholds %s, which is no call", number, indexed))
		case cited[indexed.Subject()]:
			v.fail(bundle.WithheldFile, fmt.Errorf("line %d withholds %s, which an incident cites", number, indexed))
		default:
			calls[indexed.Subject()], rows = true, rows+1
			return v.contents.Add(indexed, "")
		}
		return nil
	})
	if err == nil && rows != v.Withheld && v.counts[bundle.WithheldFile] == 0 {
		err = fmt.Errorf("it has %d digests, and the manifest counts %d", rows, v.Withheld)
	}
	if err != nil {
		v.fail(bundle.WithheldFile, err)
	}
	return calls
}

// isPartlyWithheld reports whether a row is one copy of a call of which another is withheld.
// That one could be the copy that counts.
func isPartlyWithheld(indexed *ledger.IndexedLeaf, withheld map[string]bool) bool {
	return indexed.Kind == ledger.Evidence && withheld[indexed.Subject()]
}
