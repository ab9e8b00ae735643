package catalog

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Value is a setting's value as JSON, in the one form that all its spellings
// share: "60" is 60, lists are sorted, and a list of one is its element.
type Value string

// The values that are special.
const (
	Absent  Value = ""
	Unknown Value = "?"
	// Present is the value of a set's member, and of a resource's existence.
	Present Value = "true"
)

// Same reports whether two values are known to mean the same. Providers leave
// out false and zero, so those are as good as absent. No two secrets are the same,
// unless their digests show it.
func (v Value) Same(other Value) bool {
	if v == Unknown || other == Unknown || v.Secret() || other.Secret() {
		return false
	}
	return v == other || v.Zero() && other.Zero()
}

// Zero reports whether the value is absent, false or zero.
func (v Value) Zero() bool { return v == Absent || v == "false" || v == "0" }

// Secret reports whether the value was masked, by the collector or by the cloud, with
// nothing left to compare.
func (v Value) Secret() bool {
	rest := drift.ReplaceDigests(string(v), func(drift.Digest) string { return "" })
	return strings.Contains(rest, drift.Redacted) || strings.Contains(rest, "HIDDEN_DUE_TO_SECURITY_REASONS")
}

// RedactedOtherwise reports whether two values may differ only in how a key was
// redacted: without a digest and with one, or under two hash keys.
func (v Value) RedactedOtherwise(later Value) bool {
	_, digest, _, digested := drift.CutDigest(string(later))
	if !digested {
		return false
	}
	_, earlier, _, bothDigested := drift.CutDigest(string(v))
	if bothDigested && earlier.HashKey() != digest.HashKey() {
		return drift.WithoutDigests(string(v)) == drift.WithoutDigests(string(later))
	}
	return v.Secret() && !later.Secret()
}

// Comparable reports whether a difference between two values would show. It does not
// between secrets, or where one was redacted in another way.
func (v Value) Comparable(later Value) bool {
	return v != Unknown && later != Unknown && !v.Secret() && !later.Secret() && !v.RedactedOtherwise(later)
}

// Overlaps reports whether two calls of unknown effect may have set the same
// thing. Their values are their parameters, where they have any.
func (v Value) Overlaps(other Value) bool {
	a, b := document.Parse(v.JSON()).Names, document.Parse(other.JSON()).Names
	inBoth := func(name string) bool { return slices.Contains(b, name) }
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, inBoth)
}

// JSON returns the value for display. Unknown, like Absent, is no value.
func (v Value) JSON() drift.JSON {
	if v == Unknown {
		return ""
	}
	return drift.JSON(v)
}

// Quoted returns a text as a string, even if it spells a number or a document.
func Quoted(text string) Value {
	// The only error is invalid UTF-8, which is replaced in the output.
	out, _ := jsontext.AppendQuote(make([]byte, 0, len(text)+2), text)
	return Value(out)
}

// ValueOf returns a node in the form that all its spellings share.
func ValueOf(n document.Node) Value {
	switch n.Kind {
	case '[':
		return SetOf(n.Items)
	case '{':
		if n.First("statements.effect") != "" {
			n = policyFromFields(n)
		}
		if n.Member("Statement").Exists() {
			n = policy(n)
		}
		return objectOf(n)
	case '0':
		if number, err := strconv.ParseFloat(n.Text, 64); err == nil && strings.ContainsAny(n.Text, ".eE") {
			return Value(strconv.FormatFloat(number, 'f', -1, 64))
		}
		return Value(n.Text)
	}
	return TextValue(n.Text)
}

// TextValue returns the boolean, number, document or string that a text spells.
func TextValue(text string) Value {
	if text == "" || strings.EqualFold(text, "true") || len(text) == len("false") && strings.EqualFold(text, "false") {
		return Value(strings.ToLower(text))
	}
	// Only a number that survives the trip is one: not 007, 1.10 or an account ID.
	if len(text) < 12 && strings.Trim(text, "-.0123456789") == "" {
		number, err := strconv.ParseFloat(text, 64)
		if err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text {
			return Value(text)
		}
	}
	if inner, ok := embedded(text); ok {
		return ValueOf(inner)
	}
	return Quoted(text)
}

// embedded returns the JSON object that a string holds, URL-encoded or not.
func embedded(text string) (document.Node, bool) {
	text = strings.TrimSpace(text)
	if len(text) > 3 && strings.EqualFold(text[:3], "%7B") {
		// A plus is a space only where the encoder had no other way to write one.
		if !strings.Contains(text, "%20") {
			text = strings.ReplaceAll(text, "+", " ")
		}
		text, _ = url.PathUnescape(text)
	}
	if !strings.HasPrefix(text, "{") {
		return document.Node{}, false
	}
	n := document.Parse(drift.JSON(text))
	return n, n.Exists()
}

// SetOf returns the value of a list whose order and repeats do not matter.
func SetOf(items []document.Node) Value {
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = ValueOf(item)
	}
	slices.Sort(values)
	return listOf(slices.Compact(values))
}

func listOf(values []Value) Value {
	var texts []string
	for _, value := range values {
		if value != Absent {
			texts = append(texts, string(value))
		}
	}
	if len(texts) < 2 {
		return Value(strings.Join(texts, ""))
	}
	return Value("[" + strings.Join(texts, ",") + "]")
}

func objectOf(n document.Node) Value {
	var members []string
	for i, name := range n.Names {
		if value := ValueOf(n.Items[i]); value != Absent {
			members = append(members, string(Quoted(name)+":"+value))
		}
	}
	if len(members) == 0 {
		return Absent
	}
	slices.Sort(members)
	return Value("{" + strings.Join(slices.Compact(members), ",") + "}")
}
