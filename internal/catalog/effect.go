package catalog

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/target"
)

// A Write is a call's new value for one setting.
type Write struct {
	Key   Key
	Value Value
	// Replaces is the member that was edited into this one.
	Replaces Key
	// Pending means that AWS applies the value later.
	Pending bool
}

// An Effect is what a call does to one resource.
type Effect struct {
	Writes []Write
	// Rest stands for the parameters that no rule could read, if there are any.
	Rest *Write
	// OnParent means that the call is on the object of which the resource is a
	// part, so that most of its writes may be another's business.
	OnParent bool
	// IDs are the members whose IDs the call revealed.
	IDs map[string]Key
}

// A View is what is known of a resource when a call is made.
type View struct {
	Identity Identity
	State    State
	// Written holds what earlier calls set, and the IDs that they and parts revealed.
	Written Settings
	// Own is the resource's claim on its parent, and Parts are the claims on it.
	Own   Claim
	Parts []Claim
}

// Handles returns the handles of what a call changed.
func (c *Catalog) Handles(call drift.Call) []string {
	var names []string
	for _, t := range target.Of(call) {
		names = append(names, t.Value)
	}
	if entries := c.calls[callName(call.Service(), call.Name)]; len(entries) > 0 {
		doc := c.document(call)
		for _, entry := range entries {
			names = append(names, doc.texts(entry.Target)...)
		}
	}
	return handles(call.Service(), names)
}

// What a call's document holds beside the request's members.
const (
	response = "response"
	record   = "call"
)

func (c *Catalog) document(call drift.Call) node {
	if call.Omitted() {
		call.Request = "" // CloudTrail's note is no parameter
	}
	return c.read.documents.recall(logged{
		name: call.Name, account: call.Account, caller: call.Actor.ARN, channel: call.Actor.Channel,
		request: call.Request, response: call.Response,
	}, documentOf)
}

func documentOf(call logged) node {
	doc := body(call.request, call.name+"Request")
	// Some calls give their one parameter's name as data.
	if name := doc.first("attributeName"); name != "" {
		doc = doc.without("attributeName", "attributeValue").with(name, scalar(doc.first("attributeValue")))
	} else if name, value := doc.first("attribute"), doc.member("value"); name != "" && value.scalar() {
		doc = doc.without("attribute", "value").with(name, value)
	}
	about := node{kind: '{', names: []string{"account", "caller", "channel"}, items: []node{scalar(call.account), scalar(call.caller), scalar(string(call.channel))}}
	return doc.without(response, record).with(response, body(call.response, call.name+"Response")).with(record, about)
}

// Effect returns what a call does to a resource, and whether it is about the
// resource at all.
func (k Kind) Effect(call drift.Call, v View) (Effect, bool) {
	id := v.Identity
	if !slices.Contains(k.services, call.Service()) ||
		id.Region != "" && call.Region != "" && id.Region != call.Region ||
		len(id.Accounts) > 0 && call.Account != "" && !slices.Contains(id.Accounts, call.Account) {
		return Effect{}, false
	}
	doc := k.catalog.document(call)
	for field, value := range id.Within {
		named := doc.first(field)
		if other := doc.first("name"); named == "" && !k.among(id.Names, parseIdentifier(other)) {
			named = other // a parameter in the URL may be logged under this name, as EKS's cluster is
		}
		if named != "" && parseIdentifier(named).name != parseIdentifier(value).name {
			return Effect{}, false
		}
	}
	names := id.Names
	if k.Part() {
		names = id.Parents
	}
	entries := k.catalog.calls[callName(call.Service(), call.Name)]
	for _, entry := range entries {
		names := func(text string) bool { return k.among(names, parseIdentifier(text)) }
		named := entry.object == k.object && slices.ContainsFunc(targets(call, entry.CallEntry, doc), names)
		if !named || !new(reading).holds(Mapping{Unless: entry.Unless}, doc) {
			continue
		}
		if call.Omitted() && !entry.Deletes {
			return k.omitted(entry.CallEntry, v), true
		}
		return k.exact(entry.CallEntry, doc, v), true
	}
	if len(entries) > 0 && k.entry.Kind != "" {
		return Effect{}, false // the entries say what the call changes, and it is not this
	}
	effect, about := k.general(call, doc, v)
	if about && k.catalog.isInert(call) {
		return Effect{}, true
	}
	return effect, about
}

func (c *Catalog) isInert(call drift.Call) bool {
	return slices.ContainsFunc(c.inert, func(pattern string) bool {
		inert, _ := path.Match(strings.ToLower(pattern), callName(call.Service(), call.Name))
		return inert
	})
}

