package catalog

import (
	"cmp"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog/document"
)

// A Mapping reads one setting from a spec, a status or a call.
type Mapping struct {
	Setting string `yaml:"setting"`
	// Each is the path of a list. The other paths are then read in each of its
	// elements, and failing that in the whole.
	Each string `yaml:"each"`
	// From is the path of the value. Value gives it as a template instead, and
	// Absent says that the setting, or the members named, are removed.
	From   string `yaml:"from"`
	Value  string `yaml:"value"`
	Absent bool   `yaml:"absent"`
	// Unknown says that the setting changes, to a value that the call does not give.
	Unknown bool `yaml:"unknown"`
	// As names a reader for what From finds, where no path can give the value.
	As string `yaml:"as"`
	// Values translates what was read.
	Values map[string]string `yaml:"values"`
	// Member is the template of a member's name, and ID the path of its ID in the cloud.
	Member string `yaml:"member"`
	ID     string `yaml:"id"`
	// Whole says that what is not there is absent, and not merely unsaid.
	Whole bool `yaml:"whole"`
	// When and Unless hold paths with the values that they must or must not
	// have. A * is any value, and what is missing is false.
	When   map[string]string `yaml:"when"`
	Unless map[string]string `yaml:"unless"`
}

// Paths returns every path that the mapping reads, as written.
func (m Mapping) Paths() []string {
	paths := make([]string, 0, 4)
	add := func(alternatives, _ string) string {
		for path := range strings.SplitSeq(alternatives, "|") {
			if path != "" && path[0] != '=' {
				paths = append(paths, path)
			}
		}
		return ""
	}
	for _, alternatives := range [...]string{m.Each, m.From, m.ID} {
		add(alternatives, "")
	}
	expand(m.Member, add)
	expand(m.Value, add)
	return paths
}

// A Reading gathers the settings that mappings find in one document.
type Reading struct {
	Settings
	// Declined means that some mapping's conditions did not hold.
	Declined bool

	object  *Object
	dialect *Dialect
	doc     document.Node
	self    []string
	// byID holds the members that were named by nothing but their ID.
	byID []identified
}

// NewReading begins to read a document about a resource of the kind. A firewall's
// rule may refer to the resource itself by the names in self.
func (k Kind) NewReading(doc document.Node, self []string) *Reading {
	return &Reading{Settings: newSettings(), object: k.Object, dialect: k.dialect, doc: doc, self: self}
}

// Apply reads the setting of a call's mapping.
func (r *Reading) Apply(m Mapping) { r.apply(m, r.object.Shape(m.Setting), false) }

type identified struct {
	setting, id string
	value       Value
}

// apply reads a mapping's setting. If complete, a collection that is there at
// all is there in whole.
func (r *Reading) apply(m Mapping, shape Shape, complete bool) {
	elements, present := r.doc.All(cmp.Or(m.Each, "."))
	if m.Each == "" {
		elements, present = []document.Node{r.doc}, false
	}
	applies := m.Each != "" && r.holds(m, r.doc)
	for _, element := range elements {
		if r.holds(m, element) {
			applies = true
			present = r.read(m, shape, element) || present
		} else {
			r.Declined = true
		}
	}
	switch {
	case !applies:
	case shape == ShapeValue:
		if _, ok := r.Values[Key(m.Setting)]; !ok && m.Whole {
			r.Values[Key(m.Setting)] = Absent
		}
	case m.Whole, complete && present, m.Absent && len(m.Paths()) == 0:
		r.Whole[m.Setting] = true
	}
}

func (r *Reading) holds(m Mapping, element document.Node) bool {
	is := func(path, want string) bool {
		values, _ := r.all(element, path)
		if len(values) == 0 {
			return want == "false"
		}
		return want == "*" || strings.EqualFold(strings.Trim(string(SetOf(values)), `"`), want)
	}
	for path, want := range m.When {
		if !is(path, want) {
			return false
		}
	}
	for path, want := range m.Unless {
		if is(path, want) {
			return false
		}
	}
	return true
}

