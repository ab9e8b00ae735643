package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/target"
)

// general reads a call that has no entry, by the habits of AWS's names.
func (k Kind) general(call drift.Call, doc node, v View) (Effect, bool) {
	action, object := verb(call.Name)
	thing, _ := noun(object)
	word, _ := noun(k.object.Name)
	own, onParent := false, false
	read := slices.Collect(maps.Values(v.Identity.Within))
	for _, t := range target.Of(call) {
		isOwn := k.names(t, thing, word, v.Identity.Names)
		isParent := !k.Part() && v.Own.takes(thing, doc) && k.names(t, thing, v.Identity.ParentNoun, v.Identity.Parents)
		if own, onParent = own || isOwn, onParent || isParent; isOwn || isParent {
			read = append(read, t.Value)
		}
	}
	if !own && !onParent {
		return Effect{}, false
	}
	if !onParent && slices.ContainsFunc(v.Parts, func(part Claim) bool { return part.takes(thing, doc) }) {
		return Effect{}, true
	}

	r := reading{Settings: newSettings(), doc: doc}
	itself := onParent || fits(thing, word) && len(thing) <= len(word)+len(k.services[0])
	switch {
	case action == "Tag", action == "Untag", strings.HasPrefix(object, "Tags"), strings.HasSuffix(object, "Tags"):
		removes := slices.Contains([]string{"Untag", "Remove", "Delete"}, action)
		const given, taken = "tags|tagSet|tagList|tagsList|tagKeys|tagsToAdd|tagsToRemove|addTags", "removeTagKeys"
		r.apply(Mapping{Setting: tags, From: given, Absent: removes}, ShapeMap, false)
		r.apply(Mapping{Setting: tags, From: taken, Absent: true}, ShapeMap, false)
		// To remove no tags in particular may be to remove them all.
		if items, present := doc.all(given + "|" + taken); len(items) > 0 || present && !removes {
			return r.effect(v), true
		}
	case slices.Contains([]string{"Create", "Run", "Restore", "Copy", "Import", "Allocate", "Request"}, action):
		// Anything else that is made only refers to the resource.
		if itself {
			r.create()
			return r.effect(v), true
		}
		return Effect{}, false
	case itself && slices.Contains([]string{"Delete", "Terminate", "Deregister", "Release"}, action):
		return Effect{Writes: []Write{{Key: Exists, Value: Absent}}}, true
	}

	fields, rest := k.fields(v), node{kind: '{'}
	params := k.parameters(doc, nil)
	for _, param := range slices.Sorted(maps.Keys(params)) {
		value := params[param]
		if slices.ContainsFunc(read, func(name string) bool { return textOf(name) == value }) {
			continue
		}
		// What a call removes or attaches is not the new value of a field.
		if key, ok := fields.find(param); ok && polarity(action) == Unknown && action != "Delete" {
			r.Values[key] = value
		} else if !value.Zero() {
			rest.names, rest.items = append(rest.names, param), append(rest.items, parse(value.JSON()))
		}
	}
	effect := r.effect(v)
	if len(effect.Writes) == 0 || !rest.empty() {
		effect.Rest = opaque(action, object, valueOf(rest))
	}
	return effect, true
}

// names reports whether a target is one of a thing's identifiers. A name that a
// person chose must also be given as the name of that type of thing.
func (k Kind) names(t target.Target, thing, word string, identifiers []string) bool {
	id := parseIdentifier(t.Value)
	if !k.among(identifiers, id) {
		return false
	}
	words := []string{word}
	for _, text := range identifiers {
		if own := parseIdentifier(text); own.arn != "" {
			typed, _ := noun(own.kind)
			words = append(words, typed)
			if id.arn != "" {
				return true
			}
		}
	}
	given, _ := noun(t.Member)
	switch {
	case id.arn != "":
		given, _ = noun(id.kind)
		return given == "" || fits(given, word)
	case id.unique():
		return true
	case given == "" || given == "resource":
		return thing == "resource" || slices.ContainsFunc(words, func(w string) bool { return w != "" && strings.Contains(thing, w) || fits(thing, w) })
	}
	return slices.ContainsFunc(words, func(w string) bool { return fits(given, w) })
}

