package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// The two families of AWS provider.
const (
	upjet   = "upjet"
	classic = "classic"
)

// A Kind is what the catalog knows of a kind of managed resource, of any cloud.
type Kind struct {
	catalog  *Catalog
	entry    KindEntry
	object   *Object // without settings if the kind has no entry
	name     string  // in lower case
	services []string
	global   bool
}

// Kind returns what is known of a resource's kind.
func (c *Catalog) Kind(r drift.Resource) Kind {
	return c.read.kinds.recall([2]string{r.APIVersion, r.Kind}, func([2]string) Kind { return c.kindOf(r) })
}

func (c *Catalog) kindOf(r drift.Resource) Kind {
	k := Kind{catalog: c, object: &Object{Name: r.Kind}, name: strings.ToLower(r.Kind)}
	group, domain, _ := strings.Cut(r.Group(), ".")
	if !strings.HasPrefix(domain, "aws.") {
		return k
	}
	provider := upjet
	if domain == "aws.crossplane.io" {
		provider = classic
	}
	k.global = slices.Contains(c.global, group) || slices.Contains(c.global, r.Kind+"."+group)
	if k.services = c.services[group]; k.services == nil {
		k.services = []string{group}
	}
	if found, ok := c.kinds[kindName(provider, r.Kind+"."+group)]; ok {
		k.entry, k.object, k.services = found.KindEntry, found.object, []string{found.object.Service}
	}
	return k
}

// Part reports whether an entry makes the kind a part of another object, as a
// policy is of its bucket.
func (k Kind) Part() bool { return k.entry.Parent != "" }

// ByID reports whether the provider puts back a rule that was edited in place.
func (k Kind) ByID() bool { return k.entry.ByID }

// Lists reports whether a setting counts as drift where no spec declares it.
func (k Kind) Lists(key Key) bool {
	return k.services != nil && k.object.lists(key.Setting()) && !k.object.Settings[key.Setting()].Automatic
}

// Lasting reports whether a change to a setting outlives the resource's re-creation.
func (k Kind) Lasting(key Key) bool { return k.object.Settings[key.Setting()].Lasting }

// Path returns the field of forProvider, or else of atProvider, that holds a setting.
func (k Kind) Path(key Key) string {
	setting := key.Setting()
	for _, m := range slices.Concat(k.entry.Spec, k.entry.Fields, k.entry.Status) {
		if paths := m.Paths(); m.Setting == setting && len(paths) > 0 && paths[0] != "." && (m.Each != "" || m.Member == "") {
			return paths[0] + string(key[len(setting):])
		}
	}
	return string(key)
}

// A State is an observation read as settings.
type State struct {
	Declared, Observed Settings
	// Pending means that AWS holds changes which it has yet to apply.
	Pending bool
	initial Settings
	name    string // the spec's field of that name
}

// Left reports whether the spec leaves a setting to others, by naming it only
// in initProvider.
func (s State) Left(key Key) bool {
	if _, declared := s.Declared.Values[key]; declared {
		return false
	}
	_, initial := s.initial.Values[key]
	return initial || key.Setting() != tags && s.initial.Has(key) && !s.Declared.Has(key)
}

// State reads an observation's spec and status.
func (k Kind) State(o drift.Observation) State {
	return k.catalog.read.states.recall(shown{
		apiVersion: o.Resource.APIVersion, kind: o.Resource.Kind, name: o.ExternalName,
		spec: o.ForProvider, initial: o.InitProvider, status: o.AtProvider,
	}, k.state)
}

