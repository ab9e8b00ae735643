package export

import (
	"cmp"
	"slices"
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

// differences words each field. Policy documents are left to the JSON.
func differences(in drift.Incident) []string {
	const room = 200
	var all []string
	for _, f := range in.Fields {
		all = append(all, render.Difference(f, room))
	}
	return all
}
