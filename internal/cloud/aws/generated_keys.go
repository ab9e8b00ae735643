package aws

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// externalName is the field under which a key can read the external name.
const externalName = "externalName"

// entriesIn returns the kind's generated entries for the calls of one service.
func (k *kind) entriesIn(service string) []*generated.Call {
	if k.generated == nil {
		return nil
	}
	entry := k.cloud.generated.Service(service).Kind(k.provider, k.generated.Name)
	if entry == nil {
		return nil
	}
	return entry.Calls
}

func (k *kind) allServices() []string {
	if k.generated == nil || k.generated.Backing == "" {
		return k.services
	}
	return append(slices.Clone(k.services), k.generated.Backing)
}

func (k *kind) hasOwnKey() bool {
	isOwn := func(key generated.Key) bool { return key.Own }
	return k.generated != nil && slices.ContainsFunc(k.generated.Calls, func(c *generated.Call) bool {
		return slices.ContainsFunc(c.Keys, isOwn)
	})
}

func (k *kind) isParentNoun(noun string) bool {
	return k.generated != nil && k.generated.Noun != "" && (noun == k.generated.Noun || noun == generated.AnyParent)
}

// addKeys adds the fields by which the generated entries find a resource.
func (k *kind) addKeys(id *catalog.Identity, spec, status document.Node) {
	fields := map[string]string{}
	for _, service := range k.allServices() {
		for _, entry := range k.entriesIn(service) {
			for _, key := range entry.Keys {
				field := cmp.Or(key.Field, externalName)
				value := firstOf(field, spec, status)
				if value == "" {
					continue
				}
				fields[field] = value
				if k.generated.Part && key.Parent != "" && key.Field != "" && k.serves(value) {
					id.Parents = catalog.Union(id.Parents, []string{value})
					id.ParentNoun = strings.Join(catalog.Union(strings.Fields(id.ParentNoun), []string{key.Parent}), " ")
				}
			}
		}
	}
	if len(fields) > 0 {
		id.Fields = fields
	}
	if k.generated != nil && k.generated.Part {
		id.Settings = k.settingsInParents(fields)
	}
}

// settingsInParents returns the setting that a part would be in each parent, were it not managed.
func (k *kind) settingsInParents(fields map[string]string) (settings []catalog.Key) {
	for _, entry := range k.generated.Calls {
		for i, parent := range entry.Keys {
			var member []string
			for j, key := range entry.Keys {
				if value := fields[cmp.Or(key.Field, externalName)]; i != j && value != "" && namesMember(key) {
					member = append(member, value)
				}
			}
			setting := settingOf(entry.Kind, member)
			if parent.Parent != "" && entry.Action != generated.DeleteParent && !slices.Contains(settings, setting) {
				settings = append(settings, setting)
			}
		}
	}
	return settings
}

// firstOf returns the first of some fields that the spec or the status has.
func firstOf(fields string, spec, status document.Node) string {
	for field := range strings.SplitSeq(fields, "|") {
		for _, doc := range []document.Node{spec, status} {
			if value := doc.First(field); value != "" && value != drift.Redacted {
				return value
			}
		}
	}
	return ""
}

// valuesOf returns what a call may give as a key of a resource.
func valuesOf(key generated.Key, id catalog.Identity) []string {
	var values []string
	if value, ok := id.Fields[key.Field]; ok {
		values = append(values, value)
	}
	switch {
	case key.Own && !strings.Contains(key.Field, "."): // or it is a backing resource's
		values = append(values, id.Names...)
	case key.Field != "":
		return values
	}
	// An external name may join several keys.
	if name := id.Fields[externalName]; name != "" && (!key.Own || !strings.HasPrefix(name, "arn:")) {
		values = append(values, name)
		values = append(values, strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/:,|", r) })...)
	}
	return values
}

// identifies reports whether a request has the keys of a resource, and no others.
func (k *kind) identifies(entry *generated.Call, request generated.Request, id catalog.Identity) bool {
	matched := len(entry.Keys) == 0
	for _, key := range entry.Keys {
		given, own := request.Texts(key.Param), valuesOf(key, id)
		isOwn := func(text string) bool { return k.among(own, parseIdentifier(text)) }
		switch {
		case slices.ContainsFunc(given, isOwn):
			matched = true
		case key.Optional && (len(given) == 0 || len(own) == 0):
		default:
			return false
		}
	}
	return matched
}

// keyHandles returns the handles under which a resource finds the calls of its generated entries.
func (k *kind) keyHandles(id catalog.Identity) (all []string) {
	for _, service := range k.allServices() {
		for _, entry := range k.entriesIn(service) {
			hasOwn := slices.ContainsFunc(entry.Keys, func(key generated.Key) bool { return key.Own })
			var names []string
			for _, key := range entry.Keys {
				if key.Own || !hasOwn && !key.Optional || len(entry.Keys) == 1 {
					names = append(names, valuesOf(key, id)...)
				}
			}
			all = append(all, entryHandles(service, entry, names)...)
		}
	}
	return all
}

// keyHandles returns the handles of the keys that a call gives.
func (c *Cloud) keyHandles(call drift.Call) (all []string) {
	for _, entry := range c.generated.Service(call.Service()).Calls(call.Name) {
		var names []string
		for _, request := range entry.Read(c.document(call)) {
			for _, key := range entry.Keys {
				names = append(names, request.Texts(key.Param)...)
			}
		}
		all = append(all, entryHandles(call.Service(), entry, names)...)
	}
	return all
}

func entryHandles(service string, entry *generated.Call, names []string) []string {
	switch {
	case len(entry.Keys) == 0:
		return []string{service + " " + entry.Kind.Name}
	case entry.Action == generated.DeleteParent:
		// Of all calls on its parent, a resource reads only this.
		return handles(service+" deleted", names)
	}
	return handles(service, names)
}
