package drift

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
)

// An IndexKey is a key under which evidence is indexed. New evidence affects the
// resources that read one of its keys, and on no others.
type IndexKey string

// OwnKey is the key of a resource's observations and Events.
func OwnKey(id ResourceID) IndexKey { return IndexKey("own:" + id) }

// A Snapshot stands for a resource's evidence before a Time. It only saves
// work, and holds under the rules of one fingerprint.
type Snapshot struct {
	Time time.Time `json:"time"`
	// Horizon is the time before which incidents have ended for good.
	Horizon time.Time `json:"horizon"`
	State   JSON      `json:"state"`
	// Coverage sums up what State depends on besides the resource's evidence.
	Coverage string `json:"coverage"`
}

// A Wait is a period whose coverage, should it come, changes a resource's incidents.
// The scope of an audit log without an account stands for any.
type Wait struct {
	Scope Scope
	Span  Span
}

// ShortHash returns 16 hexadecimal digits that change with any of the parts.
func ShortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
