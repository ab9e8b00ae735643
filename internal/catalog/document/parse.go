package document

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Parse returns no value for anything but JSON.
func Parse(text drift.JSON) Node {
	if text == "" {
		return Node{}
	}
	p := parser{
		Decoder: jsontext.NewDecoder(bytes.NewBufferString(string(text)), jsontext.AllowDuplicateNames(true)),
		source:  string(text),
	}
	n, err := p.value()
	if err != nil {
		return Node{}
	}
	return n
}

// A parser makes nodes whose texts are slices of the source, since parsing is
// most of the work of correlating.
type parser struct {
	*jsontext.Decoder
	source string
}

func (p parser) value() (Node, error) {
	n := Node{Kind: p.PeekKind()}
	if n.Kind != '{' && n.Kind != '[' {
		text, err := p.scalar()
		if n.Kind == 'n' {
			return Node{}, err
		}
		return Node{Kind: n.Kind, Text: text}, err
	}
	_, err := p.ReadToken()
	if err != nil {
		return Node{}, err
	}
	names, items, numbered := make([]string, 0, 32), make([]Node, 0, 32), false
	for next := p.PeekKind(); next != '}' && next != ']'; next = p.PeekKind() {
		var name string
		if n.Kind == '{' {
			name, err = p.scalar()
			if err != nil {
				return Node{}, err
			}
		}
		item, err := p.value()
		if err != nil {
			return Node{}, err
		}
		if name == "xmlns" || name == "tag" && item.Kind == '0' {
			numbered = numbered || name == "tag"
			continue // left over from XML
		}
		if n.Kind == '{' {
			names = append(names, name)
		}
		items = append(items, item)
	}
	n.Names, n.Items = slices.Concat(names), slices.Concat(items)
	_, err = p.ReadToken()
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

func (n Node) unwrapped(numbered bool) Node {
	if len(n.Names) != 1 {
		return n
	}
	switch name, only := n.Names[0], n.Items[0]; {
	case name == "items" && only.Kind == '[', name == "item" && !only.IsScalar():
		return only
	case name == "content" && numbered:
		return only
	}
	return n
}
