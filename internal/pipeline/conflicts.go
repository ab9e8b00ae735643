package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A copyKey identifies a copy of a fact. Of two with one key, only the first is stored.
type copyKey struct {
	id         string
	channel    drift.Channel
	importName string
}

func keyOf(e *drift.Evidence) copyKey { return copyKey{e.ID, e.Origin.Channel, e.Origin.ImportName()} }

// separateConflicts gives a new ID to each fact whose ID another collector has used for
// other content, and returns the stored copies of all the facts.
//
// Collectors choose the IDs, and only one copy of an ID takes effect. So one that sent
// an event ID first could hide the true record. Nothing shows which of the two is true,
// so both take effect. The facts must be in the order in which they will be stored.
func (w *writer) separateConflicts(ctx context.Context, facts []drift.Evidence) ([]drift.Evidence, error) {
	ids := make([]string, len(facts))
	for i, e := range facts {
		ids[i] = e.ID
	}
	stored, err := w.Store.Copies(ctx, ids)
	if err != nil {
		return nil, err
	}
	known := make(map[string]copies, len(facts))
	for i := range stored {
		if !w.retracted(stored[i]) {
			known[stored[i].ID] = append(known[stored[i].ID], &stored[i])
		}
	}
	var variants []string
	for i := range facts {
		e := &facts[i]
		// An ID that comes with the mark could take the place of a variant.
		if strings.Contains(e.ID, drift.VariantMark) || known[e.ID].conflictWith(e) {
			e.ID = variantID(*e)
			variants = append(variants, e.ID)
		} else if known[e.ID].find(keyOf(e)) == nil {
			known[e.ID] = append(known[e.ID], e)
		}
	}
	if len(variants) > 0 {
		w.Log.Warn("collectors sent different records under one ID; each takes effect",
			"records", len(variants), "example", fmt.Sprintf("%.100s", variants[0]))
	}
	storedVariants, err := w.Store.Copies(ctx, variants)
	return append(stored, storedVariants...), err
}

// copies are those of one ID. Among equals in rank, the preferred one is first.
type copies []*drift.Evidence

func (c copies) find(key copyKey) *drift.Evidence {
	for _, e := range c {
		if keyOf(e) == key {
			return e
		}
	}
	return nil
}

// conflictWith reports whether adding a copy would lose its collector's record, or another's.
func (c copies) conflictWith(e *drift.Evidence) bool {
	if len(c) == 0 {
		return false
	}
	sameCollector := func(other *drift.Evidence) bool { return other.Origin.Collector == e.Origin.Collector }
	repeated := c.find(keyOf(e))
	if repeated != nil && sameCollector(repeated) {
		return false
	}
	preferred := slices.MinFunc(c, func(a, b *drift.Evidence) int { return drift.PreferredFirst(a.Origin, b.Origin) })
	outranks := drift.PreferredFirst(e.Origin, preferred.Origin) < 0
	if content(*preferred) == content(*e) {
		// Dropped as a repeat, a live record would stay a backfilled one, which alerts nobody.
		return repeated != nil && outranks && !e.Origin.Historical()
	}
	if !outranks {
		return !sameCollector(preferred)
	}
	// What a collector reads from AWS replaces its own files, and nothing else.
	return slices.ContainsFunc(c, func(other *drift.Evidence) bool {
		return !sameCollector(other) || other.Origin.Channel != drift.ChannelFile
	})
}

// content is a digest of what a fact says, however it arrived.
func content(e drift.Evidence) [sha256.Size]byte {
	e.Origin, e.Time = drift.Origin{}, drift.Instant(e.Time)
	// What cannot be encoded here cannot be recorded either, and fails there.
	text, _ := json.Marshal(&e, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	return sha256.Sum256(text)
}

// variantID follows from the content, so that further copies of a variant merge with it.
func variantID(e drift.Evidence) string {
	digest := sha256.Sum256(fmt.Append(nil, content(e), e.Origin.Historical()))
	return fmt.Sprintf("%s%s%x", e.ID, drift.VariantMark, digest[:16])
}
