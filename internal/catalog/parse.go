package catalog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// parse returns no value for anything but JSON.
func parse(text drift.JSON) node {
	if text == "" {
		return node{}
	}
	p := parser{
		Decoder: jsontext.NewDecoder(bytes.NewBufferString(string(text)), jsontext.AllowDuplicateNames(true)),
		source:  string(text),
	}
	n, err := p.value()
	if err != nil {
		return node{}
	}
	return n
}

// A parser makes nodes whose texts are slices of the source, since parsing is
// most of the work of correlating.
type parser struct {
	*jsontext.Decoder
	source string
}

func (p parser) value() (node, error) {
	n := node{kind: p.PeekKind()}
	if n.kind != '{' && n.kind != '[' {
		var err error
		if n.text, err = p.scalar(); n.kind == 'n' {
			n = node{}
		}
		return n, err
	}
	if _, err := p.ReadToken(); err != nil {
		return node{}, err
	}
	names, items, numbered := make([]string, 0, 32), make([]node, 0, 32), false
	for next := p.PeekKind(); next != '}' && next != ']'; next = p.PeekKind() {
		var name string
		var err error
		if n.kind == '{' {
			if name, err = p.scalar(); err != nil {
				return node{}, err
			}
		}
		item, err := p.value()
		if err != nil {
			return node{}, err
		}
		if name == "xmlns" || name == "tag" && item.kind == '0' {
			numbered = numbered || name == "tag"
			continue // left over from XML
		}
		if n.kind == '{' {
			names = append(names, name)
		}
		items = append(items, item)
	}
	n.names, n.items = slices.Concat(names), slices.Concat(items)
	_, err := p.ReadToken()
	return n.unwrapped(numbered), err
}

func (p parser) scalar() (string, error) {
	raw, err := p.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(p.InputOffset())
	switch text := p.source[end-len(raw) : end]; {
	case text[0] != '"':
		return text, nil
	case !strings.Contains(text, `\`):
		return text[1 : len(text)-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(nil, raw)
	return string(unquoted), err
}

func (n node) unwrapped(numbered bool) node {
	if len(n.names) != 1 {
		return n
	}
	switch name, only := n.names[0], n.items[0]; {
	case name == "items" && only.kind == '[', name == "item" && !only.scalar():
		return only
	case name == "content" && numbered:
		return only
	}
	return n
}
