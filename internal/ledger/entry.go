package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// An Entry is one append. It carries its rows whole, so that whoever finds it at
// the end of the log can store them, whatever became of its writer.
type Entry struct {
	Head
	// Rows end at the Tree's size.
	Rows []Row
}

// A Head is what a writer must know of the log in order to go on.
type Head struct {
	// Checkpoint is the signed form of the Tree at the Time.
	Checkpoint string    `json:"checkpoint"`
	Tree       Tree      `json:"tree"`
	Time       time.Time `json:"time"`
	// Applied counts the leaves from which all that follows was known to be stored.
	Applied int64 `json:"settled"`
	// Horizon is the time before which retention has removed rows, if it has.
	Horizon time.Time `json:"horizon,omitzero"`
	// RulesFingerprint is the fingerprint of the rules that were recorded last.
	RulesFingerprint string `json:"ruling,omitempty"`
	// RulesChanged is when they took the place of others, if they did.
	RulesChanged  time.Time     `json:"rulesChanged,omitzero"`
	Recorrelation Recorrelation `json:"recorrelation,omitzero"`
	// Drafts holds, by name, the bodies of the coverage that has grown since its
	// last leaf. The oldest has waited since Drafted.
	Drafts  map[string]string `json:"drafts,omitempty"`
	Drafted time.Time         `json:"drafted,omitzero"`
}

// First returns the position of the entry's first leaf.
func (e Entry) First() int64 { return e.Tree.Size - int64(len(e.Rows)) }

// Encode writes the head on one line, and each row's leaf and body on two.
func (e Entry) Encode() ([]byte, error) {
	head, err := json.Marshal(e.Head)
	size := len(head) + 1
	for _, row := range e.Rows {
		size += len(row.Body) + leafBytes
	}
	text := append(append(make([]byte, 0, size), head...), '\n')
	for _, row := range e.Rows {
		text = append(row.Leaf.appendTo(text), '\n')
		text = append(append(text, row.Body...), '\n')
	}
	return text, err
}

// DecodeEntry reads what Encode wrote.
func DecodeEntry(text []byte) (e Entry, err error) {
	head, rest, _ := bytes.Cut(text, []byte("\n"))
	if err := json.Unmarshal(head, &e.Head); err != nil {
		return Entry{}, err
	}
	lines := strings.Split(string(rest), "\n")
	if len(lines)%2 != 1 {
		return Entry{}, errors.New("its last row is cut off")
	}
	for ; len(lines) > 1; lines = lines[2:] {
		row := Row{Body: lines[1]}
		row.Leaf, err = ParseLeaf(lines[0])
		if err != nil {
			return Entry{}, err
		}
		if row.Leaf.Kind != Expiry && Sum(row.Body) != row.Leaf.Digest {
			return Entry{}, fmt.Errorf("its %s %s does not match its leaf", row.Leaf.Kind, row.Leaf.Name)
		}
		e.Rows = append(e.Rows, row)
	}
	return e, nil
}