// takes reports whether a call on a parent is named after this part of it, as
// PutBucketCors is after BucketCorsConfiguration.
func (c Claim) takes(thing string, doc node) bool {
	core := func(word string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(word, "configuration"), "config"), "s")
	}
	kind, thing := core(c.Kind), core(thing)
	return kind != "" && thing != "" && strings.HasSuffix(kind, thing) && (c.Name == "" || doc.has(func(text string) bool { return text == c.Name }))
}

// opaque returns a write of unknown settings, named after its call. Verbs that
// come in pairs write a member, so that the one undoes the other.
func opaque(action, object string, params Value) *Write {
	if object == "" {
		object = action
	}
	setting := "(" + object + ")"
	switch value := polarity(action); {
	case value != Unknown:
		return &Write{Key: memberKey(setting, string(params)), Value: value}
	case action == "Delete":
		return &Write{Key: Key(setting), Value: Absent}
	case params == Absent:
		return &Write{Key: Key(setting), Value: Unknown}
	}
	return &Write{Key: Key(setting), Value: params}
}

func polarity(action string) Value {
	switch action {
	case "Add", "Associate", "Attach", "Authorize", "Enable", "Register", "Resume", "Start":
		return Present
	case "Remove", "Disassociate", "Detach", "Revoke", "Disable", "Deregister", "Suspend", "Stop":
		return Absent
	}
	return Unknown
}

// parameters returns a request's leaves, but for noise and what was read already.
func (k Kind) parameters(doc node, read []string) map[string]Value {
	request := doc.without(response, record)
	params := map[string]Value{}
	for param, value := range flatten(request) {
		if !under(read, param) && !under(k.catalog.noise, param) {
			if strings.EqualFold(leaf(param), "value") && strings.Count(param, ".") == 1 && len(request.member(param[:len(param)-len(".value")]).names) == 1 {
				param = param[:len(param)-len(".value")] // EC2 wraps its attributes
			}
			params[param] = value
		}
	}
	return params
}

// fields are the single-valued settings that a parameter may be named after.
type fields []Key

func (k Kind) fields(v View) fields {
	keys := Keys(v.State.Declared, v.State.Observed, v.State.initial)
	for setting, entry := range k.object.Settings {
		if entry.Shape == ShapeValue && !k.Part() {
			keys = append(keys, Key(setting))
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), Key.Member)
}

// find returns the one field whose path is a parameter's, or ends in the most
// of the parameter's last names. Case and a plural make no difference.
func (f fields) find(param string) (Key, bool) {
	want := segments(param)
	var best Key
	most, tied := 0, false
	for _, key := range f {
		if !strings.EqualFold(singular(leaf(string(key))), want[len(want)-1]) {
			continue
		}
		have, shared := segments(string(key)), 0
		if slices.Equal(have, want) {
			return key, true
		}
		for shared < min(len(have), len(want)) && have[len(have)-1-shared] == want[len(want)-1-shared] {
			shared++
		}
		// A last name alone, such as enabled, says too little if both have others
		// or the parameter lies deep in the request.
		if shared == 1 && (len(have) > 1 && len(want) > 1 || len(want) > 2) && len(have[len(have)-1]) < len("description") {
			continue
		}
		if shared > most {
			best, most, tied = key, shared, false
		} else if shared == most {
			tied = true
		}
	}
	if most == 0 || tied {
		return "", false
	}
	return best, true
}

func segments(path string) []string {
	names := strings.Split(strings.ToLower(path), ".")
	for i, name := range names {
		names[i] = singular(name)
	}
	return names
}

func singular(name string) string {
	if strings.HasSuffix(name, "s") || strings.HasSuffix(name, "S") {
		return name[:len(name)-1]
	}
	return name
}

func leaf(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }
