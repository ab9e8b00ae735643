// Package text reads and cleans text: files as people have them (compressed or not, in
// UTF-8 or in the UTF-16 that PowerShell writes), typed times, and text for a terminal.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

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

	// Decompressing is many times quicker than whatever a caller does with the
	// text, so a file that may be too large is first measured by decompressing
	// it alone. That is done at FreeSize, which no file from AWS reaches, or from
	// suspectAt on if the file is heading for half a limit.
	suspectAt = 16 << 20
	// maxKept is how much of a pipe or a download is held in order to measure it.
	maxKept = 32 << 20
)

// ErrTooLarge is the error for compressed input that is past the limits.
var ErrTooLarge = errors.New("too large when decompressed")

// Open returns the content of r as UTF-8 without a byte order mark. Input that
// is not compressed has no limit, since it is only as large as it looks.
func Open(r io.Reader) (io.Reader, error) {
	if file, ok := r.(seekable); ok {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil { // A pipe cannot seek.
			return openFile(file, start)
		}
	}
	stream := bufio.NewReader(r)
	if compressed, err := isGzip(stream); err != nil {
		return nil, err
	} else if !compressed {
		return utf8Of(stream), nil
	}
	kept := &rewindable{source: stream}
	return open(kept, kept.rewound)
}

type seekable interface {
	io.ReadSeeker
	io.ReaderAt
}

func openFile(file seekable, start int64) (io.Reader, error) {
	end, err := file.Seek(0, io.SeekEnd)
	if _, back := file.Seek(start, io.SeekStart); back != nil {
		return nil, back
	}
	if err != nil { // A file of /proc has no known end.
		end = math.MaxInt64
	}
	return open(file, func() *io.SectionReader { return io.NewSectionReader(file, start, end-start) })
}

func isGzip(r *bufio.Reader) (bool, error) {
	magic, err := r.Peek(2)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return string(magic) == "\x1f\x8b", err
}

func utf8Of(r io.Reader) io.Reader { return &decoded{source: r} }

// A decoded reader converts what follows a byte order mark. It steps aside for
// a text that starts with ASCII, which saves copying that twice.
type decoded struct {
	source io.Reader
	begun  bool
}

func (d *decoded) Read(p []byte) (int, error) {
	n, err := d.source.Read(p)
	if d.begun || n == 0 {
		return n, err
	}
	d.begun = true
	if p[0] < utf8.RuneSelf {
		return n, err
	}
	rest := d.source
	if err != nil {
		rest = &rewindable{err: err}
	}
	d.source = transform.NewReader(io.MultiReader(bytes.NewReader(slices.Clone(p[:n])), rest),
		unicode.BOMOverride(transform.Nop))
	return d.source.Read(p)
}

func open(r io.Reader, again func() *io.SectionReader) (io.Reader, error) {
	source := &counter{Reader: r}
	buffered := bufio.NewReaderSize(source, 16<<10)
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

// A rewindable reader keeps the start of a stream, so that it can be read a second time.
type rewindable struct {
	source   io.Reader
	kept     []byte
	position int
	err      error
}

func (r *rewindable) Read(p []byte) (int, error) {
	available := r.position < len(r.kept) || r.readAhead()
	switch {
	case available:
		n := copy(p, r.kept[r.position:])
		r.position += n
		return n, nil
	case r.err != nil:
		return 0, r.err
	}
	return r.source.Read(p)
}

// readAhead keeps some more, and reports whether there was room and reason to try.
func (r *rewindable) readAhead() bool {
	if r.err != nil || len(r.kept) >= maxKept {
		return false
	}
	r.kept = slices.Grow(r.kept, 4<<10)
	var n int
	n, r.err = r.source.Read(r.kept[len(r.kept):cap(r.kept)])
	r.kept = r.kept[:len(r.kept)+n]
	return true
}

// rewound reads ahead as far as may be kept, and returns all that is kept.
func (r *rewindable) rewound() *io.SectionReader {
	for more := true; more; {
		more = r.readAhead()
	}
	return io.NewSectionReader(bytes.NewReader(r.kept), 0, int64(len(r.kept)))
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
	again func() *io.SectionReader
}

// suspect reports whether it is time to measure the stream.
func (f *inflater) suspect() bool {
	if f.again == nil || f.content.bytes <= suspectAt {
		return false
	}
	ratio := max(1, f.content.bytes/f.source.bytes)
	return f.content.bytes > FreeSize || ratio > MaxRatio/2 || f.again().Size() > MaxSize/2/ratio
}

// measure reports only whether the whole stream is too large. Damage is left
// for the reading to meet, so that what precedes it is not lost.
func (f *inflater) measure() error {
	content, err := open(f.again(), nil)
	f.again = nil
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	if errors.Is(err, ErrTooLarge) {
		return err
	}
	return nil
}

func (f *inflater) Read(p []byte) (int, error) {
	if f.suspect() {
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
		return fmt.Errorf("%w: more than %d times its size; if it is genuine, decompress it first",
			ErrTooLarge, MaxRatio)
	}
	return nil
}

func damaged(err error) error {
	return fmt.Errorf("the gzip stream is truncated or damaged; fetch it again: %w", err)
}
