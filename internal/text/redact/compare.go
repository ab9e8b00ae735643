package redact

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Comparable returns the evidence that a resource reads, which must be in the
// order of time, with its digests under one hash key as far as that can be told.
// The hash key changes with an upgrade and with the ledger's key, and that must
// not look like a change of the endpoint.
//
// state is what has been kept of the evidence before this. Comparable reports
// false if that has digests under another key: it then needs all the evidence.
func Comparable(id drift.ResourceID, evidence []drift.Evidence, state drift.JSON) ([]drift.Evidence, bool) {
	hashKeys := map[string]bool{}
	note := func(text string) string {
		for _, found := range digestsIn(text) {
			hashKeys[found.HashKey()] = true
		}
		return text
	}
	note(string(state))
	evidence = slices.Clone(evidence)
	for i, e := range evidence {
		evidence[i] = Evidence(e).Rewritten(note)
	}
	if len(hashKeys) < 2 {
		return evidence, true
	}
	if state != "" {
		return nil, false
	}

	t := translation{}
	var later *drift.Observation
	for _, e := range slices.Backward(evidence) {
		if o := e.Observation; o != nil && o.Resource.ID() == id && o.ForProvider != "" {
			if later != nil {
				t.learn(o, later)
			}
			later = e.Rewritten(t.apply).Observation
		}
	}
	for i, e := range evidence {
		evidence[i] = e.Rewritten(t.applyToAll)
	}
	return evidence, true
}

// A translation gives, for a digest, that of the same secret under a later key.
type translation map[drift.Digest]drift.Digest

func (t translation) apply(text string) string {
	return drift.ReplaceDigests(text, func(d drift.Digest) string {
		if later, ok := t[d]; ok {
			return later.Marker()
		}
		return d.Marker()
	})
}

// applyToAll also moves the secrets that no later observation shows to the later
// hash key. They are other secrets, and must compare as such.
func (t translation) applyToAll(text string) string {
	return drift.ReplaceDigests(t.apply(text), func(d drift.Digest) string {
		for _, from := range slices.Sorted(maps.Keys(t)) {
			if from.HashKey() == d.HashKey() {
				return (drift.Digest(t[from].HashKey()) + d[len(d.HashKey()):]).Marker()
			}
		}
		return d.Marker()
	})
}

// learn compares two successive observations. The spec comes first, since an
// unchanged generation proves that its secrets are the same. Those of the status
// are then taken to be, unless the spec's show that one has changed.
func (t translation) learn(o, later *drift.Observation) {
	if o.Generation == later.Generation {
		t.pair(string(o.ForProvider), string(later.ForProvider))
		t.pair(string(o.InitProvider), string(later.InitProvider))
	}
	t.pair(o.ExternalName, later.ExternalName)
	t.pair(string(o.AtProvider), string(later.AtProvider))
}

// pair takes digests at the same place of a URL for the same secret.
func (t translation) pair(text, later string) {
	candidates := digestsIn(later)
	for _, found := range digestsIn(text) {
		if _, known := t[found.Digest]; known {
			continue
		}
		i := slices.IndexFunc(candidates, func(c placed) bool {
			return c.after == found.after && c.HashKey() != found.HashKey() && !t.gives(c.Digest, found.HashKey())
		})
		if i >= 0 {
			t[found.Digest] = candidates[i].Digest
		}
	}
}

// gives reports whether a digest under some hash key is translated to the given one.
func (t translation) gives(later drift.Digest, hashKey string) bool {
	for from, to := range t {
		if to == later && from.HashKey() == hashKey {
			return true
		}
	}
	return false
}

// A placed digest comes after a member's name and the beginning of its URL.
type placed struct {
	drift.Digest
	after string
}

func digestsIn(text string) (all []placed) {
	url := ""
	for {
		before, d, rest, found := drift.CutDigest(text)
		if !found {
			return all
		}
		if i := strings.LastIndex(before, "://"); i >= 0 {
			url, before = "", before[strings.LastIndexAny(before[:i], "{[,")+1:]
		}
		url, text = url+before, rest
		all = append(all, placed{d, url})
	}
}
