package generated

import (
	"slices"
	"strings"
)

// A Line is one line of a service's file. A call belongs to the kind above it.
type Line struct {
	Uses     []string `json:"uses,omitempty"`
	Unjoined []string `json:"unjoined,omitempty"`
	Kind     *Kind    `json:"kind,omitempty"`
	Call     *Call    `json:"call,omitempty"`
}

// A Kind is a kind of managed resource.
type Kind struct {
	// Name is as in Bucket.s3, and Provider is upjet or classic.
	Name     string `json:"name"`
	Provider string `json:"provider"`
	// Noun is what calls name it by: targetgroup, for a targetGroupArn. It is empty
	// if the kind has no identifier of its own.
	Noun string `json:"noun,omitempty"`
	// Part means that it is a setting of its parents, as a file system's policy is.
	// Where no such resource is managed, its calls change the parent.
	Part bool `json:"part,omitzero"`
	// Backing is the service of a resource through which it can be changed too.
	Backing string  `json:"backing,omitempty"`
	Calls   []*Call `json:"-"`
	// Keys holds those of its calls, without their parameters and each once. Those of
	// the calls that delete a parent are in ParentKeys.
	Keys       []Key `json:"-"`
	ParentKeys []Key `json:"-"`
}

func (k *Kind) add(call *Call) {
	call.Kind, k.Calls = k, append(k.Calls, call)
	keys := &k.Keys
	if call.Action == DeleteParent {
		keys = &k.ParentKeys
	}
	for _, key := range call.Keys {
		key.Param = ""
		if !slices.Contains(*keys, key) {
			*keys = append(*keys, key)
		}
	}
}

// HasOwnKey reports whether calls name it by more than its parents.
func (k *Kind) HasOwnKey() bool {
	return slices.ContainsFunc(k.Keys, func(key Key) bool { return key.Own })
}

// HasOwnCalls reports whether the kind is made by a call of its own, and not by its parent's update.
func (k *Kind) HasOwnCalls() bool {
	return slices.ContainsFunc(k.Calls, func(c *Call) bool { return c.Action == Create || c.Action == Put })
}

// An Action is what a call does to a resource.
type Action string

// The actions.
const (
	Create Action = "create"
	// Put creates it, or replaces all its settings.
	Put    Action = "put"
	Update Action = "update"
	Delete Action = "delete"
	// DeleteParent deletes what holds it, and so the resource too.
	DeleteParent Action = "deleteParent"
)

// A Call says what an operation does to a kind. Its parameters are dotted paths of
// names as Name gives them, in the request or after "response." in the response.
type Call struct {
	Kind   *Kind  `json:"-"                yaml:"-"`
	Name   string `json:"name"             yaml:"name"`
	Action Action `json:"action"           yaml:"action"`
	// Each is a list of which every element is about another resource, and When
	// holds the values that parameters must have.
	Each string            `json:"each,omitempty"   yaml:"each"`
	When map[string]string `json:"when,omitempty"   yaml:"when"`
	// Keys say which resource it is about. With none, that is the only one in its
	// account and region.
	Keys []Key `json:"keys,omitempty" yaml:"keys"`

	// Sets holds the field to which each parameter gives its value. Adds and Removes
	// hold those whose list gains or loses the values. A field may be several, joined
	// by "|". One that ends in ".*" is a map, one that ends in SecretRef is in a Secret, and
	// one that ends in Json holds a whole block as a text.
	Sets    map[string]string `json:"sets,omitempty"    yaml:"sets"`
	Adds    map[string]string `json:"adds,omitempty"    yaml:"adds"`
	Removes map[string]string `json:"removes,omitempty" yaml:"removes"`
	// Implies holds the values that the call's name gives to fields.
	Implies map[string]string `json:"implies,omitempty" yaml:"implies"`

	// paths holds every parameter above, as true, and every block around one, as false.
	paths map[string]bool
}

// A Key is a parameter that identifies the resource.
type Key struct {
	// Param and Field may each be several, joined by "|". With no Field, the value is
	// one of the resource's names.
	Param string `json:"param"           yaml:"param"`
	Field string `json:"field,omitempty" yaml:"field"`
	// Own means that it names the resource itself, and Parent is the Noun of what
	// it names instead, if that is a kind.
	Own    bool   `json:"own,omitzero"      yaml:"own"`
	Parent string `json:"parent,omitempty"  yaml:"parent"`
	// Optional means that a call may leave it out.
	Optional bool `json:"optional,omitzero" yaml:"optional"`
	// HasDefault means that a call which does is about what lies in the default one, or in none.
	HasDefault bool `json:"hasDefault,omitzero" yaml:"hasDefault"`
}

// AnyParent is the Parent of a key that may name a resource of any kind.
const AnyParent = "resource"

// A Mode is what a parameter does to its field.
type Mode int

// The modes.
const (
	Sets Mode = iota
	Adds
	Removes
)

// Field returns the field that a parameter writes, and how.
func (c *Call) Field(param string) (field string, mode Mode) {
	switch {
	case c.Adds[param] != "":
		return c.Adds[param], Adds
	case c.Removes[param] != "":
		return c.Removes[param], Removes
	}
	return c.Sets[param], Sets
}

// HasParameters reports whether any parameter is known to write a field.
func (c *Call) HasParameters() bool { return len(c.Sets)+len(c.Adds)+len(c.Removes) > 0 }

func (c *Call) index() {
	c.paths = map[string]bool{}
	add := func(path string) {
		c.paths[path] = true
		for i := strings.LastIndexByte(path, '.'); i > 0; i = strings.LastIndexByte(path[:i], '.') {
			if !c.paths[path[:i]] {
				c.paths[path[:i]] = false
			}
		}
	}
	for _, params := range []map[string]string{c.Sets, c.Adds, c.Removes, c.When} {
		for path := range params {
			add(path)
		}
	}
	for _, key := range c.Keys {
		for path := range strings.SplitSeq(key.Param, "|") {
			add(path)
		}
	}
}
