package catalog

import (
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
		doc := documentOf(call)
		for _, entry := range entries {
			names = append(names, doc.texts(entry.Target)...)
		}
	}
	return handles(call.Service(), names)
}

const response = "response"

func documentOf(call drift.Call) node {
	return body(call.Request, call.Name+"Request").with(response, body(call.Response, call.Name+"Response"))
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
	doc := documentOf(call)
	for field, value := range id.Within {
		if named := doc.first(field); named != "" && parseIdentifier(named).name != parseIdentifier(value).name {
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
		if entry.object == k.object && slices.ContainsFunc(doc.texts(entry.Target), names) {
			return k.exact(entry.CallEntry, doc, v), true
		}
	}
	if len(entries) > 0 && k.entry.Kind != "" {
		return Effect{}, false // the entries say what the call changes, and it is not this
	}
	effect, about := k.general(call, doc, v)
	if about && slices.ContainsFunc(k.catalog.inert, func(pattern string) bool {
		inert, _ := path.Match(strings.ToLower(pattern), callName(call.Service(), call.Name))
		return inert
	}) {
		return Effect{}, true
	}
	return effect, about
}

// exact reads a call by its entry.
func (k Kind) exact(entry CallEntry, doc node, v View) Effect {
	r := reading{Settings: newSettings(), doc: doc, self: slices.Concat(v.Identity.Names, v.Identity.Parents)}
	read := slices.Concat(entry.Ignore, strings.Split(entry.Target, "|"))
	later, _ := doc.all(entry.Pending + ".")
	pending := map[string]bool{}
	isPending := func(param string) bool {
		return entry.Pending != "" && len(later) > 0 && later[0].member(leaf(param)).kind != 0
	}
	for _, m := range entry.Sets {
		r.apply(m, k.object.shape(m.Setting), false)
		read = append(read, m.Paths()...)
		pending[m.Setting] = slices.ContainsFunc(m.Paths(), isPending)
	}
	if entry.ByName {
		fields := k.fields(v)
		for param, value := range k.parameters(doc, read) {
			key, ok := fields.find(param)
			if !ok {
				key = Key(param)
			}
			if _, set := r.Values[key]; !set {
				r.Values[key], pending[key.Setting()] = value, isPending(param)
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
	case entry.Creates:
		r.Values[Exists] = Present
	case entry.Deletes:
		r.Values[Exists] = Absent
	}
	effect := r.effect(v)
	effect.OnParent = k.Part()
	for i, write := range effect.Writes {
		effect.Writes[i].Pending = pending[write.Key.Setting()]
	}
	if len(effect.Writes) == 0 && doc.member("omitted").kind != 0 {
		effect.Rest = &Write{Key: Key("(" + entry.Name + ")"), Value: Unknown} // too large for CloudTrail to log
	}
	return effect
}

// effect turns what was read into writes, with those that are only implied: of
// the members that a whole collection leaves out, or that an edit replaces.
func (r *reading) effect(v View) Effect {
	for _, key := range Keys(v.State.Declared, v.State.Observed, v.Written) {
		if _, set := r.Values[key]; !set && r.Has(key) {
			r.Values[key] = Absent
		}
	}
	known := func(id string) (Key, bool) {
		if key, ok := v.Written.IDs[id]; ok {
			return key, true
		}
		key, ok := v.State.Observed.IDs[id]
		return key, ok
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
	for _, id := range slices.Sorted(maps.Keys(r.IDs)) {
		key := r.IDs[id]
		if old, ok := known(id); ok && old != key && r.Values[key] != Absent {
			// An edit does not say whether its rule is inbound or outbound.
			delete(r.Values, key)
			key = Key(old.Setting()) + key[len(key.Setting()):]
			r.Values[old] = Absent
			r.Values[key], r.IDs[id], replaces[key] = Present, key, old
		}
	}
	effect := Effect{IDs: r.IDs}
	for _, key := range Keys(r.Settings) {
		effect.Writes = append(effect.Writes, Write{Key: key, Value: r.Values[key], Replaces: replaces[key]})
	}
	return effect
}
