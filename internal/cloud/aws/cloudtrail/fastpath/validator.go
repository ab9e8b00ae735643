package fastpath

import (
	"bytes"

	"github.com/driftwindow/driftwindow/internal/text/cache"
)

// cacheBytes holds the parts that some hundreds of sessions repeat.
const cacheBytes = 512 << 10

// A validator checks that records are well-formed. It cuts each at members that all
// have. If each part is a list of members then so is the whole, and the cuts were
// not inside a value. Most parts repeat all through a file, and are checked once.
type validator struct {
	isValid func([]byte) bool
	members *cache.Map[string, bool] // whether a part is a list of members
	// The latest good part of each place, with its comma, is the likeliest to come next.
	caller, origin, request []byte
	rest, object            []byte
}

func newValidator(isValid func([]byte) bool) *validator {
	return &validator{isValid: isValid, members: cache.Limited[bool](cacheBytes)}
}

// check reports false for a record that it cannot cut, which may still be valid.
func (v *validator) check(record []byte) (valid, read bool) {
	if record == nil {
		return false, false
	}
	v.rest = record[len("{") : len(record)-len("}")]
	valid = v.part(&v.caller, `,"eventTime":`, 'T') &&
		v.stringMember(`"eventTime":"`) && v.stringMember(`"eventSource":"`) && v.stringMember(`"eventName":"`) &&
		v.part(&v.origin, `,"requestParameters":`, 'q') &&
		v.part(&v.request, `,"requestID":`, 'I') &&
		v.stringMember(`"requestID":"`) && v.stringMember(`"eventID":"`) &&
		hasOneReadOnly(v.rest) && cache.GetText(v.members, v.rest, v.areMembers)
	return valid, valid && bytes.HasPrefix(v.rest, []byte(`"readOnly":true`))
}

// part takes the members before a separator off the record. There may be none.
func (v *validator) part(last *[]byte, separator string, rare byte) bool {
	if rest, ok := bytes.CutPrefix(v.rest, *last); ok && bytes.HasPrefix(rest, []byte(separator[len(","):])) {
		v.rest = rest
		return true
	}
	i := index(v.rest, separator, rare)
	if i < 0 || !cache.GetText(v.members, v.rest[:i], v.areMembers) {
		return false
	}
	i += len(",")
	*last, v.rest = append((*last)[:0], v.rest[:i]...), v.rest[i:]
	return true
}

// stringMember takes off a member that differs in every record, if its value is a string
// with nothing in it that JSON escapes.
func (v *validator) stringMember(opening string) bool {
	value, ok := bytes.CutPrefix(v.rest, []byte(opening))
	if !ok {
		return false
	}
	end := 0
	for end < len(value) && value[end] >= ' ' && value[end] != '"' && value[end] != '\\' {
		end++
	}
	v.rest, ok = bytes.CutPrefix(value[end:], []byte(`",`))
	return ok
}

func (v *validator) areMembers(text []byte) bool {
	v.object = append(append(append(v.object[:0], '{'), text...), '}')
	return bytes.HasPrefix(text, []byte(`"`)) && v.isValid(v.object)
}

// hasOneReadOnly reports whether no later member can be a second readOnly, however spelled.
func hasOneReadOnly(ending []byte) bool {
	return bytes.Count(ending, []byte("readOnly")) == 1 && !bytes.Contains(ending, []byte(`\`))
}
