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
// are JSON and say so, which takes half the time of listing their members.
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
	for {
		record := nextRecord(r)
		if record == nil || tooDeep(record) || !json.Valid(record) {
			return io.MultiReader(strings.NewReader(logStart), r), skimmed, nil
		}
		if saysReadOnly(record) {
			d.records++
		} else if _, err := d.stream(bytes.NewReader(record), wrapping{}); err != nil {
			return nil, skimmed, err
		}
		n, _ := r.Discard(len(record) + len(","))
		skimmed += int64(n)
	}
}

// nextRecord returns the text up to the next seam, if the buffer can hold it.
func nextRecord(r *bufio.Reader) []byte {
	for _, size := range [...]int{r.Buffered(), r.Size()} {
		text, _ := r.Peek(size)
		// The seam's braces and quotes are everywhere, and its V is rare.
		const rare = len(`},{"event`)
		for i := rare; i < len(text); i++ {
			n := bytes.IndexByte(text[i:], recordSeam[rare])
			if n < 0 {
				break
			}
			if i += n; bytes.HasPrefix(text[i-rare:], []byte(recordSeam)) {
				return text[:i-rare+len("}")]
			}
		}
	}
	return nil
}

// saysReadOnly reports whether a valid record's own readOnly is true; a caller
// can put that name in a request too. It searches from the end, near which the
// member lies, and says no at the first escape.
func saysReadOnly(record []byte) bool {
	depth := 0
	for i := len(record) - 1; i > 0; i-- {
		switch record[i] {
		case '}', ']':
			depth++
		case '{', '[':
			depth--
		case '"':
			end := i + 1
			for i--; record[i] != '"'; i-- {
				if record[i] == '\\' {
					return false
				}
			}
			if record[i-1] == '\\' {
				return false
			}
			if depth == 1 && string(record[i:end]) == `"readOnly"` {
				return bytes.HasPrefix(record[end:], []byte(":true"))
			}
		}
	}
	return false
}
