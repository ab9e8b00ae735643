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

// generatedIn returns the kind's generated entry for each service that logs calls about it.
func (k *kind) generatedIn() map[string]*generated.Kind {
	if k.generated == nil {
		return nil
	}
	entries := map[string]*generated.Kind{}
	for _, service := range k.services {
		entries[service] = k.generated
	}
	if backing := k.generated.Backing; backing != "" {
		entries[backing] = k.cloud.generated.Service(backing).Kind(k.provider, k.generated.Name)
	}
	return entries
}

func (k *kind) hasOwnKey() bool { return k.generated != nil && k.generated.HasOwnKey() }

func (k *kind) isParentNoun(noun string) bool {
	return k.generated != nil && k.generated.Noun != "" && (noun == k.generated.Noun || noun == generated.AnyParent)
}

// addKeys adds the fields by which the generated entries find a resource.
func (k *kind) addKeys(id *catalog.Identity, spec, status document.Node) {
	fields := map[string]string{}
	for _, entry := range k.generatedIn() {
		for _, key := range slices.Concat(entry.Keys, entry.ParentKeys) {
			field := cmp.Or(key.Field, externalName)
			value := firstOf(field, spec, status)
			if value == "" {
				continue
			}
			fields[field] = value
			if entry.Part && key.Parent != "" && key.Field != "" && k.serves(value) {
				id.Parents = catalog.Union(id.Parents, []string{value})
				id.ParentNoun = strings.Join(catalog.Union(strings.Fields(id.ParentNoun), []string{key.Parent}), " ")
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
		values = append(values,
			strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/:,|", r) })...)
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
		case key.Optional && len(own) == 0:
		case key.Optional && len(given) == 0 && (!key.HasDefault || isOwn(defaultName) || namesByARN(entry, request)):
		default:
			return false
		}
	}
	return matched
}

// defaultName is that of the cluster, bus or group that a call means if it names none.
const defaultName = "default"

func namesByARN(entry *generated.Call, request generated.Request) bool {
	return slices.ContainsFunc(entry.Keys, func(key generated.Key) bool {
		given := request.Texts(key.Param)
		return key.Own && len(given) > 0 && strings.HasPrefix(given[0], "arn:")
	})
}

// keyHandles returns the handles under which a resource finds the calls of its generated entries.
func (k *kind) keyHandles(id catalog.Identity) (all []string) {
	for service, entry := range k.generatedIn() {
		var names, parents []string
		for _, key := range entry.Keys {
			if key.Own || !entry.HasOwnKey() && (!key.Optional || len(entry.Keys) == 1) {
				names = append(names, valuesOf(key, id)...)
			}
		}
		for _, key := range entry.ParentKeys {
			parents = append(parents, valuesOf(key, id)...)
		}
		all = slices.Concat(all, handles(service, names), deletionHandles(service, parents))
		if len(entry.Keys) == 0 {
			all = append(all, accountWideHandle(service, entry))
		}
	}
	return all
}

// keyHandles returns the handles of the keys that a call gives.
func (c *Cloud) keyHandles(call drift.Call) (all []string) {
	var names, deleted []string
	for _, entry := range c.generated.Service(call.Service()).Calls(call.Name) {
		if len(entry.Keys) == 0 {
			all = append(all, accountWideHandle(call.Service(), entry.Kind))
			continue
		}
		into := &names
		if entry.Action == generated.DeleteParent {
			into = &deleted
		}
		for _, request := range entry.Read(c.document(call)) {
			for _, key := range entry.Keys {
				*into = append(*into, request.Texts(key.Param)...)
			}
		}
	}
	return slices.Concat(all, handles(call.Service(), names), deletionHandles(call.Service(), deleted))
}

// deletionHandles let a resource read the deletion of its parent, and no other call on that.
func deletionHandles(service string, names []string) []string {
	return handles(service+" deleted", names)
}

func accountWideHandle(service string, entry *generated.Kind) string {
	return service + " " + entry.Name
}
