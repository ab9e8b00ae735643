// Package fastpath passes over the reads in a CloudTrail log file without decoding them. Nine
// records in ten are reads, and for those it is enough to check that they are JSON and say so.
//
// It must never change a result: fastpath_test.go in the package above decodes
// damaged and misleading files with and without it, and compares.
package fastpath

import (
	"bufio"
	"bytes"
	"io"
	"strings"
)

// How AWS spells the log files that it delivers.
const (
	LogStart        = `{"Records":[`
	recordStart     = `{"eventVersion":`
	recordSeparator = `},` + recordStart
)

// SkipReads takes records off a log file, calling read for each that says it is a read and
// other for the rest. isValid is the caller's rule for one well-formed JSON value.
//
// A separator only suggests where a record ends; that the text up to it is one valid value
// confirms it. SkipReads stops at the first record that is not confirmed, and always before
// the last. It returns what is left as a log file, and how many bytes are missing from that.
func SkipReads(
	r *bufio.Reader, isValid func([]byte) bool, read func(), other func(record []byte) error,
) (rest io.Reader, skipped int64, err error) {
	if head, _ := r.Peek(len(LogStart + recordStart)); string(head) != LogStart+recordStart {
		return r, 0, nil
	}
	_, _ = r.Discard(len(LogStart))
	v := newValidator(isValid)
	for {
		record := nextRecord(r)
		valid, isRead := v.check(record)
		switch {
		case isRead:
			read()
		case !valid && !isValid(record):
			return io.MultiReader(strings.NewReader(LogStart), r), skipped, nil
		default:
			if err := other(record); err != nil {
				return nil, skipped, err
			}
		}
		n, _ := r.Discard(len(record) + len(","))
		skipped += int64(n)
	}
}

// nextRecord returns the text up to the next separator, if the buffer can hold it.
// It asks for little at a time, so that the text is still in the processor's cache.
func nextRecord(r *bufio.Reader) []byte {
	for size := r.Buffered(); ; size = max(r.Buffered(), 2*size+1) {
		text, err := r.Peek(size)
		if i := index(text, recordSeparator, 'V'); i >= 0 {
			return text[:i+len("}")]
		}
		if err != nil {
			return nil
		}
	}
}

// index finds a separator by its one rare letter, since its first is everywhere.
func index(text []byte, separator string, rare byte) int {
	before := strings.IndexByte(separator, rare)
	for i := 0; i+len(separator) <= len(text); i++ {
		n := bytes.IndexByte(text[i+before:], rare)
		if n < 0 {
			break
		}
		i += n
		if bytes.HasPrefix(text[i:], []byte(separator)) {
			return i
		}
	}
	return -1
}
