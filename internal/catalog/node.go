package catalog

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A node is a JSON value without the wrappers in which AWS logs lists and
// scalars, so that one path reads a spec, a status and a call alike.
type node struct {
	kind  jsontext.Kind // zero for a value that is not there
	text  string        // of a scalar
	names []string      // of an object's members
	items []node        // an object's values or a list's elements
}

// body returns a request or response without the member named after the call,
// in which newer EC2 calls hold everything.
func body(text drift.JSON, wrapper string) node {
	n := parse(text)
	if inner := n.member(wrapper); inner.kind == '{' {
		return inner
	}
	return n
}

func scalar(text string) node { return node{kind: '"', text: text} }

func (n node) scalar() bool { return n.kind != 0 && n.kind != '{' && n.kind != '[' }

func (n node) empty() bool { return n.text == "" && len(n.items) == 0 }

// blank reports whether there is no text anywhere in the value.
func (n node) blank() bool {
	return n.text == "" && !slices.ContainsFunc(n.items, func(item node) bool { return !item.blank() })
}

// member finds a member whatever the case of its name. Of several it takes one
// that holds something: S3 logs the empty query parameter "tagging" beside the
// body's "Tagging".
func (n node) member(name string) (found node) {
	for i, have := range n.names {
		if len(have) != len(name) || !strings.EqualFold(have, name) {
			continue
		}
		if found = n.items[i]; !found.empty() {
			break
		}
	}
	return found
}

// with returns an object with one more member.
func (n node) with(name string, value node) node {
	if n.kind != '{' {
		n = node{kind: '{'}
	}
	n.names, n.items = slices.Concat(n.names, []string{name}), slices.Concat(n.items, []node{value})
	return n
}

// without returns an object that lacks some members.
func (n node) without(names ...string) node {
	out := node{kind: '{', names: make([]string, 0, len(n.names)), items: make([]node, 0, len(n.names))}
	for i, name := range n.names {
		if !under(names, name) {
			out.names, out.items = append(out.names, name), append(out.items, n.items[i])
		}
	}
	return out
}

// elements returns a list's elements, and any other value as a list of one.
func (n node) elements() []node {
	switch n.kind {
	case 0:
		return nil
	case '[':
		return n.items
	}
	return []node{n}
}

// all returns the values at a dotted path, which passes through lists. Of
// several paths joined by "|", the first that leads to more than an empty value
// is taken. The path "." is the node itself, and "=text" is that text.
func (n node) all(paths string) (values []node, present bool) {
	for path := range strings.SplitSeq(paths, "|") {
		if text, literal := strings.CutPrefix(path, "="); literal {
			return []node{scalar(text)}, true
		}
		values, present = n.gather(path, values, present)
		if len(values) > 0 {
			break
		}
	}
	return values, present
}

// gather adds the values at one path to those that were found before.
func (n node) gather(path string, values []node, present bool) ([]node, bool) {
	name, rest, _ := strings.Cut(strings.TrimLeft(path, "."), ".")
	elements := n.items
	if n.kind != '[' {
		elements = []node{n}
	}
	for _, element := range elements {
		if name == "" && !element.empty() {
			values = append(values, element)
		} else if member := element.member(name); name != "" && member.kind != 0 {
			values, present = member.gather(rest, values, present)
		}
	}
	return values, present || name == "" && n.kind != 0
}

// texts returns the scalars at a path.
func (n node) texts(paths string) []string {
	values, _ := n.all(paths)
	var texts []string
	for _, value := range values {
		if value.scalar() {
			texts = append(texts, value.text)
		}
	}
	return texts
}

// first returns the first scalar at a path, if there is one.
func (n node) first(paths string) string {
	if texts := n.texts(paths); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

// has reports whether any text in the value passes a test.
func (n node) has(test func(string) bool) bool {
	return test(n.text) || slices.ContainsFunc(n.items, func(item node) bool { return item.has(test) })
}
