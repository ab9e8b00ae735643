package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A place is where in its file an entry stands, or the nearest place around it.
type place struct{ *yaml.Node }

func (p place) in(name string) place {
	for i := 0; p.Kind == yaml.MappingNode && i+1 < len(p.Content); i += 2 {
		if p.Content[i].Value == name {
			return place{p.Content[i+1]}
		}
	}
	return p
}

func (p place) at(i int) place {
	if p.Kind == yaml.SequenceNode && i < len(p.Content) {
		return place{p.Content[i]}
	}
	return p
}

func (p place) mistake(format string, args ...any) error {
	if p.Line == 0 {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("line %d: %s", p.Line, fmt.Sprintf(format, args...))
}

// plain returns the first of the decoder's complaints, without Go's type names.
func plain(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = wrong.Errors[0]
	}
	message = regexp.MustCompile(`field (.*) not found in type .*`).ReplaceAllString(message, `"$1" is no key that belongs here`)
	message = regexp.MustCompile(`cannot unmarshal !!(\w+)(.*) into .*`).ReplaceAllString(message, `!!$1$2 does not belong here`)
	message = strings.NewReplacer("!!str", "text", "!!seq", "a list", "!!map", "a map", "!!", "the ",
		"start any token", "start any token, such as a tab or a backtick",
		"in this context", "in this context; look for a wrong indent, a colon without quotes or a no-break space").Replace(message)
	return fmt.Errorf("%s; docs/catalog.md gives the format", message)
}

// check returns the first mistake in a file's general rules.
func (f file) check(p place) error {
	for _, group := range slices.Sorted(maps.Keys(f.Services)) {
		if sources := f.Services[group]; len(sources) == 0 || strings.Contains(strings.Join(sources, ""), ".") {
			return p.in("services").in(group).mistake("group %q needs a list of eventSources without their domain, as in [logs]", group)
		}
	}
	for i, pattern := range f.Inert {
		if _, err := path.Match(pattern, ""); err != nil || !strings.Contains(pattern, ":") {
			return p.in("inert").at(i).mistake("%q needs the form service:Name, in which * stands for any text", pattern)
		}
	}
	return nil
}

// check returns the first mistake in entries that were added to the object.
func (o *Object) check(added Object, p place) error {
	if added.Service == "" || added.Name == "" {
		return p.mistake("an object needs a service and a name, such as s3 and bucket")
	}
	for _, name := range slices.Sorted(maps.Keys(added.Settings)) {
		switch shape := added.Settings[name].Shape; {
		case name == "" || strings.ContainsAny(name, "[]()"):
			return p.in("settings").in(name).mistake("setting %q needs a name without brackets", name)
		case !slices.Contains([]Shape{ShapeValue, ShapeMap, ShapeSet, ShapeRules}, shape):
			return p.in("settings").in(name).mistake("shape %q is unknown; use map, set or rules, or none for a single value", shape)
		}
	}
	for i, kind := range added.Kinds {
		p := p.in("kinds").at(i)
		switch {
		case strings.Count(kind.Kind, ".") != 1:
			return p.mistake("kind %q needs the first label of its group and no more, as in Bucket.s3", kind.Kind)
		case kind.Provider != "" && kind.Provider != upjet && kind.Provider != classic:
			return p.in("provider").mistake("provider %q is unknown; use upjet or classic, or none for both", kind.Provider)
		}
		if err := cmp.Or(o.checkAll(kind.Fields, p.in("fields")), o.checkAll(kind.Spec, p.in("spec")), o.checkAll(kind.Status, p.in("status"))); err != nil {
			return err
		}
	}
	for i, call := range added.Calls {
		p := p.in("calls").at(i)
		switch {
		case call.Name == "" || call.Target == "":
			return p.mistake("a call needs a name and a target, the parameter that names the %s", o.Name)
		case len(call.Sets) == 0 && !call.Creates && !call.Deletes && !call.ByName:
			return p.mistake("call %s does nothing; give it sets, creates, deletes or byName, or list it as inert", call.Name)
		}
		if err := o.checkAll(call.Sets, p.in("sets")); err != nil {
			return err
		}
	}
	return nil
}

func (o *Object) checkAll(mappings []Mapping, p place) error {
	for i, m := range mappings {
		p, filters := p.at(i), []string{"", "account", "cidr", "lower", "name"}
		rest := expand(m.Member+" "+m.Value, func(_, filter string) string {
			if slices.Contains(filters, filter) {
				return ""
			}
			return "{"
		})
		switch {
		case !o.lists(m.Setting):
			return p.mistake("setting %q is not among the settings of %s %s; add it there", m.Setting, o.Service, o.Name)
		case m.From == "" && m.Value == "" && m.Member == "" && m.ID == "" && !m.Absent && !m.Unknown && !m.Whole:
			return p.mistake("the mapping of %q gives no value; add from, value, absent or unknown", m.Setting)
		case m.As != "" && m.As != asBucketACL && m.As != asNetworkRule:
			return p.in("as").mistake("as %q is unknown; use %s or %s", m.As, asBucketACL, asNetworkRule)
		case m.Member != "" && o.shape(m.Setting) == ShapeValue:
			return p.mistake("setting %q has no members; give it the shape map or set", m.Setting)
		case strings.ContainsAny(rest, "{}"):
			return p.mistake("a template takes {path}, or {path:filter} with one of %s", strings.Join(filters[1:], ", "))
		}
	}
	return nil
}
