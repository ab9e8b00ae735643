// Package catalog knows what AWS calls and managed resources mean. It reads
// specs, statuses and calls as values of the same settings, so that they can be
// compared: by general rules for any kind, and exactly where it has an entry.
package catalog

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/text"
)

//go:embed entries/*.yaml
var builtIn embed.FS

// A Catalog does not change once loaded, and is safe for concurrent use.
type Catalog struct {
	digest   string
	services map[string][]string
	global   []string
	caseless []string
	within   []string
	inert    []string
	noise    []string
	objects  []*Object
	kinds    map[string]kindOf   // by provider and lower-case Kind.group
	calls    map[string][]callOf // by service:Name

	// read is empty unless the catalog is Remembering.
	read memories
}

type kindOf struct {
	KindEntry
	object *Object
}

type callOf struct {
	CallEntry
	object *Object
}

// Load returns the built-in entries with those of the user's files, which
// replace entries for the same kind or call.
func Load(paths ...string) (*Catalog, error) {
	files, err := Read(paths...)
	if err != nil {
		return nil, err
	}
	return Parse(files...)
}

// Read returns the user's files, for Parse.
func Read(paths ...string) ([]text.File, error) {
	var files []text.File
	for _, path := range paths {
		file, err := text.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("catalog %s: %w", path, err)
		}
		files = append(files, file)
	}
	return files, nil
}

// Parse is Load for files that have been read.
func Parse(files ...text.File) (*Catalog, error) {
	c := &Catalog{services: map[string][]string{}, kinds: map[string]kindOf{}, calls: map[string][]callOf{}}
	names, err := fs.Glob(builtIn, "entries/*.yaml")
	if err != nil {
		return nil, err
	}
	own := make([]text.File, len(names))
	for i, name := range names {
		content, err := builtIn.ReadFile(name)
		if err != nil {
			return nil, err
		}
		own[i] = text.File{Name: name, Text: string(content)}
	}
	digest := sha256.New()
	for i, file := range append(own, files...) {
		if err := c.add([]byte(file.Text), i >= len(own)); err != nil {
			return nil, fmt.Errorf("catalog %s: %w", file.Name, err)
		}
		digest.Write([]byte(file.Text))
	}
	c.digest = hex.EncodeToString(digest.Sum(nil)[:16])
	return c, nil
}

func (c *Catalog) add(content []byte, users bool) error {
	// The tree is read beside the entries, since only it knows their lines. That
	// would double the time of every start, so built-in entries go without.
	trees, entries := yaml.NewDecoder(bytes.NewReader(content)), yaml.NewDecoder(bytes.NewReader(content))
	entries.KnownFields(true)
	for {
		var f file
		tree := yaml.Node{Content: []*yaml.Node{{}}}
		err := entries.Decode(&f)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && users {
			err = trees.Decode(&tree)
		}
		if err != nil {
			return plain(err)
		}
		if err := f.check(place{tree.Content[0]}); err != nil {
			return err
		}
		c.within = append(c.within, f.Within...)
		maps.Copy(c.services, f.Services)
		c.global, c.caseless = append(c.global, f.Global...), append(c.caseless, f.Caseless...)
		c.inert, c.noise = append(c.inert, f.Inert...), append(c.noise, f.Noise...)
		for i, object := range f.Objects {
			if err := c.merge(object).check(object, place{tree.Content[0]}.in("objects").at(i)); err != nil {
				return err
			}
		}
	}
}

func (c *Catalog) merge(add Object) *Object {
	add.Service = strings.TrimSuffix(strings.ToLower(add.Service), ".amazonaws.com")
	i := slices.IndexFunc(c.objects, func(o *Object) bool { return o.Service == add.Service && strings.EqualFold(o.Name, add.Name) })
	if i < 0 {
		i, c.objects = len(c.objects), append(c.objects, &Object{Service: add.Service, Name: add.Name, Settings: map[string]Setting{}})
	}
	object := c.objects[i]
	maps.Copy(object.Settings, add.Settings)
	object.Kinds, object.Calls = append(object.Kinds, add.Kinds...), append(object.Calls, add.Calls...)
	for _, kind := range add.Kinds {
		for _, provider := range []string{upjet, classic} {
			if kind.Provider == "" || kind.Provider == provider {
				c.kinds[kindName(provider, kind.Kind)] = kindOf{kind, object}
			}
		}
	}
	for _, call := range add.Calls {
		name := callName(object.Service, call.Name)
		others := slices.DeleteFunc(c.calls[name], func(e callOf) bool { return e.object == object })
		c.calls[name] = append(others, callOf{call, object})
	}
	return object
}

func kindName(provider, kind string) string { return provider + "/" + strings.ToLower(kind) }

func callName(service, name string) string { return strings.ToLower(service + ":" + name) }

// Digest changes whenever an entry does.
func (c *Catalog) Digest() string { return c.digest }

// Objects returns the entries, for documents and tests. They must not be changed.
func (c *Catalog) Objects() []*Object { return c.objects }
