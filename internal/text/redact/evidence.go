package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Evidence returns evidence without the keys in its URLs. A collector has taken
// them out already, unless it was of a release that did not.
func Evidence(e drift.Evidence) drift.Evidence {
	if a := e.Ancestor; a != nil {
		e.Ancestor = ancestor(*a)
	}
	return e.Rewritten(again)
}

// again redacts a text or a JSON document, if it has a URL.
func again(text string) string {
	switch {
	case !mayHoldKey(text):
		return text
	case startsWith(text, "{", "[", `"`):
		if clean, ok := rewrite(text, ordinary, 0); ok {
			return clean
		}
	}
	return Text(text)
}

// mayHoldKey avoids decoding the documents that plainly have no key in a URL.
func mayHoldKey(text string) bool {
	if strings.Contains(text, `\/`) || hasEncodedURL(text) {
		return true
	}
	return strings.Contains(text, "://") && (strings.Contains(text, `\u00`) || len(urlKeys(text, false)) > 0)
}

func plainAgain(text string) string { return drift.WithoutDigests(again(drift.WithoutDigests(text))) }

// Keyed returns a batch as it may be stored: each digest is replaced by its
// message authentication code, which nobody without the key can test a guess
// against. That goes for one that is keyed already too, or a value could be made
// to pass for the declared one by copying its marker from a page.
func Keyed(batch []drift.Evidence, mac func(parts ...string) string) []drift.Evidence {
	digits := func(n int, parts ...string) string {
		sum := sha256.Sum256([]byte(mac(parts...)))
		return hex.EncodeToString(sum[:])[:n]
	}
	hashKey := digits(len(drift.Unkeyed), "endpoint key")
	key := func(d drift.Digest) string {
		return drift.Digest(hashKey + digits(len(d)-len(hashKey), "endpoint", string(d))).Marker()
	}
	keyed := make([]drift.Evidence, len(batch))
	for i, e := range batch {
		keyed[i] = Evidence(e).Rewritten(func(text string) string { return drift.ReplaceDigests(text, key) })
	}
	return keyed
}

// Shown returns stored evidence as people may see it. Keyed digests stay, since
// they show which endpoints are the same.
func Shown(e drift.Evidence) drift.Evidence {
	return Evidence(e).Rewritten(func(text string) string {
		return drift.ReplaceDigests(text, func(d drift.Digest) string {
			if d.HashKey() == drift.Unkeyed {
				return drift.Redacted
			}
			return d.Marker()
		})
	})
}

// Incident returns an incident with no key of a URL and no digest, so that it
// is the same under any hash key. A key that is not the desired one is marked.
func Incident(in drift.Incident) drift.Incident {
	in.External.Name, in.Why = plainAgain(in.External.Name), plainAgain(in.Why)
	in.Window.Start.Why = plainAgain(in.Window.Start.Why)
	if end := in.Window.End; end != nil {
		in.Window.End = new(*end)
		in.Window.End.Why = plainAgain(end.Why)
	}
	in.Owner = owner(in.Owner)
	in.Fields, in.Evidence, in.Edits = slices.Clone(in.Fields), slices.Clone(in.Evidence), slices.Clone(in.Edits)
	for i, f := range in.Fields {
		in.Fields[i] = field(f)
	}
	for i, citation := range in.Evidence {
		in.Evidence[i].Says = plainAgain(citation.Says)
	}
	for i, edit := range in.Edits {
		in.Edits[i].Field = plainAgain(edit.Field)
	}
	return in
}

// field numbers the keys that differ from the desired ones, in the order in which they appear.
func field(f drift.Field) drift.Field {
	var desired, others []drift.Digest
	f.Path = plainAgain(f.Path)
	f.Desired = drift.JSON(drift.ReplaceDigests(again(string(f.Desired)), func(d drift.Digest) string {
		desired = append(desired, d)
		return drift.Redacted
	}))
	label := func(d drift.Digest) string {
		canCompare := len(desired) > 0 && desired[0].HashKey() == d.HashKey()
		if !canCompare || slices.Contains(desired, d) {
			return drift.Redacted
		}
		if !slices.Contains(others, d) {
			others = append(others, d)
		}
		if n := slices.Index(others, d); n > 0 {
			return changed + strconv.Itoa(n+1)
		}
		return changed
	}
	f.Observed = drift.JSON(drift.ReplaceDigests(again(string(f.Observed)), label))
	f.Interim = slices.Clone(f.Interim)
	for i, value := range f.Interim {
		f.Interim[i] = drift.JSON(drift.ReplaceDigests(again(string(value)), label))
	}
	return f
}