func (r *Reading) all(element document.Node, path string) ([]document.Node, bool) {
	if path == "" {
		return nil, false
	}
	if values, present := element.All(path); present {
		return values, true
	}
	return r.doc.All(path)
}

func (r *Reading) text(element document.Node, template string) string {
	return strings.Join(strings.Fields(expand(template, func(path, filter string) string {
		values, _ := r.all(element, path)
		texts := make([]string, len(values))
		for i, value := range values {
			switch {
			case !value.IsScalar():
				texts[i] = string(ValueOf(value))
			case filter != "":
				texts[i] = r.dialect.Filters[filter](value.Text)
			default:
				texts[i] = value.Text
			}
		}
		return strings.Join(Union(texts), ",")
	})), " ")
}

// read takes in one element, and reports whether the mapping's path is in it.
func (r *Reading) read(m Mapping, shape Shape, element document.Node) bool {
	from, present := r.all(element, m.From)
	value := SetOf(from)
	switch {
	case m.Absent:
		value = Absent
	case m.Unknown:
		value = Unknown
	case m.As != "" && len(from) > 0:
		value = r.dialect.Readers[m.As](from)
	case m.Value != "":
		value = TextValue(r.text(element, m.Value))
		if value == Absent {
			return false // none of the template's paths is there
		}
	case shape == ShapeSet || shape == ShapeRules:
		value = Present
	case !present && m.Member != "":
		value = Unknown
	}
	if translated, ok := m.Values[strings.Trim(string(value), `"`)]; ok {
		value = TextValue(translated)
	}

	members := map[string]Value{}
	switch {
	case shape == ShapeValue:
		if present || m.From == "" {
			r.Values[Key(m.Setting)] = value
		}
		return present
	case m.Member != "":
		members[r.text(element, m.Member)] = value
	case shape == ShapeMap:
		members = pairs(from, m.Absent)
	default:
		for _, item := range from {
			for _, member := range r.members(shape, item) {
				members[member] = value
			}
		}
	}
	delete(members, "")
	var id string
	if m.ID != "" {
		id = r.text(element, "{"+m.ID+"}")
	}
	for member, value := range members {
		r.Values[MemberKey(m.Setting, member)] = value
		if id != "" && len(members) == 1 {
			r.IDs[id] = MemberKey(m.Setting, member)
		}
	}
	if id != "" && len(members) == 0 {
		r.byID = append(r.byID, identified{m.Setting, id, value})
	}
	return present
}

func (r *Reading) members(shape Shape, item document.Node) []string {
	if shape == ShapeRules {
		return r.dialect.Rules(item, r.self)
	}
	return []string{item.Text}
}

// pairs reads tags and the like: a map, a list of keys with values, or of keys alone.
func pairs(items []document.Node, absent bool) map[string]Value {
	members := map[string]Value{}
	add := func(key string, value document.Node) {
		switch {
		case strings.HasPrefix(key, "aws:"): // reserved tags, which nobody can declare or change
		case absent:
			members[key] = Absent
		case value.Kind == '{' || value.Kind == '[':
			members[key] = ValueOf(value)
		default:
			members[key] = Quoted(value.Text)
		}
	}
	for _, item := range items {
		key := item.First("key|tagKey")
		_, valued := item.All("value|tagValue")
		switch {
		case item.IsScalar():
			add(item.Text, document.Node{})
		case key != "" && (valued || absent || len(items) > 1):
			add(key, document.Scalar(item.First("value|tagValue")))
		default:
			for i, name := range item.Names {
				add(name, item.Items[i])
			}
		}
	}
	return members
}

// expand fills in a template's {path} and {path:filter}.
func expand(template string, fill func(path, filter string) string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(template, "{")
		inside, after, ok := strings.Cut(rest, "}")
		if !ok {
			return out.String() + template
		}
		path, filter, _ := strings.Cut(inside, ":")
		out.WriteString(before + fill(path, filter))
		template = after
	}
}