func (k Kind) state(o shown) State {
	spec, status := k.catalog.parse(o.spec), k.catalog.parse(o.status)
	self := append(spec.texts(cmp.Or(k.entry.Parent, "id")), o.name)
	read := func(doc node, more []Mapping, whole bool) Settings {
		r := reading{Settings: newSettings(), doc: doc.with(externalName, scalar(o.name)), self: self}
		k.read(&r, more, whole)
		return r.Settings
	}
	state := State{name: spec.first("name")}
	state.Declared = k.catalog.read.specs.recall(shown{apiVersion: o.apiVersion, kind: o.kind, name: o.name, spec: o.spec},
		func(shown) Settings { return read(spec, k.entry.Spec, false) })
	if !status.blank() {
		state.Observed = read(status, k.entry.Status, true)
		state.Pending = k.entry.Pending != "" && valueOf(status.member(k.entry.Pending)) != Absent
	}
	if k.Part() {
		// A part that shows other members than it declares has lost its own.
		shown := state.Observed.named()
		for key := range state.Declared.Values {
			if _, ok := state.Observed.Values[key]; !ok && shown[key.Setting()] {
				state.Observed.Values[key] = Absent
			}
		}
	}
	if initial := k.catalog.parse(o.initial); !initial.empty() {
		state.Declared.Values, state.Declared.Whole = maps.Clone(state.Declared.Values), maps.Clone(state.Declared.Whole)
		state.initial = read(initial, k.entry.Spec, false)
		maps.DeleteFunc(state.initial.Values, func(_ Key, value Value) bool { return value == Absent })
		// What a mapping only implies of forProvider gives way to what initProvider names.
		declared := state.Declared.named()
		for key := range state.initial.Values {
			if state.Declared.Values[key] == Absent {
				delete(state.Declared.Values, key)
			}
			if !declared[key.Setting()] {
				delete(state.Declared.Whole, key.Setting())
			}
		}
	}
	return state
}

const externalName = "externalName"

// read reads a spec or a status with the kind's Fields and some more mappings.
func (k Kind) read(r *reading, more []Mapping, whole bool) {
	mapped := []string{externalName, "region", "tagsAll", "effectiveLabels", "terraformLabels"}
	for i, m := range slices.Concat(more, k.entry.Fields) {
		m.Whole = m.Whole || whole && i < len(more)
		r.apply(m, k.object.shape(m.Setting), !k.Part())
		mapped = append(mapped, m.Paths()...)
	}
	for _, name := range []string{tags, "labels"} {
		// Some clouds have tags that are a plain list, which is then a plain value.
		if items, _ := r.doc.all(name); !under(mapped, name) && (len(items) == 0 || !items[0].scalar()) {
			r.apply(Mapping{Setting: name, From: name}, ShapeMap, true)
			mapped = append(mapped, name)
		}
	}
	if k.Part() {
		return
	}
	for path, value := range flatten(r.doc.without(mapped...)) {
		if _, taken := r.Values[Key(path)]; !taken && !under(mapped, path) && !reference(path) && k.object.shape(path) == ShapeValue {
			r.Values[Key(path)] = value
		}
	}
}

// under reports whether a path is one of some paths, or lies below one.
func under(paths []string, path string) bool {
	return slices.ContainsFunc(paths, func(p string) bool {
		return len(path) >= len(p) && strings.EqualFold(path[:len(p)], p) && (len(path) == len(p) || path[len(p)] == '.')
	})
}

// reference reports whether a field only tells Crossplane where to find a value.
func reference(path string) bool {
	// A selector may also be a setting, as a trail's eventSelector is.
	return slices.ContainsFunc([]string{"Ref.", "Refs.", "Selector.match", "Selector.policy.", "Selector.namespace"},
		func(mark string) bool { return strings.Contains(path, mark) })
}

// A Claim is what a part declares of its parent.
type Claim struct {
	Settings
	// Kind and Name let a part without an entry claim the calls that are named after it.
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
}

// Claim returns the settings of its parent that an observed part declares.
func (k Kind) Claim(state State) Claim {
	if !k.Part() {
		return Claim{Kind: k.name, Name: state.name}
	}
	claim := Claim{Settings: newSettings()}
	for _, m := range slices.Concat(k.entry.Spec, k.entry.Fields) {
		if state.Declared.Whole[m.Setting] {
			claim.Whole[m.Setting] = true
		}
		for key, value := range state.Declared.Values {
			if key.Setting() == m.Setting {
				claim.Values[key] = value
			}
		}
	}
	maps.Copy(claim.IDs, state.Declared.IDs)
	for id, key := range state.Observed.IDs {
		if claim.Has(key) {
			claim.IDs[id] = key
		}
	}
	return claim
}
