package export

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
)

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// outcome is that of the window, which a withdrawn incident never had.
func outcome(in drift.Incident) string {
	if in.Withdrawn {
		return "withdrawn"
	}
	return string(in.Outcome)
}

func whyWithdrawn(in drift.Incident) string {
	if in.Retraction != nil {
		return in.Retraction.String()
	}
	return "later evidence disproved it"
}

// reviewState is empty for a withdrawn incident, which awaits no review and keeps no verdict.
func reviewState(in drift.Incident) string {
	if in.Withdrawn {
		return ""
	}
	return string(in.Review.State)
}

// distinct returns what each change says of something, once and in order.
func distinct(in drift.Incident, of func(drift.Change) string) []string {
	var all []string
	for _, change := range in.Changes {
		if text := of(change); text != "" && !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}

func actors(in drift.Incident) []string {
	return distinct(in, func(c drift.Change) string { return cmp.Or(c.Actor.Name, c.Actor.ARN) })
}

func calls(in drift.Incident) []string {
	return distinct(in, func(c drift.Change) string { return c.EventName })
}

// differences words each field, with who set it if actors differ. Policy documents are left to the JSON.
func differences(in drift.Incident) []string {
	const room = 200
	var all []string
	for _, f := range in.Fields {
		text := render.Difference(f, room)
		if setters := actors(drift.Incident{Changes: in.ChangesOf(f)}); len(setters) > 0 {
			text += " (by " + strings.Join(setters, ", ") + ")"
		}
		all = append(all, text)
	}
	return all
}
