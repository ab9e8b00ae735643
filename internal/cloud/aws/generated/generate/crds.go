package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/parallel"
)

// maxDepth is how many blocks deep fields and parameters are followed. Some schemas
// are recursive, and what lies deeper is still seen in Kubernetes.
const maxDepth = 5

// A crd is a kind of managed resource as its provider declares it.
type crd struct {
	provider, group, kind string
	terraform             string // its resource in Terraform, if it has one
	fields                []leaf // of forProvider
	shown                 []leaf // the texts at the top of atProvider
}

func (c crd) name() string { return c.kind + "." + c.group }

// A leaf is a field or a parameter that holds a value, and not only other leaves.
type leaf struct {
	names []string
	// logged are the names as a call spells them, which an API model may give too.
	logged   []string
	sort     valueSort
	list     bool // it is a list, or lies in one
	required bool
	// untyped means that it is given as a text whatever it is, as an attribute is.
	untyped bool
	enum    []string
	// each counts the names up to the first list of blocks, if there is one.
	each int
}

type valueSort int

const (
	text valueSort = iota
	number
	boolean
	dictionary
	// choice is a block that says which of its empty blocks is there: allow, or block.
	choice
)

func (l leaf) path() string { return strings.Join(l.names, ".") }
func (l leaf) last() string { return l.names[len(l.names)-1] }

type schema struct {
	Type                 string            `yaml:"type"`
	Properties           map[string]schema `yaml:"properties"`
	Items                *schema           `yaml:"items"`
	AdditionalProperties *schema           `yaml:"additionalProperties"`
}

type definition struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Schema struct {
				Root schema `yaml:"openAPIV3Schema"`
			}
		}
	}
}

// readCRDs returns the kinds of one provider. The namespaced kinds repeat them.
func readCRDs(provider, folder, domain string) ([]crd, error) {
	paths, _ := filepath.Glob(filepath.Join(folder, "package/crds/*."+domain+"_*.yaml"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no CRDs; run scripts/catalog-sources", folder)
	}
	terraform, err := terraformNames(folder)
	if err != nil {
		return nil, err
	}
	crds, errs := make([]crd, len(paths)), make([]error, len(paths))
	parallel.Each(len(paths), func(i int) {
		crds[i], errs[i] = readCRD(paths[i])
		crds[i].provider, crds[i].terraform = provider, terraform[crds[i].name()]
	})
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", paths[i], err)
		}
	}
	return crds, nil
}

func readCRD(path string) (crd, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return crd{}, err
	}
	var d definition
	err = yaml.Unmarshal(content, &d)
	c := crd{kind: d.Spec.Names.Kind}
	c.group, _, _ = strings.Cut(d.Spec.Group, ".")
	fields, shown := map[string]leaf{}, map[string]leaf{}
	for _, version := range d.Spec.Versions { // the newest comes last, and has no lists of one block
		root := version.Schema.Root.Properties
		root["spec"].Properties["forProvider"].leaves(leaf{}, fields)
		root["status"].Properties["atProvider"].leaves(leaf{}, shown)
	}
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		c.fields = append(c.fields, fields[path])
	}
	for _, path := range slices.Sorted(maps.Keys(shown)) {
		if l := shown[path]; len(l.names) == 1 && l.sort == text && !l.list {
			c.shown = append(c.shown, l)
		}
	}
	return c, err
}

func (s schema) leaves(at leaf, found map[string]leaf) {
	switch {
	case s.Items != nil:
		at.list = true
		s.Items.leaves(at, found)
		return
	case len(at.names) > 0 && strings.HasSuffix(at.last(), "SecretRef"), s.Type == "string":
	case s.Type == "boolean":
		at.sort = boolean
	case s.Type == "number", s.Type == "integer":
		at.sort = number
	case s.AdditionalProperties != nil:
		at.sort = dictionary
	default:
		s.memberLeaves(at, found)
		return
	}
	found[at.path()] = at
}

func (s schema) memberLeaves(at leaf, found map[string]leaf) {
	if len(at.names) >= maxDepth {
		return
	}
	for name, member := range s.Properties {
		if member.isReference(name) || len(at.names) == 0 && oneOf(name, "region", "tags", "tagsAll") {
			continue
		}
		if (member.Type == "object" || member.Items != nil) && isAlternative(name) {
			found[at.path()] = leaf{names: at.names, sort: choice, list: at.list}
		}
		inner := at
		inner.names = append(slices.Clone(at.names), name)
		member.leaves(inner, found)
	}
	delete(found, "")
}

func isAlternative(name string) bool { return oneOf(strings.ToLower(name), "allow", "block", "none") }

// isReference reports whether a field only tells Crossplane where to find a value.
func (s schema) isReference(name string) bool {
	_, selects := s.Properties["matchLabels"]
	refers := strings.HasSuffix(name, "Ref") || strings.HasSuffix(name, "Refs")
	return selects || refers && !strings.HasSuffix(name, "SecretRef") && s.Type != "string"
}

func terraformNames(folder string) (map[string]string, error) {
	declaration := regexp.MustCompile(`\*(\w+)\) GetTerraformResourceType\(\) string {\s+return "aws_(\w+)"`)
	paths, _ := filepath.Glob(filepath.Join(folder, "apis/cluster/*/*/zz_*_terraformed.go"))
	names := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if match := declaration.FindSubmatch(content); match != nil {
			group := filepath.Base(filepath.Dir(filepath.Dir(path)))
			names[string(match[1])+"."+group] = string(match[2])
		}
	}
	return names, nil
}
