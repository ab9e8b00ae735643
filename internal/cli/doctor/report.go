package doctor

import (
	"fmt"
	"io"
	"strings"

	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/text"
)

// A Verdict is how a check came out.
type Verdict string

// The verdicts. A note is worth reading, and fails nothing.
const (
	OK      Verdict = "ok"
	Note    Verdict = "note"
	Problem Verdict = "PROBLEM"
)

// A Finding is the result of one check. Its text ends with the fix, if it needs one.
type Finding struct {
	Verdict Verdict
	Subject string
	Text    string
}

// A Report holds the findings in the order in which to fix them.
type Report []Finding

func (r *Report) add(v Verdict, subject, text string) { *r = append(*r, Finding{v, subject, text}) }

// Print writes a line for each finding.
func (r Report) Print(w io.Writer) error {
	for _, f := range r {
		if _, err := fmt.Fprintf(w, "%-7s  %-10s  %s\n", f.Verdict, f.Subject, text.Plain(f.Text)); err != nil {
			return err
		}
	}
	return nil
}

// Err counts the problems, and is nil if there are none.
func (r Report) Err() error {
	problems := 0
	for _, f := range r {
		if f.Verdict == Problem {
			problems++
		}
	}
	if problems > 0 {
		return fmt.Errorf("found %s", render.Count(problems, "problem"))
	}
	return nil
}

// some lists the first few of what may be a thousand names.
func some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
