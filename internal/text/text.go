// Package text reads files as people have them: compressed or not, in UTF-8 or
// in the UTF-16 that PowerShell writes.
package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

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
)

// ErrTooLarge is the error for compressed input that is past the limits.
var ErrTooLarge = errors.New("too large when decompressed")

// Open returns the content of r as UTF-8 without a byte order mark. Input that
// is not compressed has no limit, since it is only as large as it looks.
func Open(r io.Reader) (io.Reader, error) {
	return open(r, reread(r))
}

// reread returns a second reader of what is left of r, if r allows one.
func reread(r io.Reader) io.Reader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil { // A pipe.
		return nil
	}
	return io.NewSectionReader(file, start, math.MaxInt64-start)
}

func open(r, again io.Reader) (io.Reader, error) {
	source := &counter{Reader: r}
	buffered := bufio.NewReader(source)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var content io.Reader = buffered
	if string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, damaged(err)
		}
		content = &inflater{source: source, content: counter{Reader: unzipped}, again: again}
	}
	return transform.NewReader(content, unicode.BOMOverride(transform.Nop)), nil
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
	again io.Reader
}

// measure reports only whether the whole stream is too large. Damage is left
// for the reading to meet, so that what precedes it is not lost.
func (f *inflater) measure() error {
	content, err := open(f.again, nil)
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
