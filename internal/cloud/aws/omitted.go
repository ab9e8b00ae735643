package aws

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// targets returns the identifiers that a call gives for an entry's object.
func targets(call drift.Call, entry catalog.CallEntry, doc document.Node) []string {
	names := doc.Texts(entry.Target)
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
func (k *kind) omitted(entry catalog.CallEntry, v catalog.View) catalog.Effect {
	var keys []catalog.Key
	for _, m := range entry.Sets {
		keys = append(keys, catalog.Key(m.Setting))
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	declaresAll := func(c catalog.PartSettings) bool {
		lacks := func(key catalog.Key) bool { return !c.Has(key) && !c.Whole[string(key)] }
		return len(keys) > 0 && !slices.ContainsFunc(keys, lacks)
	}
	setsOneValue := len(keys) == 1 && !entry.ByName && k.Object.Shape(string(keys[0])) == catalog.ShapeValue

	switch {
	case entry.Creates && k.Part():
		return catalog.Effect{OnParent: true}
	case entry.Creates:
		return catalog.Effect{Writes: []catalog.Write{{Key: catalog.Exists, Value: catalog.Present}}}
	case setsOneValue:
		return catalog.Effect{Writes: []catalog.Write{{Key: keys[0], Value: catalog.Unknown}}, OnParent: k.Part()}
	case k.Part() && !declaresAll(v.Own), !k.Part() && slices.ContainsFunc(v.Parts, declaresAll):
		return catalog.Effect{OnParent: k.Part()}
	}
	return catalog.Effect{Rest: &catalog.Write{Key: catalog.Key("(" + entry.Name + ")"), Value: catalog.Unknown}}
}
