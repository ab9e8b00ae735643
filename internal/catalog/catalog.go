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
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/text"
)

//go:embed entries/*.yaml
var builtIn embed.FS

// maxFile is some twenty times the size of the built-in entries.
const maxFile = 1 << 20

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
func Load(files ...string) (*Catalog, error) {
	c := &Catalog{services: map[string][]string{}, kinds: map[string]kindOf{}, calls: map[string][]callOf{}}
	own, err := fs.Glob(builtIn, "entries/*.yaml")
	if err != nil {
		return nil, err
	}
	digest := sha256.New()
	for i, name := range slices.Concat(own, files) {
		read := readFile
		if i < len(own) {
			read = builtIn.ReadFile
		}
		content, err := read(name)
		if err == nil {
			err = c.add(content)
		}
		if err != nil {
			return nil, fmt.Errorf("catalog %s: %w", name, err)
		}
		digest.Write(content)
	}
	c.digest = hex.EncodeToString(digest.Sum(nil)[:16])
	return c, nil
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path", errors.Unwrap(err))
	}
	defer f.Close()
	r, err := text.Open(f)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if len(content) > maxFile {
		return nil, fmt.Errorf("it is larger than %d MB; split it", maxFile>>20)
	}
	return content, err
}

func (c *Catalog) add(content []byte) error {
	// The tree is read beside the entries, since only it knows their lines.
	trees, entries := yaml.NewDecoder(bytes.NewReader(content)), yaml.NewDecoder(bytes.NewReader(content))
	entries.KnownFields(true)
	for {
		var tree yaml.Node
		var f file
		err := trees.Decode(&tree)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = entries.Decode(&f)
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
