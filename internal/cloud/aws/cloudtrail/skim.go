package cloudtrail

import (
	"bufio"
	"bytes"
	"io"
	"strings"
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
	p := newProver()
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
		i += n
		if bytes.HasPrefix(text[i:], []byte(seam)) {
			return i
		}
	}
	return -1
}
