package drift

import "strings"

// A Digest follows Redacted where a key was taken out of a URL, so that two
// endpoints can be compared. It is 8 hex digits that name the hash key, and 16
// of the hash.
//
// A collector has no hash key, and its digest would give a guessable secret
// away. So that digest is never stored, shown or made part of an ID: the
// reporter replaces it with one under its own key.
type Digest string

const (
	// Unkeyed is the HashKey of a collector's digests.
	Unkeyed = "00000000"

	digestMark   = Redacted + "~"
	digestLength = 24
)

// HashKey names the key of the hash. Digests compare only under the same one.
func (d Digest) HashKey() string { return string(d[:len(Unkeyed)]) }

// Marker returns the text that stands in for the secret.
func (d Digest) Marker() string { return digestMark + string(d) }

// CutDigest returns the text before and after the first marker that has a digest.
func CutDigest(text string) (before string, d Digest, after string, found bool) {
	for searched := 0; ; {
		i := strings.Index(text[searched:], digestMark)
		if i < 0 {
			return text, "", "", false
		}
		start := searched + i + len(digestMark)
		digits := text[start:min(start+digestLength, len(text))]
		if len(digits) == digestLength && strings.Trim(digits, "0123456789abcdef") == "" {
			return text[:searched+i], Digest(digits), text[start+digestLength:], true
		}
		searched = start
	}
}

// ReplaceDigests replaces each marker that has a digest.
func ReplaceDigests(text string, with func(Digest) string) string {
	before, d, after, found := CutDigest(text)
	if !found {
		return text
	}
	var out strings.Builder
	for found {
		out.WriteString(before)
		out.WriteString(with(d))
		before, d, after, found = CutDigest(after)
	}
	return out.String() + before
}

// WithoutDigests leaves only the constant marker of each secret.
func WithoutDigests(text string) string {
	return ReplaceDigests(text, func(Digest) string { return Redacted })
}

// Rewritten returns the evidence with each text rewritten that can hold a
// digest. The original is not changed, and the ID is kept.
func (e Evidence) Rewritten(rewrite func(string) string) Evidence {
	document := func(j JSON) JSON { return JSON(rewrite(string(j))) }
	if o := e.Observation; o != nil {
		name := rewrite(o.ExternalName)
		spec, initial, status := document(o.ForProvider), document(o.InitProvider), document(o.AtProvider)
		if name != o.ExternalName || spec != o.ForProvider || initial != o.InitProvider || status != o.AtProvider {
			o = new(*o)
			o.ExternalName, o.ForProvider, o.InitProvider, o.AtProvider = name, spec, initial, status
			e.Observation = o
		}
	}
	if c := e.Call; c != nil {
		request, response := document(c.Request), document(c.Response)
		if request != c.Request || response != c.Response {
			c = new(*c)
			c.Request, c.Response = request, response
			e.Call = c
		}
	}
	return e
}
