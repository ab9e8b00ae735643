package cloudtrail

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/text/cache"
)

// A prover shows that records are well-formed. It cuts each at members that all
// have. If each part is a list of members then so is the whole, and the cuts were
// not inside a value. Most parts repeat all through a file, and are checked once.
type prover struct {
	members, endings *cache.Map[string, bool]
	// The latest good part of each place, with its comma, is the likeliest to come next.
	caller, origin, request []byte
	rest, object            []byte
}

func newProver() *prover {
	return &prover{members: cache.Limited[bool](cacheBytes), endings: cache.Limited[bool](cacheBytes)}
}

// prove reports false for a record that it cannot cut, which may still be valid.
func (p *prover) prove(record []byte) (valid, read bool) {
	if record == nil {
		return false, false
	}
	p.rest = record[len("{") : len(record)-len("}")]
	valid = p.part(&p.caller, `,"eventTime":`, 'T') &&
		p.word(`"eventTime":"`) && p.word(`"eventSource":"`) && p.word(`"eventName":"`) &&
		p.part(&p.origin, `,"requestParameters":`, 'q') &&
		p.part(&p.request, `,"requestID":`, 'I') &&
		p.word(`"requestID":"`) && p.word(`"eventID":"`) &&
		cache.GetText(p.endings, p.rest, p.endsPlainly)
	return valid, valid && bytes.HasPrefix(p.rest, []byte(`"readOnly":true`))
}

// part takes the members before a seam off the record. There may be none.
func (p *prover) part(last *[]byte, seam string, rare byte) bool {
	if rest, ok := bytes.CutPrefix(p.rest, *last); ok && bytes.HasPrefix(rest, []byte(seam[len(","):])) {
		p.rest = rest
		return true
	}
	i := index(p.rest, seam, rare)
	if i < 0 || !cache.GetText(p.members, p.rest[:i], p.areMembers) {
		return false
	}
	i += len(",")
	*last, p.rest = append((*last)[:0], p.rest[:i]...), p.rest[i:]
	return true
}

// word takes off a member that differs in every record, if its value is a string
// with nothing in it that JSON escapes.
func (p *prover) word(opening string) bool {
	value, ok := bytes.CutPrefix(p.rest, []byte(opening))
	if !ok {
		return false
	}
	end := 0
	for end < len(value) && value[end] >= ' ' && value[end] != '"' && value[end] != '\\' {
		end++
	}
	p.rest, ok = bytes.CutPrefix(value[end:], []byte(`",`))
	return ok
}

func (p *prover) areMembers(text []byte) bool {
	p.object = append(append(append(p.object[:0], '{'), text...), '}')
	return bytes.HasPrefix(text, []byte(`"`)) && isValid(p.object)
}

// endsPlainly reports whether no later member can be a second readOnly, however spelled.
func (p *prover) endsPlainly(ending []byte) bool {
	return bytes.Count(ending, []byte("readOnly")) == 1 && !bytes.Contains(ending, []byte(`\`)) && p.areMembers(ending)
}

func isValid(value jsontext.Value) bool { return !tooDeep(value) && value.IsValid(lenient()) }
