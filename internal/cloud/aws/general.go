package aws

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// general reads a call that has no entry, by AWS's naming conventions.
func (k *kind) general(call drift.Call, doc document.Node, v catalog.View) (catalog.Effect, bool) {
	action, object := verb(call.Name)
	thing, _ := noun(object)
	word, _ := noun(k.Object.Name)
	own, onParent := false, false
	read := slices.Collect(maps.Values(v.Identity.Within))
	for _, t := range target.Of(call) {
		isOwn := k.names(t, thing, word, v.Identity.Names) ||
			isTagging(action, object) && k.isTagged(t, doc, v.Identity)
		isParent := !k.Part() && namedAfter(v.Own, thing, doc) &&
			k.names(t, thing, v.Identity.ParentNoun, v.Identity.Parents)
		own, onParent = own || isOwn, onParent || isParent
		if isOwn || isParent {
			read = append(read, t.Value)
		}
	}
	if !own && !onParent {
		return catalog.Effect{}, false
	}
	takesCall := func(part catalog.PartSettings) bool { return namedAfter(part, thing, doc) }
	if !onParent && !isTagging(action, object) && slices.ContainsFunc(v.Parts, takesCall) {
		return catalog.Effect{}, true
	}

	r := k.NewReading(doc, nil)
	itself := onParent || fits(thing, word) && len(thing) <= len(word)+len(k.services[0])
	switch {
	case isTagging(action, object):
		return k.tagging(action, doc, v), true
	case slices.Contains([]string{"Create", "Run", "Restore", "Copy", "Import", "Allocate", "Request"}, action):
		// Anything else that is made only refers to the resource.
		if itself {
			create(r)
			return r.Effect(v), true
		}
		return catalog.Effect{}, false
	case itself && slices.Contains([]string{"Delete", "Terminate", "Deregister", "Release"}, action):
		return catalog.Effect{Writes: []catalog.Write{{Key: catalog.Exists, Value: catalog.Absent}}}, true
	}

	fields, rest := k.Fields(v.State), document.Node{Kind: '{'}
	params := k.parameters(doc, nil)
	for _, param := range slices.Sorted(maps.Keys(params)) {
		value := params[param]
		if slices.ContainsFunc(read, func(name string) bool { return catalog.TextValue(name) == value }) {
			continue
		}
		// What a call removes or attaches is not the new value of a field.
		if key, ok := findField(fields, param); ok && polarity(action) == catalog.Unknown && action != "Delete" {
			r.Values[key] = value
		} else if !value.Zero() {
			rest.Names, rest.Items = append(rest.Names, param), append(rest.Items, document.Parse(value.JSON()))
		}
	}
	effect := r.Effect(v)
	effect.Inexact = true
	if len(effect.Writes) == 0 || !rest.Empty() {
		effect.Rest = opaque(action, object, catalog.ValueOf(rest))
	}
	return effect, true
}

// names reports whether a target is one of a thing's identifiers. A name that a
// person chose must also be given as the name of that type of thing.
func (k *kind) names(t target.Target, thing, word string, identifiers []string) bool {
	id := parseIdentifier(t.Value)
	if !k.among(identifiers, id) {
		return false
	}
	words := []string{word}
	for _, text := range identifiers {
		if own := parseIdentifier(text); own.arn != "" {
			typed, _ := noun(own.resourceType)
			words = append(words, typed)
			if id.arn != "" {
				return true
			}
		}
	}
	given, _ := noun(t.Member)
	switch {
	case id.arn != "":
		given, _ = noun(id.resourceType)
		return given == "" || fits(given, word)
	case id.unique():
		return true
	case given == "" || given == "resource":
		inCallName := func(w string) bool { return w != "" && strings.Contains(thing, w) || fits(thing, w) }
		return thing == "resource" || slices.ContainsFunc(words, inCallName)
	}
	return slices.ContainsFunc(words, func(w string) bool { return fits(given, w) })
}

// namedAfter reports whether a call on a parent is named after this part of it, as
// PutBucketCors is after BucketCorsConfiguration.
func namedAfter(c catalog.PartSettings, thing string, doc document.Node) bool {
	core := func(word string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(word, "configuration"), "config"), "s")
	}
	kind, thing := core(c.Kind), core(thing)
	if kind == "" || thing == "" || !strings.HasSuffix(kind, thing) {
		return false
	}
	return c.Name == "" || doc.Has(func(text string) bool { return text == c.Name })
}

// opaque returns a write of unknown settings, named after its call. Verbs that
// come in pairs write a member, so that the one undoes the other.
func opaque(action, object string, params catalog.Value) *catalog.Write {
	if object == "" {
		object = action
	}
	setting := "(" + object + ")"
	switch value := polarity(action); {
	case value != catalog.Unknown:
		return &catalog.Write{Key: catalog.MemberKey(setting, string(params)), Value: value}
	case action == "Delete":
		return &catalog.Write{Key: catalog.Key(setting), Value: catalog.Absent}
	case params == catalog.Absent:
		return &catalog.Write{Key: catalog.Key(setting), Value: catalog.Unknown}
	}
	return &catalog.Write{Key: catalog.Key(setting), Value: params}
}

func polarity(action string) catalog.Value {
	switch action {
	case "Add", "Associate", "Attach", "Authorize", "Enable", "Register", "Resume", "Start":
		return catalog.Present
	case "Remove", "Disassociate", "Detach", "Revoke", "Disable", "Deregister", "Suspend", "Stop":
		return catalog.Absent
	}
	return catalog.Unknown
}

// parameters returns a request's leaves, but for noise and what was read already.
func (k *kind) parameters(doc document.Node, read []string) map[string]catalog.Value {
	request := doc.Without(response, record)
	params := map[string]catalog.Value{}
	for param, value := range catalog.Flatten(request) {
		if document.Under(read, param) || k.cloud.entries.IsNoise(param) {
			continue
		}
		// EC2 wraps each attribute in a block that holds only its value.
		block, member, _ := strings.Cut(param, ".")
		if strings.EqualFold(member, "value") && len(request.Member(block).Names) == 1 {
			param = block
		}
		params[param] = value
	}
	return params
}

// findField returns the one field whose path is a parameter's, or ends in the most
// of the parameter's last names. Case and a plural make no difference.
func findField(fields []catalog.Key, param string) (catalog.Key, bool) {
	want := segments(param)
	var best catalog.Key
	most, tied := 0, false
	for _, key := range fields {
		if !strings.EqualFold(singular(document.Leaf(string(key))), want[len(want)-1]) {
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
		nested := len(have) > 1 && len(want) > 1 || len(want) > 2
		shortName := len(have[len(have)-1]) < len("description")
		if shared == 1 && nested && shortName {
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
