package aws

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

type doc = map[string]any

// A suite holds the cases of one object.
type suite struct {
	Object string // its service and name
	Name   string // the external name, and what a part's parent field holds
	// Request and Response are part of every call.
	Request, Response doc
	Cases             []entryCase
}

// An entryCase is a setting in two states. Each kind shows the first or both,
// and the calls bring about the first or the second. A kind is as in "upjet
// Bucket.s3", followed by "status" if only that shows the state, or by
// "undeclared" if nothing does.
type entryCase struct {
	Key    catalog.Key
	Values [2]catalog.Value
	Kinds  map[string][]doc
	Calls  [2]map[string]doc
}

func TestEntries(t *testing.T) {
	c := load(t)
	files, _ := filepath.Glob("testdata/entries/*.yaml")
	agreed := map[string]bool{}
	for _, name := range files {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		var suites []suite
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		decoder.KnownFields(true)
		err = decoder.Decode(&suites)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, s := range suites {
			for _, tc := range s.Cases {
				t.Run(s.Object+" "+string(tc.Key), func(t *testing.T) { s.run(t, c, tc, agreed) })
			}
		}
	}

	t.Run("every mapping has a case", func(t *testing.T) {
		if len(agreed) == 0 {
			t.Fatal("no case has run")
		}
		need := func(entry string, mappings ...[]catalog.Mapping) {
			if !agreed[entry] {
				t.Errorf("no case for %s", entry)
				return
			}
			for _, m := range slices.Concat(mappings...) {
				if !agreed[entry+" "+m.Setting] {
					t.Errorf("no case in which %s agrees on %s", entry, m.Setting)
				}
			}
		}
		for _, object := range c.Objects() {
			for _, listed := range object.Kinds {
				for _, provider := range []string{catalog.Upjet, catalog.Classic} {
					if entry := entryOf(c, provider, listed.Kind); entry.Kind != "" {
						need(provider+" "+entry.Kind, entry.Fields, entry.Spec, entry.Status)
					}
				}
			}
			for _, call := range object.Calls {
				need(object.Service+" "+object.Name+" "+call.Name, call.Sets)
			}
		}
	})
}

// entryOf takes a kind as in Bucket.s3.
func entryOf(c *Cloud, provider, kind string) catalog.KindEntry {
	name, group, _ := strings.Cut(kind, ".")
	return c.entries.Kind(provider, group, name).Entry
}

func agree(a, b catalog.Value) bool { return a == b || a.Same(b) }

func (s suite) run(t *testing.T, c *Cloud, tc entryCase, agreed map[string]bool) {
	if tc.Values[0].Same(tc.Values[1]) {
		t.Fatalf("the values %s do not differ", tc.Values)
	}
	for label, states := range tc.Kinds {
		words := strings.Fields(label)
		for state, fields := range states {
			for _, o := range s.observations(t, c, words, fields) {
				k := kindOf(c, o.Resource)
				v := viewOf(k, o)
				has := func(key catalog.Key) catalog.Value {
					if key == catalog.Exists && tc.Key == catalog.Exists {
						return tc.Values[state]
					}
					declared, observed := v.State.Declared.Get(key), v.State.Observed.Get(key)
					if declared == catalog.Unknown || len(words) > 2 {
						return observed
					}
					if observed != catalog.Unknown && !agree(observed, declared) {
						t.Errorf("%s: %s is %s in the spec and %s in the status", label, key, declared, observed)
					}
					return declared
				}
				if got := has(tc.Key); !agree(got, tc.Values[state]) && !strings.HasSuffix(label, "undeclared") {
					t.Errorf("%s: %s is %s, want %s", label, tc.Key, got, tc.Values[state])
				}
				if k.Part() && tc.Key != catalog.Exists && len(words) == 2 && !v.Own.Has(tc.Key) {
					t.Errorf("%s does not claim %s", label, tc.Key)
				}
				for made, calls := range tc.Calls {
					for name, request := range calls {
						writes := s.writes(t, c, k, v, name, request)
						if got, ok := writes[tc.Key]; !ok || !agree(got, tc.Values[made]) {
							t.Errorf("%s: %s wrote %v, want %s = %s", label, name, writes, tc.Key, tc.Values[made])
						}
						for key, value := range writes {
							if made == state && has(key) != catalog.Unknown && !value.Same(has(key)) {
								t.Errorf(
									"%s: %s wrote %s = %s, which the resource has as %s", label, name, key, value,
									has(key),
								)
							}
							if key == tc.Key || made == state && has(key) != catalog.Unknown {
								for _, entry := range []string{words[0] + " " + words[1], s.Object + " " + name} {
									agreed[entry], agreed[entry+" "+key.Setting()] = true, true
								}
							}
						}
					}
				}
			}
		}
	}
}

// observations returns a state in each form in which its provider may give it.
func (s suite) observations(t *testing.T, c *Cloud, words []string, fields doc) []drift.Observation {
	const externalName = "externalName"
	fields = maps.Clone(fields)
	name, _ := fields[externalName].(string)
	delete(fields, externalName)
	if entry := entryOf(c, words[0], words[1]); entry.Parent != "" {
		parents := strings.Split(entry.Parent, "|")
		if !slices.ContainsFunc(parents, func(p string) bool { return fields[p] != nil }) {
			fields[parents[0]] = s.Name
		}
	}
	forms := map[string]any{"aws.crossplane.io": fields}
	if words[0] == catalog.Upjet {
		forms = map[string]any{"aws.m.upbound.io": fields, "aws.upbound.io": asLists(fields).([]any)[0]}
	}
	var all []drift.Observation
	for domain, form := range forms {
		o := drift.Observation{Resource: resource(words[1] + "." + domain), ExternalName: cmp.Or(name, s.Name)}
		if len(words) == 2 {
			o.ForProvider = redact.JSON(encode(t, form))
		}
		if len(words) > 2 || words[0] == catalog.Upjet { // whose status repeats the spec
			o.AtProvider = redact.JSON(encode(t, form))
		}
		all = append(all, o)
	}
	return all
}

// asLists wraps each block in a list, as upjet's older versions do.
func asLists(value any) any {
	switch value := value.(type) {
	case doc:
		out := maps.Clone(value)
		for name, member := range value {
			if name != catalog.Tags {
				out[name] = asLists(member)
			}
		}
		return []any{out}
	case []any:
		var out []any
		for _, element := range value {
			if _, block := element.(doc); block {
				element = asLists(element).([]any)[0]
			}
			out = append(out, element)
		}
		return out
	}
	return value
}

func (s suite) writes(
	t *testing.T, c *Cloud, k *kind, v catalog.View, name string, given doc,
) map[catalog.Key]catalog.Value {
	request, answer := doc{}, doc{}
	maps.Copy(request, s.Request)
	maps.Copy(request, given)
	maps.Copy(answer, s.Response)
	if more, ok := request[response].(doc); ok {
		maps.Copy(answer, more)
		delete(request, response)
	}
	call := redact.Call(callOn(strings.Fields(s.Object)[0]+":"+name, encode(t, request), encode(t, answer)))
	effect, about := k.Effect(call, v)
	if !about || !reaches(c, k, v, call) {
		t.Errorf("%s does not reach %s %+v", name, k.Entry.Kind, v.Identity)
	}
	return written(effect)
}

func encode(t *testing.T, value any) drift.JSON {
	t.Helper()
	out, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return drift.JSON(out)
}
