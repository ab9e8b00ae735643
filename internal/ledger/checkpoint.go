package ledger

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/tlog"
)

// origin is the first line of every checkpoint, and versions the leaves' format.
const origin = "driftwindow/ledger/v1"

// A Checkpoint is the state of the log at a moment. Signed, it is a checkpoint
// as c2sp.org/tlog-checkpoint has it, with the time as an extension line.
type Checkpoint struct {
	Size int64
	Root tlog.Hash
	Time time.Time
}

// Checkpoint signs a tree.
func (k *Key) Checkpoint(t Tree, at time.Time) (string, error) {
	return k.Sign(fmt.Sprintf("%s\n%d\n%s\n%s\n", origin, t.Size, t.Root(), at.UTC().Format(timeLayout)))
}

// Checkpoint checks a checkpoint's signature and returns what it says.
func (r PublicKeys) Checkpoint(signed string) (Checkpoint, error) {
	text, err := r.Open(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	lines := strings.Split(text, "\n")
	if len(lines) != 5 || lines[0] != origin {
		return Checkpoint{}, fmt.Errorf("it is no checkpoint of the format %s", origin)
	}
	size, errSize := strconv.ParseInt(lines[1], 10, 64)
	root, errRoot := tlog.ParseHash(lines[2])
	at, errTime := time.Parse(time.RFC3339, lines[3])
	return Checkpoint{size, root, at}, errors.Join(errSize, errRoot, errTime)
}
