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
	timeSeam    = `,"eventTime":`
	readSeam    = `,"readOnly":true`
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
		switch {
		case p.provesRead(record):
			d.records++
		case !isValid(record):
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

// A prover shows that records are well-formed reads. It cuts each in three: the
// caller, the call, and the rest from readOnly on. If each part is a list of
// members then so is the whole, and the cuts were not inside a value. The first
// and the last part repeat all through a file, and are checked once.
type prover struct {
	callers, endings memo[bool]
	object           []byte
}

func (p *prover) provesRead(record []byte) bool {
	call := index(record, timeSeam, 'T')
	if call < 0 {
		return false
	}
	length := index(record[call:], readSeam, 'O')
	if length < 0 {
		return false
	}
	ending := call + length
	return p.callers.of(record[len("{"):call], p.areMembers) &&
		p.endings.of(record[ending+len(","):len(record)-len("}")], p.staysRead) &&
		p.areMembers(record[call+len(","):ending])
}

func (p *prover) areMembers(text []byte) bool {
	p.object = append(append(append(p.object[:0], '{'), text...), '}')
	return isValid(p.object)
}

// staysRead reports whether no later member can be a second readOnly, however spelled.
func (p *prover) staysRead(ending []byte) bool {
	return bytes.Count(ending, []byte("readOnly")) == 1 && !bytes.Contains(ending, []byte(`\`)) && p.areMembers(ending)
}