// exact reads a call by its entry.
func (k Kind) exact(entry CallEntry, doc node, v View) Effect {
	r := reading{Settings: newSettings(), doc: doc, self: slices.Concat(v.Identity.Names, v.Identity.Parents)}
	read := slices.Concat(entry.Ignore, strings.Split(entry.Target, "|"))
	params := map[string][]string{} // by setting
	for _, m := range entry.Sets {
		r.apply(m, k.object.shape(m.Setting), false)
		read, params[m.Setting] = append(read, m.Paths()...), append(params[m.Setting], m.Paths()...)
	}
	if entry.ByName && !k.Part() {
		fields, given := k.fields(v), k.parameters(doc, read)
		for _, param := range slices.Sorted(maps.Keys(given)) {
			key, ok := fields.find(param)
			if !ok && (entry.Creates || given[param].Zero()) {
				continue // a default, or what only a creation takes
			}
			key = cmp.Or(key, Key(param))
			if _, set := r.Values[key]; !set {
				r.Values[key], params[key.Setting()] = given[param], []string{param}
			}
		}
	}
	switch {
	case k.Part() && entry.Deletes:
		// A part goes with its parent.
		for key := range v.Own.Values {
			r.Values[key] = Absent
		}
	case k.Part():
		r.renew(v)
	case entry.Creates:
		r.create()
	case entry.Deletes:
		r.Values[Exists] = Absent
	}
	effect := r.effect(v)
	effect.OnParent = k.Part()
	if later, _ := r.all(doc, entry.Pending); len(later) > 0 {
		for i, write := range effect.Writes {
			effect.Writes[i].Pending = slices.ContainsFunc(append(params[write.Key.Setting()], write.Key.Setting()),
				func(name string) bool { return later[0].member(leaf(name)).kind != 0 })
		}
	}
	// CloudTrail leaves out parameters that are large or sensitive.
	if len(effect.Writes) == 0 && len(r.Whole) == 0 && !r.declined && !k.Part() {
		effect.Rest = &Write{Key: Key("(" + entry.Name + ")"), Value: Unknown}
	}
	return effect
}

// create takes in a call that makes the resource, with the tags that it is given.
func (r *reading) create() {
	r.Values[Exists] = Present
	r.apply(Mapping{Setting: tags, From: "tags|tagsList"}, ShapeMap, false)
}

// renew reads a member that is named by any of a part's own IDs as the member
// that it declares now, since a lost access key is replaced under another ID.
func (r *reading) renew(v View) {
	for declared := range v.Own.Values {
		for _, name := range v.Identity.Names {
			key := memberKey(declared.Setting(), name)
			if value, ok := r.Values[key]; ok && len(v.Own.Values) == 1 {
				delete(r.Values, key)
				r.Values[declared] = value
			}
		}
	}
}

// effect turns what was read into writes, with those that are only implied: of
// the members that a whole collection leaves out, or that an edit replaces.
func (r *reading) effect(v View) Effect {
	for _, settings := range []Settings{v.State.Declared, v.State.Observed, v.Written} {
		for key := range settings.Values {
			if key.Member() && r.Get(key) == Absent {
				r.Values[key] = Absent
			}
		}
	}
	known := func(id string) (Key, bool) {
		key := cmp.Or(v.Written.IDs[id], v.State.Observed.IDs[id], v.State.Declared.IDs[id])
		return key, key != ""
	}
	for _, member := range r.byID {
		key, ok := known(member.id)
		if _, described := r.IDs[member.id]; !ok && !described {
			key, ok = memberKey(member.setting, member.id), true
		}
		if ok {
			r.Values[key] = member.value
		}
	}
	replaces := map[Key]Key{}
	var edited []Key
	for _, id := range slices.Sorted(maps.Keys(r.IDs)) {
		key := r.IDs[id]
		if old, ok := known(id); ok && old != key && r.Values[key] != Absent {
			// An edit does not say whether its rule is inbound or outbound.
			delete(r.Values, key)
			key = Key(old.Setting()) + key[len(key.Setting()):]
			r.IDs[id], edited = key, append(edited, key)
			if key != old {
				replaces[key] = old
			}
		}
	}
	// Removals come first, since two rules may trade places in one call.
	for _, old := range replaces {
		r.Values[old] = Absent
	}
	for _, key := range edited {
		r.Values[key] = Present
	}
	effect := Effect{IDs: r.IDs}
	for _, key := range Keys(r.Settings) {
		effect.Writes = append(effect.Writes, Write{Key: key, Value: r.Values[key], Replaces: replaces[key]})
	}
	return effect
}
