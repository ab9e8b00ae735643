package web

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// existence is the path of the resource itself.
const existence = "(exists)"

func isMember(f drift.Field) bool { return strings.HasSuffix(f.Path, "]") }

// A difference is a field's values side by side or, for documents, as Lines.
type difference struct {
	drift.Field
	Before, After value
	Between       []value
	Lines         []line
	// Changes set it, and are given where an incident has several actors.
	Changes []drift.Change
}

// A value is lines of JSON, or else Words for what has none.
type value struct {
	Lines []string
	Words string
}

type line struct {
	Text           string
	Removed, Added bool
}

// Brief reports whether the field is short enough for one row.
func (d difference) Brief() bool {
	return len(d.Before.Lines) < 2 && len(d.After.Lines) < 2 && d.Between == nil &&
		max(len(d.Path), len(d.Desired), len(d.Observed)) <= 28
}

func differenceOf(f drift.Field) difference {
	d := difference{
		Field: f, Before: valueOf(f, f.Desired, f.DesiredUnknown), After: valueOf(f, f.Observed, f.ObservedUnknown),
	}
	for _, interim := range f.Interim {
		d.Between = append(d.Between, valueOf(f, interim, false))
	}
	before, after := d.Before.Lines, d.After.Lines
	if len(before) < 2 || len(after) < 2 {
		return d
	}
	add := func(texts []string, as line) {
		for _, as.Text = range texts {
			d.Lines = append(d.Lines, as)
		}
	}
	next := 0
	for _, change := range lcs.DiffLines(before, after) {
		add(before[next:change.Start], line{})
		add(before[change.Start:change.End], line{Removed: true})
		add(after[change.ReplStart:change.ReplEnd], line{Added: true})
		next = change.End
	}
	add(before[next:], line{})
	return d
}

func valueOf(f drift.Field, v drift.JSON, unknown bool) value {
	switch presence := f.Path == existence || isMember(f); {
	case unknown:
		return value{Words: "Unknown: no evidence gives this value"}
	case v == "" && presence:
		return value{Words: "Absent"}
	case v == "":
		return value{Words: "Not set"}
	case v == "true" && presence:
		return value{Words: "Present"}
	}
	text := jsontext.Value(v)
	_ = text.Indent(jsontext.WithIndent("  ")) // what is not JSON is shown as it is
	return value{Lines: strings.Split(string(text), "\n")}
}
