package text_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/klauspost/compress/gzip"

	"github.com/driftwindow/driftwindow/internal/text"
)

func zipped(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := io.WriteString(w, content); err != nil || w.Close() != nil {
		t.Fatal("cannot compress", err)
	}
	return out.String()
}

func wide(order binary.AppendByteOrder, content string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + content)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func read(r io.Reader, to io.Writer) (int64, error) {
	content, err := text.Open(r)
	if err != nil {
		return 0, err
	}
	return io.Copy(to, content)
}

func TestOpenGivesUTF8(t *testing.T) {
	const content = "{\"team\":\"Zürich 🦊\"}\r\n"
	for name, c := range map[string]struct{ file, want string }{
		"plain":                 {content, content},
		"empty":                 {"", ""},
		"one byte":              {"1", "1"},
		"byte order mark":       {"\ufeff" + content, content},
		"UTF-16, little-endian": {wide(binary.LittleEndian, content), content},
		"UTF-16, big-endian":    {wide(binary.BigEndian, content), content},
		"gzip":                  {zipped(t, content), content},
		"UTF-16 in gzip":        {zipped(t, wide(binary.LittleEndian, content)), content},
		"gzip files joined":     {zipped(t, content) + zipped(t, content), content + content},
	} {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			if _, err := read(iotest.OneByteReader(strings.NewReader(c.file)), &got); err != nil ||
				got.String() != c.want {
				t.Errorf("got %q, %v; want %q", got.String(), err, c.want)
			}
		})
	}
}

func TestDamagedGzipIsAnError(t *testing.T) {
	whole := zipped(t, strings.Repeat("some text ", 100))
	files := []string{whole + "and more bytes", whole[:len(whole)-8] + "\x00\x00\x00\x00" + whole[len(whole)-4:]}
	for end := 2; end < len(whole); end++ {
		files = append(files, whole[:end])
	}
	for _, file := range files {
		if _, err := read(strings.NewReader(file), io.Discard); err == nil ||
			!strings.Contains(err.Error(), "truncated or damaged") {
			t.Errorf("%d of %d bytes: got %v", len(file), len(whole), err)
		}
	}
}

func TestBombIsStoppedEarly(t *testing.T) {
	bomb := strings.Repeat(zipped(t, strings.Repeat(" ", 1<<20)), 500)
	for name, source := range map[string]io.Reader{
		"a stream": io.MultiReader(strings.NewReader(bomb)), "a file": strings.NewReader(bomb),
	} {
		if n, err := read(source, io.Discard); !errors.Is(err, text.ErrTooLarge) || n > text.FreeSize/2 {
			t.Errorf("%s: read %d bytes, then got %v", name, n, err)
		}
	}
}

// logLike returns 1 MiB of text, gzipped to about a twelfth.
func logLike(t *testing.T) string {
	t.Helper()
	var lines strings.Builder
	for dice := rand.New(rand.NewPCG(1, 2)); lines.Len() < 1<<20; {
		fmt.Fprintf(&lines, "%0127x\n", dice.Uint64())
	}
	return zipped(t, lines.String())
}

// A watchedFile notes that it is being measured, and ends there.
type watchedFile struct {
	*strings.Reader
	measured bool
}

func (f *watchedFile) ReadAt([]byte, int64) (int, error) {
	f.measured = true
	f.Reset("")
	return 0, io.EOF
}

func TestOnlyASuspectFileIsDecompressedTwice(t *testing.T) {
	log, blank := logLike(t), zipped(t, strings.Repeat(" ", 1<<20))
	for name, c := range map[string]struct {
		file       string
		measuredBy int64
	}{
		"the largest that AWS delivers": {file: strings.Repeat(log, 3) + strings.Repeat(log+blank, 23)},
		"heading for the limit":         {strings.Repeat(log, 600), text.FreeSize / 2},
		"a bomb after a genuine start":  {strings.Repeat(log, 2) + strings.Repeat(blank, 200), text.FreeSize * 3 / 4},
		"larger than AWS delivers":      {strings.Repeat(log+blank+blank+blank, 25), text.FreeSize + 8<<20},
	} {
		t.Run(name, func(t *testing.T) {
			file := &watchedFile{Reader: strings.NewReader(c.file)}
			if n, err := read(file, io.Discard); file.measured != (c.measuredBy > 0) ||
				file.measured && n > c.measuredBy {
				t.Errorf("measured: %t; read %d bytes, then got %v", file.measured, n, err)
			}
		})
	}
}

func TestMeasuringLosesNothing(t *testing.T) {
	file, cut := strings.Repeat(zipped(t, strings.Repeat(" ", 1<<20)), 20), errors.New("connection reset")
	for want, source := range map[error]io.Reader{
		io.ErrUnexpectedEOF: strings.NewReader(file + "\x1f\x8b"),
		cut:                 io.MultiReader(strings.NewReader(file), iotest.ErrReader(cut)),
		nil:                 io.MultiReader(strings.NewReader(file)),
	} {
		if n, err := read(source, io.Discard); n != 20<<20 || !errors.Is(err, want) {
			t.Errorf("read %d bytes, then got %v; want %v", n, err, want)
		}
	}
}

// endless repeats its text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestEndlessStreamIsStoppedAtTheLimit(t *testing.T) {
	// Stored blocks keep the ratio low and are quick to read.
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.NoCompression)
	if _, err := w.Write(make([]byte, 1<<20)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress", err)
	}
	n, err := read(&endless{text: out.String()}, io.Discard)
	if !errors.Is(err, text.ErrTooLarge) || n > text.MaxSize || n < text.MaxSize-1<<20 {
		t.Errorf("read %d bytes, then got %v", n, err)
	}
}
