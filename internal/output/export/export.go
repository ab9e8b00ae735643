// Package export writes lists of incidents for spreadsheets, security tools and
// auditors. Every format streams, and says so in the file if it breaks off.
package export

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
)

// A Format is a way to write one incident a line.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "json"
	OCSF      Format = "ocsf"
)

// A Receipt says what an export held.
type Receipt struct {
	Rows int
	// Digest is the SHA-256 of the file, in hexadecimal. That of a report is of
	// its incidents as JSON lines.
	Digest string
}

// brokeOff ends an export that failed. It is no JSON, and as CSV it has too few
// cells, so that a program stops at it too.
const brokeOff = "INCOMPLETE: this export broke off here. Discard it and export again."

// Write writes incidents as they come. Open windows last until now.
func Write(w io.Writer, format Format, incidents iter.Seq2[drift.Incident, error], now time.Time) (Receipt, error) {
	l := layout[drift.Incident]{noun: "incident", broken: brokeOff + "\n"}
	switch format {
	case CSV:
		l.head, l.row = csvRows(func(in drift.Incident) []cell { return cells(in, now) })
	case JSONLines:
		l.row = func(w io.Writer, in drift.Incident) error { return render.Line(w, in) }
	case OCSF:
		l.row = func(w io.Writer, in drift.Incident) error { return render.Line(w, findingOf(in, now)) }
	default:
		return Receipt{}, fmt.Errorf("there is no export format %q", format)
	}
	return l.writeFile(w, incidents)
}

// writeFile is write, with the digest of what was written.
func (l layout[T]) writeFile(w io.Writer, values iter.Seq2[T, error]) (Receipt, error) {
	digest := sha256.New()
	rows, err := l.write(io.MultiWriter(w, digest), values)
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{Rows: rows, Digest: hex.EncodeToString(digest.Sum(nil))}, nil
}

// Listed returns incidents that are at hand as a list to write.
func Listed(incidents []drift.Incident) iter.Seq2[drift.Incident, error] {
	return func(yield func(drift.Incident, error) bool) {
		for _, in := range incidents {
			if !yield(in, nil) {
				return
			}
		}
	}
}

type layout[T any] struct {
	// noun names what a row is.
	noun   string
	head   func(io.Writer) error
	row    func(io.Writer, T) error
	broken string
}

// write writes nothing at all if the list fails before its first row, so
// that a server can still answer with an error.
func (l layout[T]) write(to io.Writer, values iter.Seq2[T, error]) (rows int, err error) {
	w := bufio.NewWriterSize(to, 64<<10)
	begin := func() error {
		if rows > 0 || l.head == nil {
			return nil
		}
		return l.head(w)
	}
	for value, err := range values {
		if err != nil && rows == 0 {
			return 0, err
		}
		if err == nil {
			err = begin()
		}
		if err == nil {
			err = l.row(w, value)
		}
		if err != nil {
			_, _ = w.WriteString(l.broken) // fails only if the reader has gone
			_ = w.Flush()
			return rows, fmt.Errorf("the export is incomplete, after %s: %w", render.Count(rows, l.noun), err)
		}
		rows++
	}
	return rows, errors.Join(begin(), w.Flush())
}
