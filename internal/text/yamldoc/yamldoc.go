// Package yamldoc reads YAML that people write by hand. It refuses the keys that
// it was not told of, and every error names its line.
package yamldoc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Each passes on the mapping at the top of each document in a file.
func Each(content string, keys []string, take func(Entry) error) error {
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s; it is not valid YAML", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		top, err := EntryOf(document.Content[0], keys...)
		if err == nil {
			err = take(top)
		}
		if err != nil {
			return err
		}
	}
}

// A Scalar is a value with its place.
type Scalar struct {
	Text string
	Line int
	// Block means that the text begins on the next line, after | or >.
	Block bool
}

// At returns a node's text, which is empty for a list or a mapping.
func At(node *yaml.Node) Scalar {
	line := node.Line
	node = cmp.Or(node.Alias, node)
	return Scalar{
		Text: strings.TrimSpace(node.Value), Line: line, Block: node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0,
	}
}

// Errorf returns an error at the value's line.
func (s Scalar) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", s.Line, fmt.Sprintf(format, args...))
}

// An Entry is a mapping whose keys have been checked.
type Entry struct {
	Scalar
	Values map[string]*yaml.Node
}

// EntryOf reads a mapping that may have the given keys, in any letter case and
// with or without hyphens or underscores between their words.
func EntryOf(node *yaml.Node, keys ...string) (Entry, error) {
	e := Entry{At(node), map[string]*yaml.Node{}}
	node = cmp.Or(node.Alias, node)
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		return e, e.Errorf("expected lines of \"key: value\" with the keys %s", strings.Join(keys, ", "))
	}
	joined := strings.NewReplacer("-", "", "_", "")
	for pair := range slices.Chunk(node.Content, 2) {
		given := At(pair[0])
		switch i := slices.IndexFunc(keys, func(key string) bool {
			return strings.EqualFold(key, joined.Replace(given.Text))
		}); {
		case i < 0:
			return e, given.Errorf("%q is none of %s", given.Text, strings.Join(keys, ", "))
		case e.Values[keys[i]] != nil:
			return e, given.Errorf("%s is given twice", keys[i])
		default:
			e.Values[keys[i]] = cmp.Or(pair[1].Alias, pair[1])
		}
	}
	return e, nil
}

// List returns the items under a key. A single value is a list of one.
func (e Entry) List(key string) []*yaml.Node {
	switch node := e.Values[key]; {
	case node == nil || node.Tag == "!!null":
		return nil
	case node.Kind != yaml.SequenceNode:
		return []*yaml.Node{node}
	default:
		return node.Content
	}
}

// Get returns the value of a key, which must be text if the key is there.
func (e Entry) Get(key string, required bool) (Scalar, error) {
	node := e.Values[key]
	switch {
	case node == nil && required:
		return Scalar{}, e.Errorf("%s is missing", key)
	case node == nil:
		return Scalar{}, nil
	case node.Kind != yaml.ScalarNode || node.Tag == "!!null" || At(node).Text == "":
		return Scalar{}, At(node).Errorf("%s needs one value, in quotes if it begins with a bracket", key)
	}
	return At(node), nil
}
