package aws

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A verdict is what the generated entries say of a call and a resource.
type verdict int

const (
	// unlisted leaves the call to the general rules.
	unlisted verdict = iota
	aboutIt
	aboutAnother
)

// byGeneratedEntry reads a call as a change of the resource itself, or else of a part of it.
func (k *kind) byGeneratedEntry(call drift.Call, doc document.Node, v catalog.View) (catalog.Effect, verdict) {
	if k.generated == nil {
		return catalog.Effect{}, unlisted
	}
	entries := k.cloud.generated.Service(call.Service()).Calls(call.Name)
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *generated.Call) bool {
		return e.Kind.Provider != k.provider
	})
	if len(entries) == 0 {
		return catalog.Effect{}, unlisted
	}
	own, isOwn := k.ownEffect(entries, call, doc, v)
	ofParts, isParent := k.partsEffect(entries, doc, v)
	declares := func(w catalog.Write) bool { return v.State.Declared.Has(w.Key) }
	switch {
	case (isOwn || isParent) && !deletes(own) && len(ofParts.Writes) == 0 && k.isTakenByPart(call, doc, v):
		return catalog.Effect{}, aboutIt
	case isOwn && (!isParent || slices.ContainsFunc(own.Writes, declares)):
		return own, aboutIt
	case isParent:
		return ofParts, aboutIt
	}
	return catalog.Effect{}, aboutAnother
}

func deletes(effect catalog.Effect) bool {
	return slices.Contains(effect.Writes, catalog.Write{Key: catalog.Exists, Value: catalog.Absent})
}

// ownEffect reads a call by the kind's own entries.
func (k *kind) ownEffect(
	entries []*generated.Call, call drift.Call, doc document.Node, v catalog.View,
) (effect catalog.Effect, about bool) {
	for _, entry := range entries {
		if entry.Kind.Name != k.generated.Name {
			continue
		}
		for _, request := range entry.Read(doc) {
			k.fillInOwnKey(entry, request, call, v.Identity)
			// One batch may delete a record and make it anew, and then it is there.
			if k.takes(entry, request, v.Identity) && (!about || entry.Action != generated.Delete) {
				effect, about = k.requestEffect(entry, request, doc, v), true
			}
		}
	}
	return effect, about
}

// fillInOwnKey finds a resource's identifier by the general rules, where CloudTrail
// hides it or spells it otherwise than the API model does.
func (k *kind) fillInOwnKey(entry *generated.Call, request generated.Request, call drift.Call, id catalog.Identity) {
	for _, key := range entry.Keys {
		if !key.Own || len(request.Texts(key.Param)) > 0 {
			continue
		}
		_, object := verb(call.Name)
		thing, _ := noun(object)
		word, _ := noun(k.Object.Name)
		param, _, _ := strings.Cut(key.Param, "|")
		for _, t := range target.Of(call) {
			if k.names(t, thing, word, id.Names) {
				request.Values[param] = []document.Node{document.Scalar(t.Value)}
			}
		}
	}
}

// takes reports whether a request is about a resource. A part that is set through its
// parent's own update takes only the calls that set one of its fields.
func (k *kind) takes(entry *generated.Call, request generated.Request, id catalog.Identity) bool {
	return k.identifies(entry, request, id) && (!isParentsUpdate(entry) || len(writesOf(entry, request)) > 0)
}

// isTakenByPart reports whether a managed part of the resource is what a call is about.
func (k *kind) isTakenByPart(call drift.Call, doc document.Node, v catalog.View) bool {
	return len(v.Parts) > 0 && slices.ContainsFunc(k.cloud.generated.Service(call.Service()).Calls(call.Name),
		func(entry *generated.Call) bool {
			isTaken := func(request generated.Request) bool { return k.partTakes(entry, request, v) }
			return entry.Kind.Part && entry.Action != generated.DeleteParent &&
				slices.ContainsFunc(entry.Read(doc), isTaken)
		})
}

func (k *kind) partTakes(entry *generated.Call, request generated.Request, v catalog.View) bool {
	name, _, _ := strings.Cut(entry.Kind.Name, ".")
	return slices.ContainsFunc(v.Parts, func(part catalog.PartSettings) bool {
		return strings.EqualFold(part.Kind, name) && k.takes(entry, request, part.Identity)
	})
}

