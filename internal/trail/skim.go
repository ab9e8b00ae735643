package trail

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/segmentio/encoding/json"
)

// How AWS spells the log files that it delivers.
const (
	logStart    = `{"Records":[`
	recordStart = `{"eventVersion":`
	recordSeam  = `},` + recordStart
)

// skim is the fast path for a log file of which only the writes are wanted.
// Nine records in ten are reads, and for those it is enough to prove that they
// are JSON and say so.
//
// A seam only suggests where a record ends; that the text up to it is one valid
// value proves it. From the first doubt on, and always for the last record, the
// plain decoder takes over. skim returns what is left for it, and how many
// bytes are missing from that.
func (d *decoder) skim(r *bufio.Reader) (rest io.Reader, skimmed int64, err error) {
	if head, _ := r.Peek(len(logStart + recordStart)); string(head) != logStart+recordStart {
		return r, 0, nil
	}
	_, _ = r.Discard(len(logStart))
	var p prover
	for {
		record := nextRecord(r)
		switch valid, read := p.prove(record); {
		case read:
			d.records++
		case !valid && !isValid(record):
			return io.MultiReader(strings.NewReader(logStart), r), skimmed, nil
		default:
			if _, err := d.stream(bytes.NewReader(record), wrapping{}); err != nil {
				return nil, skimmed, err
			}
		}
		n, _ := r.Discard(len(record) + len(","))
		skimmed += int64(n)
	}
}

func isValid(value []byte) bool { return !tooDeep(value) && json.Valid(value) }

// nextRecord returns the text up to the next seam, if the buffer can hold it.
// It asks for little at a time, so that the text is still in the processor's cache.
func nextRecord(r *bufio.Reader) []byte {
	for size := r.Buffered(); ; size = max(r.Buffered(), 2*size+1) {
		text, err := r.Peek(size)
		if i := index(text, recordSeam, 'V'); i >= 0 {
			return text[:i+len("}")]
		}
		if err != nil {
			return nil
		}
	}
}

// index finds a seam by its one rare letter, since its first is everywhere.
func index(text []byte, seam string, rare byte) int {
	before := strings.IndexByte(seam, rare)
	for i := 0; i+len(seam) <= len(text); i++ {
		n := bytes.IndexByte(text[i+before:], rare)
		if n < 0 {
			break
		}
		if i += n; bytes.HasPrefix(text[i:], []byte(seam)) {
			return i
		}
	}
	return -1
}

// A prover shows that records are well-formed. It cuts each at members that all
// have. If each part is a list of members then so is the whole, and the cuts were
// not inside a value. Most parts repeat all through a file, and are checked once.
type prover struct {
	callers, origins, requests, endings memo[bool]
	rest, object                        []byte
}

// prove reports false for a record that it cannot cut, which may still be valid.
func (p *prover) prove(record []byte) (valid, read bool) {
	if record == nil {
		return false, false
	}
	p.rest = record[len("{") : len(record)-len("}")]
	valid = p.callers.of(p.upTo(`,"eventTime":`, 'T'), p.areMembers) &&
		p.areMembers(p.upTo(`,"awsRegion":`, 'R')) &&
		p.origins.of(p.upTo(`,"requestParameters":`, 'q'), p.areMembers) &&
		p.requests.of(p.upTo(`,"requestID":`, 'I'), p.areMembers) &&
		p.areMembers(p.upTo(`,"readOnly":`, 'O')) &&
		p.endings.of(p.rest, p.endsPlainly)
	return valid, valid && bytes.HasPrefix(p.rest, []byte(`"readOnly":true`))
}

// upTo takes the next part off the record. A missing seam gives none, and so no proof.
func (p *prover) upTo(seam string, rare byte) (part []byte) {
	if i := index(p.rest, seam, rare); i >= 0 {
		part, p.rest = p.rest[:i], p.rest[i+len(","):]
	}
	return part
}

func (p *prover) areMembers(text []byte) bool {
	p.object = append(append(append(p.object[:0], '{'), text...), '}')
	return bytes.HasPrefix(text, []byte(`"`)) && isValid(p.object)
}

// endsPlainly reports whether no later member can be a second readOnly, however spelled.
func (p *prover) endsPlainly(ending []byte) bool {
	return bytes.Count(ending, []byte("readOnly")) == 1 && !bytes.Contains(ending, []byte(`\`)) && p.areMembers(ending)
}
