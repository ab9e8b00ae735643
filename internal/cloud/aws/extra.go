package aws

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// addExtra adds the writes of settings whose value before the call is not known. A
// console sends its whole form, and scripts send defaults beside what they change. In
// such a call they count only if the status comes to show them.
func addExtra(effect *catalog.Effect, extra []catalog.Write, doc document.Node, v catalog.View) {
	if len(extra) == 0 {
		return
	}
	changes := func(w catalog.Write) bool { return w.Key != catalog.Exists && !w.Value.Same(current(w.Key, v)) }
	isForm := len(effect.Writes) > 0 && isFromConsole(doc)
	if isForm || slices.ContainsFunc(effect.Writes, changes) {
		effect.Possible = append(effect.Possible, extra...)
	} else {
		effect.Writes = append(effect.Writes, extra...)
	}
	effect.Inexact = true
}

func isFromConsole(doc document.Node) bool {
	return doc.First(record+".channel") == string(drift.ToolConsole)
}

// current returns a setting's value before a call, as far as that is known.
func current(key catalog.Key, v catalog.View) catalog.Value {
	for _, settings := range []catalog.Settings{v.Written, v.State.Observed, v.State.Declared} {
		if settings.Has(key) {
			return settings.Get(key)
		}
	}
	return catalog.Unknown
}
