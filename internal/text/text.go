// Package text reads files as people have them: compressed or not, in UTF-8 or
// in the UTF-16 that PowerShell writes.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on compressed input. CloudTrail delivers files of at most 50 MB,
// which shrink some ten to fifty times.
const (
	// MaxSize is the most bytes that a gzip stream may hold.
	MaxSize = 1 << 30
	// MaxRatio is how many times a stream may expand once it is past FreeSize.
	// It stops a small bomb long before MaxSize would.
	MaxRatio = 250
	FreeSize = 64 << 20

	// measureAt is the size at which a file is measured before it is read on.
	// Decompressing is many times quicker than whatever a caller does with the
	// text, so a file that is too large is then refused in a second or two.
	measureAt = 16 << 20
	// maxKept is how much of a pipe or a download is held in order to measure it.
	maxKept = 32 << 20
)

// ErrTooLarge is the error for compressed input that is past the limits.
var ErrTooLarge = errors.New("too large when decompressed")

// Open returns the content of r as UTF-8 without a byte order mark. Input that
// is not compressed has no limit, since it is only as large as it looks.
func Open(r io.Reader) (io.Reader, error) {
	if file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil { // A pipe cannot seek.
			return open(r, func() io.Reader { return io.NewSectionReader(file, start, math.MaxInt64-start) })
		}
	}
	stream := bufio.NewReader(r)
	if compressed, err := isGzip(stream); err != nil {
		return nil, err
	} else if !compressed {
		return utf8Of(stream), nil
	}
	kept := &tape{source: stream}
	return open(kept, kept.rewound)
}

func isGzip(r *bufio.Reader) (bool, error) {
	magic, err := r.Peek(2)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return string(magic) == "\x1f\x8b", err
}

func utf8Of(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func open(r io.Reader, again func() io.Reader) (io.Reader, error) {
	source := &counter{Reader: r}
	buffered := bufio.NewReader(source)
	if compressed, err := isGzip(buffered); err != nil {
		return nil, err
	} else if !compressed {
		return utf8Of(buffered), nil
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, damaged(err)
	}
	return utf8Of(&inflater{source: source, content: counter{Reader: unzipped}, again: again}), nil
}

// A tape keeps the start of a stream, so that it can be read a second time.
type tape struct {
	source io.Reader
	kept   []byte
	played int
	err    error
}

func (t *tape) Read(p []byte) (int, error) {
	switch {
	case t.played < len(t.kept) || t.record():
		n := copy(p, t.kept[t.played:])
		t.played += n
		return n, nil
	case t.err != nil:
		return 0, t.err
	}
	return t.source.Read(p)
}

// record keeps some more, and reports whether there was room and reason to try.
func (t *tape) record() bool {
	if t.err != nil || len(t.kept) >= maxKept {
		return false
	}
	t.kept = slices.Grow(t.kept, 4<<10)
	var n int
	n, t.err = t.source.Read(t.kept[len(t.kept):cap(t.kept)])
	t.kept = t.kept[:len(t.kept)+n]
	return true
}

// rewound reads ahead as far as the tape goes, and returns all that is on it.
func (t *tape) rewound() io.Reader {
	for more := true; more; {
		more = t.record()
	}
	return bytes.NewReader(t.kept)
}

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// An inflater holds a gzip stream to the limits.
type inflater struct {
	source  *counter
	content counter
	// again reads the source from its start, until it has been measured.
	again func() io.Reader
}

// measure reports only whether the whole stream is too large. Damage is left
// for the reading to meet, so that what precedes it is not lost.
func (f *inflater) measure() error {
	content, err := open(f.again(), nil)
	if f.again = nil; err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	if errors.Is(err, ErrTooLarge) {
		return err
	}
	return nil
}

func (f *inflater) Read(p []byte) (int, error) {
	if f.again != nil && f.content.bytes > measureAt {
		if err := f.measure(); err != nil {
			return 0, err
		}
	}
	n, err := f.content.Read(p)
	if err := CheckSize(f.source.bytes, f.content.bytes); err != nil {
		return 0, err
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, damaged(err)
	}
	return n, err
}

// CheckSize returns ErrTooLarge if so many compressed bytes may not give so many.
func CheckSize(compressed, size int64) error {
	switch {
	case size > MaxSize:
		return fmt.Errorf("%w: more than %d GiB; split it, or decompress it first", ErrTooLarge, MaxSize>>30)
	case size > FreeSize && size > MaxRatio*compressed:
		return fmt.Errorf("%w: more than %d times its size; if it is genuine, decompress it first", ErrTooLarge, MaxRatio)
	}
	return nil
}

func damaged(err error) error {
	return fmt.Errorf("the gzip stream is truncated or damaged; fetch it again: %w", err)
}