// partsEffect reads a call that makes, changes or deletes parts of the resource. Each
// that is not managed is a setting of the resource, which nothing declares.
func (k *kind) partsEffect(entries []*generated.Call, doc document.Node, v catalog.View) (catalog.Effect, bool) {
	values, about := map[catalog.Key]catalog.Value{}, false
	for _, entry := range entries {
		if !changesPart(entry) {
			continue
		}
		for _, request := range entry.Read(doc) {
			key, isOurs := k.settingOfPart(entry, request, v.Identity)
			about = about || isOurs
			isManaged := slices.ContainsFunc(entries, func(other *generated.Call) bool {
				return other.Action == entry.Action && k.partTakes(other, request, v)
			})
			_, madeAnew := values[key]
			if isOurs && !isManaged && (!madeAnew || entry.Action != generated.Delete) {
				values[key] = k.valueOfPart(entry, request)
			}
		}
	}
	effect := catalog.Effect{Inexact: true}
	for _, key := range catalog.Keys(catalog.Settings{Values: values}) {
		effect.Writes = append(effect.Writes, catalog.Write{Key: key, Value: values[key]})
	}
	return effect, about
}

// changesPart reports whether an entry is for a part's own call, and not for its parent's.
func changesPart(entry *generated.Call) bool {
	return entry.Kind.Part && entry.Action != generated.DeleteParent && !isParentsUpdate(entry)
}

func isParentsUpdate(entry *generated.Call) bool {
	return entry.Kind.Part && entry.Action == generated.Update && len(entry.Implies) == 0 && !entry.Kind.HasOwnCalls()
}

// settingOfPart names the setting that a request's part is, if it is a part of the resource.
func (k *kind) settingOfPart(
	entry *generated.Call, request generated.Request, id catalog.Identity,
) (catalog.Key, bool) {
	isOwn := func(text string) bool { return k.among(id.Names, parseIdentifier(text)) }
	var member []string
	isOurs := false
	for _, key := range entry.Keys {
		given := request.Texts(key.Param)
		scope, isScope := id.Fields[key.Field]
		if len(given) == 0 && key.HasDefault && key.Parent != "" {
			given = []string{defaultName}
		}
		switch {
		case len(given) == 0 && !key.Optional && namesMember(key):
			return "", false
		case k.isParentNoun(key.Parent) && slices.ContainsFunc(given, isOwn):
			isOurs = true
		case key.Parent != "" && isScope && len(given) > 0 && !k.among([]string{scope}, parseIdentifier(given[0])):
			return "", false // a rule of that name on another bus
		case namesMember(key):
			member = append(member, given...)
		}
	}
	return settingOf(entry.Kind, member), isOurs
}

// namesMember reports whether a key tells a part from the parent's others of its kind.
func namesMember(key generated.Key) bool {
	return (key.Parent == "" || !key.Optional) && !strings.HasPrefix(key.Param, response)
}

func settingOf(part *generated.Kind, member []string) catalog.Key {
	kind, _, _ := strings.Cut(part.Name, ".")
	if len(member) == 0 {
		return catalog.Key(lowerFirstWord(kind))
	}
	// A domain's name may end in a dot.
	name := strings.ReplaceAll(strings.Join(member, " ")+" ", ". ", " ")
	return catalog.MemberKey(lowerFirstWord(kind), strings.TrimSpace(name))
}

// lowerFirstWord spells a kind as a field: LBListener gives lbListener.
func lowerFirstWord(kind string) string {
	end := strings.IndexFunc(kind, func(r rune) bool { return r < 'A' || r > 'Z' })
	if end < 0 {
		end = len(kind)
	} else if end > 1 {
		end--
	}
	return strings.ToLower(kind[:end]) + kind[end:]
}

// valueOfPart returns the fields that a request gives to a part, as one value.
func (k *kind) valueOfPart(entry *generated.Call, request generated.Request) catalog.Value {
	if entry.Action == generated.Delete {
		return catalog.Absent
	}
	fields := document.Node{Kind: '{'}
	for _, w := range writesOf(entry, request) {
		field, _, _ := strings.Cut(w.field, "|")
		fields = fields.With(strings.TrimSuffix(field, ".*"), document.Node{Kind: '[', Items: w.values})
	}
	for field, value := range entry.Implies {
		fields = fields.With(field, document.Scalar(value))
	}
	switch {
	case len(fields.Names) == 1 && len(entry.Implies) == 0:
		return catalog.ValueOf(fields.Items[0])
	case fields.Blank():
		return catalog.Present
	}
	return catalog.ValueOf(fields)
}
