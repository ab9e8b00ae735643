package render

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Format is a way to write results.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
)

// A Style writes a list of incidents: its Head before the first, if it has one,
// and then Each.
type Style struct {
	Head func(io.Writer) error
	Each func(io.Writer, drift.Incident) error
}

// Style returns the format's way with incidents. Open windows last until now.
func (f Format) Style(now time.Time) Style {
	if f == JSON {
		return Style{Each: func(w io.Writer, in drift.Incident) error { return Line(w, in) }}
	}
	return Style{Head: tableHead, Each: func(w io.Writer, in drift.Incident) error { return tableRow(w, in, now) }}
}

// Write writes incidents as they come, and stops at the first error.
func (s Style) Write(w io.Writer, incidents iter.Seq2[drift.Incident, error]) (Summary, error) {
	var sum Summary
	for in, err := range incidents {
		if err == nil && sum.incidents == 0 && s.Head != nil {
			err = s.Head(w)
		}
		if err == nil {
			err = s.Each(w, in)
		}
		if err != nil {
			return sum, err
		}
		sum.add(in)
	}
	return sum, nil
}

// Line writes a value as one line of JSON.
func Line(w io.Writer, v any) error {
	line, err := json.Marshal(v)
	if err != nil {
		return err
	}
	_, err = w.Write(append(escapeControls(line), '\n'))
	return err
}

// A Summary is what a reader of a list should know about it as a whole.
type Summary struct {
	incidents, open int
	byUserAgent     bool
}

func (s *Summary) add(in drift.Incident) {
	s.incidents++
	if in.Window.End == nil && in.Stands() {
		s.open++
	}
	s.byUserAgent = s.byUserAgent || in.ProviderByUserAgent
}

const userAgentCaveat = "Crossplane's own calls were told from others by their user agent only, which anyone can send. " +
	"Set --provider-principal to its role."

// Write writes the count and the caveats.
func (s Summary) Write(w io.Writer) error {
	var p page
	if s.incidents == 0 {
		p.line("No incidents.")
	} else {
		p.line()
		p.line(fmt.Sprintf("%s, %d still open. Starts are the earliest possible, durations the longest.", count(s.incidents, "incident"), s.open))
	}
	if s.byUserAgent {
		p.hang("", userAgentCaveat)
	}
	return p.flush(w)
}

// The columns are fixed, so that a list of any length can be streamed. With the
// gaps and the longest outcome they fill the width.
const (
	actorColumn    = 20
	changeColumn   = 29
	startColumn    = 19
	durationColumn = 8
	outcomeColumn  = 14
	idColumn       = 16
	gap            = "  "
)

func (p *page) title(resource, id string) {
	// Long names often differ only at their ends, so they overflow, uncut.
	room := max(width-len(gap)-idColumn, length(cli.Plain(resource)))
	p.line(cell(resource, room), gap, cli.Plain(id))
}

func (p *page) columns(actor, change, start, duration, outcome string) {
	p.line(gap, cell(actor, actorColumn), gap, cell(change, changeColumn), gap, cell(start, startColumn),
		gap, cell(duration, durationColumn), gap, cell(outcome, outcomeColumn))
}

func tableHead(w io.Writer) error {
	var p page
	p.title("RESOURCE", "ID")
	p.columns("ACTOR", "CHANGE", "START (UTC)", "DURATION", "OUTCOME")
	return p.flush(w)
}

func tableRow(w io.Writer, in drift.Incident, now time.Time) error {
	longest := in.Window.Longest(now)
	lasted := duration(longest.Duration())
	if in.Window.End == nil {
		lasted += "+"
	}
	actor, tool := absentActor(in.Attribution), ""
	if in.Actor != nil {
		actor = cmp.Or(in.Actor.Name, in.Actor.ARN)
		if in.Actor.Channel != "" {
			tool = "via " + string(in.Actor.Channel)
		}
	}
	outcome := string(in.Outcome)
	if in.Withdrawn {
		outcome = "withdrawn"
	}

	var p page
	p.line()
	p.title(place(in.Resource), in.ID)
	p.columns(actor, changeName(in), clock(longest.From), lasted, outcome)
	if fields := firstField(in.Fields); tool != "" || fields != "" {
		p.line(gap, cell(tool, actorColumn), gap, cell(fields, width-actorColumn-2*len(gap)))
	}
	for _, edit := range in.Edits {
		if edit.Flagged {
			p.hang(gap+"! ", describeEdit(edit))
		}
	}
	return p.flush(w)
}

func absentActor(a drift.Attribution) string {
	switch a {
	case drift.NoCall:
		return "(no such call)"
	case drift.NoTrail:
		return "(not in AWS)"
	}
	return "(not attributed yet)"
}

func changeName(in drift.Incident) string {
	if len(in.Changes) == 0 {
		return "(seen in Kubernetes)"
	}
	return withMore(in.Changes[0].EventName, changeColumn, " +%d", len(in.Changes)-1+in.MoreChanges)
}

func firstField(fields []drift.Field) string {
	if len(fields) == 0 {
		return ""
	}
	const room = width - actorColumn - 2*len(gap)
	f := fields[0]
	before, after := value(f.Desired, f.DesiredUnknown), value(f.Observed, f.ObservedUnknown)
	text := fmt.Sprintf("%s: %s → %s", f.Path, before, after)
	switch member := strings.HasSuffix(f.Path, "]"); {
	case f.Path == "(exists)" && after == none:
		text = "the resource was deleted"
	case member && before == none && after == "true":
		text = "added " + f.Path
	case member && before == "true" && after == none:
		text = "removed " + f.Path
	case length(text) > room:
		// Two documents cut to one line would show only their equal beginnings.
		text = f.Path + " changed"
	}
	return withMore(text, room, ", and %d more", len(fields)-1)
}

// withMore appends how many others there are, and cuts the text, not the number.
func withMore(text string, columns int, format string, more int) string {
	if more == 0 {
		return text
	}
	suffix := fmt.Sprintf(format, more)
	return cell(text, min(length(cli.Plain(text)), columns-len(suffix))) + suffix
}

func describeEdit(e drift.Edit) string {
	by := map[drift.Editor]string{
		drift.EditorGitOps: " (GitOps)", drift.EditorComposition: " (a composition)", drift.EditorProvider: " (the provider)",
	}[e.Editor]
	text := fmt.Sprintf("%s edited by %s%s at %s", e.Field, cmp.Or(e.Manager, "an unknown manager"), by, clock(e.Time))
	if e.Flagged {
		text += ", outside Git"
	}
	return text
}
