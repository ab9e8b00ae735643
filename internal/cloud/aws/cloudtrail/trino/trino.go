// Package trino reads the text in which Trino, the engine of Athena and CloudTrail Lake,
// prints a struct, a map or an array:
//
//	{type=IAMUser, username=null, attributes={mfa=true}, ports=[22, 443]}
//
// Nothing in it is quoted or escaped, so a text that holds ", name=" cannot be told from
// the start of another member.
package trino

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is well past the nesting of any column in AWS's tables.
const maxDepth = 16

// memberName matches how a member begins. Some parameters are named like HTTP headers.
var memberName = regexp.MustCompile(`^[\w$@:./-]{1,128}=`)

// Struct returns the value of a struct, or of an array of them: nested maps and slices,
// with strings and nil in them. It reports false if the text is not one, or is cut off.
func Struct(text string) (any, bool) {
	p := parser{rest: text}
	value, ok := p.value(0, "")
	_, isText := value.(string)
	return value, ok && !isText && p.rest == ""
}

type parser struct{ rest string }

// skip passes over a prefix, and reports whether it was there.
func (p *parser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// value reads one value. closers are the brackets that are open around it, innermost first.
func (p *parser) value(depth int, closers string) (any, bool) {
	switch {
	case depth > maxDepth:
		return nil, false
	case strings.HasPrefix(p.rest, "{"):
		return p.members(depth+1, "}"+closers)
	case strings.HasPrefix(p.rest, "["):
		return p.elements(depth+1, "]"+closers)
	}
	end := 0
	for end < len(p.rest) && !endsValue(p.rest[end:], closers) {
		end++
	}
	text := p.rest[:end]
	p.rest = p.rest[end:]
	if text == "null" {
		return nil, true
	}
	return text, true
}

// endsValue reports whether what follows a text can follow a value: some of the open
// brackets, and then the end or another value. Any other comma or bracket is part of the text.
func endsValue(rest, closers string) bool {
	for closers != "" && rest != "" && rest[0] == closers[0] {
		rest, closers = rest[1:], closers[1:]
	}
	if closers == "" {
		return rest == ""
	}
	next, separated := strings.CutPrefix(rest, ", ")
	return separated && (closers[0] == ']' || memberName.MatchString(next))
}

func (p *parser) members(depth int, closers string) (any, bool) {
	p.skip("{")
	members := map[string]any{}
	for !strings.HasPrefix(p.rest, "}") {
		p.skip(", ")
		name := memberName.FindString(p.rest)
		p.skip(name)
		value, ok := p.value(depth, closers)
		if name == "" || !ok {
			return nil, false
		}
		members[strings.TrimSuffix(name, "=")] = value
	}
	p.skip("}")
	return members, true
}

func (p *parser) elements(depth int, closers string) (any, bool) {
	p.skip("[")
	elements := []any{}
	for !strings.HasPrefix(p.rest, "]") {
		separated := p.skip(", ")
		value, ok := p.value(depth, closers)
		if !ok || p.rest == "" || len(elements) > 0 && !separated {
			return nil, false
		}
		elements = append(elements, value)
	}
	p.skip("]")
	return elements, true
}

// Map returns the entries of a map<string,string>, in which Lake keeps a call's parameters.
// What was nested in the call is JSON there, and is kept whole whatever its strings hold.
// It reports false if the text is no map.
func Map(text string) (map[string]string, bool) {
	rest, opened := strings.CutPrefix(text, "{")
	rest, closed := strings.CutSuffix(rest, "}")
	if !opened || !closed {
		return nil, false
	}
	entries := map[string]string{}
	for rest != "" {
		name := memberName.FindString(rest)
		if name == "" {
			return nil, false
		}
		key := strings.TrimSuffix(name, "=")
		entries[key], rest = "", rest[len(name):]
		end := entryEnd(rest, entries)
		entries[key], rest = rest[:end], strings.TrimPrefix(rest[end:], ", ")
	}
	return entries, true
}

// entryEnd returns the length of the value with which a text begins. A map has no key
// twice, so one that it has already is part of the value.
func entryEnd(text string, entries map[string]string) int {
	for end := jsonLength(text); ; end++ {
		separator := strings.Index(text[end:], ", ")
		if separator < 0 {
			return len(text)
		}
		end += separator
		name := memberName.FindString(text[end+len(", "):])
		if _, repeated := entries[strings.TrimSuffix(name, "=")]; name != "" && !repeated {
			return end
		}
	}
}

// jsonLength returns the length of the JSON object or array with which a text begins, if any.
func jsonLength(text string) int {
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return 0
	}
	tokens := jsontext.NewDecoder(strings.NewReader(text),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, err := tokens.ReadValue(); err != nil {
		return 0
	}
	return int(tokens.InputOffset())
}
