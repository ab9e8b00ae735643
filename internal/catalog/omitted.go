package catalog

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/target"
)

// targets returns the identifiers that a call gives for an entry's object.
func targets(call drift.Call, entry CallEntry, doc node) []string {
	names := doc.texts(entry.Target)
	if call.Omitted() {
		for _, t := range target.Of(call) {
			names = append(names, t.Value)
		}
	}
	return names
}

// omitted reads a call without parameters by its entry. What it set is unknown,
// so nothing may be read as absent. It goes to the part that declares all that
// the call can set, or else to the object itself.
func (k Kind) omitted(entry CallEntry, v View) Effect {
	var keys []Key
	for _, m := range entry.Sets {
		keys = append(keys, Key(m.Setting))
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	declaresAll := func(c Claim) bool {
		lacks := func(key Key) bool { return !c.Has(key) && !c.Whole[string(key)] }
		return len(keys) > 0 && !slices.ContainsFunc(keys, lacks)
	}
	setsOneValue := len(keys) == 1 && !entry.ByName && k.object.shape(string(keys[0])) == ShapeValue

	switch {
	case entry.Creates && k.Part():
		return Effect{OnParent: true}
	case entry.Creates:
		return Effect{Writes: []Write{{Key: Exists, Value: Present}}}
	case setsOneValue:
		return Effect{Writes: []Write{{Key: keys[0], Value: Unknown}}, OnParent: k.Part()}
	case k.Part() && !declaresAll(v.Own), !k.Part() && slices.ContainsFunc(v.Parts, declaresAll):
		return Effect{OnParent: k.Part()}
	}
	return Effect{Rest: &Write{Key: Key("(" + entry.Name + ")"), Value: Unknown}}
}
