package main

import (
	"cmp"
	"slices"
	"strings"
)

// A tie joins a parameter to the field that it sets.
type tie struct {
	param, field leaf
	score        float64
}

// A spelling is a leaf's name, with the words that tell it from others.
type spelling struct {
	leaf
	// exact is its last name, and withBlock that and the one before.
	exact, withBlock string
	// plain is its last name without units and packaging. own also lacks the names of
	// the kind and the call, as does outer, which is the blocks around it.
	plain, own, outer, both phrase
}

func plainWords(name string) phrase {
	return wordsOf(strings.TrimSuffix(name, "SecretRef")).without(
		"config", "configuration", "setting", "option", "input", "update", "specification", "spec", "detail",
		"request", "attribute", "info", "list", "set", "item", "property", "data",
		"new", "add", "remove", "to", "in", "of", "is", "db", "enable", "enabled", "preferred", "document",
		"second", "minute", "hour", "day", "unit", "count", "id", "arn", "name", "identifier", "text", "json",
	)
}

func spell(l leaf, context phrase) spelling {
	names := l.names
	if names[0] == patch {
		names = names[1:]
	}
	if len(names) > 1 && l.last() == "Value" && !l.list {
		names = names[:len(names)-1] // EC2 wraps each attribute
	}
	last := strings.TrimSuffix(names[len(names)-1], "SecretRef")
	s := spelling{leaf: l, exact: wordsOf(last).String(), plain: plainWords(last)}
	s.withBlock = wordsOf(strings.Join(names[max(len(names)-2, 0):], ".")).String()
	s.own = s.plain.without(context...)
	if len(s.own) > 1 && s.own[0] == "target" {
		s.own = s.own[1:]
	}
	s.outer = plainWords(strings.Join(names[:len(names)-1], ".")).without(context...)
	s.both = slices.Concat(s.outer, s.own)
	return s
}

// strongTie is the least score of names that say the same.
const strongTie = 1.5

// tieScore is zero unless a parameter may be what sets a field.
func tieScore(param, field spelling) float64 {
	if !compatible(param.leaf, field.leaf, param.exact == field.exact) {
		return 0
	}
	if param.each > 0 && len(param.outer) > 0 && len(field.names) == 1 && !field.list {
		return 0 // a rule's name is not the firewall's
	}
	whole := similarity(param.both, field.both)
	oneIsNested := len(param.outer) == 0 != (len(field.outer) == 0)
	sameBlocks := len(param.outer)+len(field.outer) == 0 || similarity(param.outer, field.outer) >= 0.5
	// A name such as enabled or type needs its block to say what it is of.
	telling := len(param.plain) > 1 || len(param.plain.String()) >= len("password")
	sameHead := param.plain.head() == field.plain.head()
	switch {
	case param.exact == field.exact && sameBlocks:
		return 3 + whole
	case param.exact == field.withBlock, param.withBlock == field.exact, whole == 1 && sameSuffix(param, field):
		return 2.9
	case param.exact == field.exact && (telling || oneIsNested && len(param.both) < 3):
		return 1.8 + whole
	case whole == 1,
		len(param.both)+len(field.both) == 0 && sameHead && (len(param.plain) > 0 || sameSuffix(param, field)):
		return 2
	case param.exact == field.exact+"type" && sameBlocks:
		return strongTie
	case similarity(param.own, field.own) == 1 && (sameBlocks || telling && oneIsNested):
		return 1 + whole
	case sameHead && whole >= 0.6 && sameSuffix(param, field) && oneIsPartOfOther(param.both, field.both):
		return whole // KeyId and kmsKeyId
	}
	return 0
}

// oneIsPartOfOther reports whether all words of one name, which say more than "type", are in the other.
func oneIsPartOfOther(a, b phrase) bool {
	says := func(p phrase) bool {
		return len(p.without("type", "mode", "state", "status", "version", "logging")) > 0
	}
	return says(a) && says(b) && max(a.within(b), b.within(a)) == 1
}

// sameSuffix reports whether two names agree in being identifiers, or switches.
func sameSuffix(a, b spelling) bool {
	_, aIdentifies := stem(a.last())
	_, bIdentifies := stem(b.last())
	return aIdentifies == bIdentifies && (a.sort == boolean) == (b.sort == boolean) || a.untyped
}

func compatible(param, field leaf, sameName bool) bool {
	switch {
	case param.sort == field.sort:
		return true
	case param.sort > boolean || field.sort > boolean:
		return false
	case field.sort == boolean:
		return param.untyped || isSwitch(param.enum) || sameName && param.sort == text
	}
	return sameName || param.untyped || param.sort == number && field.sort == text
}

// isSwitch reports whether an enum's values are on and off.
func isSwitch(enum []string) bool {
	return slices.ContainsFunc(enum, func(value string) bool { return oneOf(strings.ToLower(value), "enabled", "on") })
}

// tieAll gives each parameter the field that fits it best, and each field one
// parameter that sets it, one that adds to it and one that removes from it.
func tieAll(params, fields []leaf, context phrase) []tie {
	spelled := make([]spelling, len(fields))
	for i, field := range fields {
		spelled[i] = spell(field, context)
	}
	var candidates []tie
	for _, param := range params {
		s := spell(param, context)
		for _, field := range spelled {
			if score := tieScore(s, field); score > 0 {
				depthApart := float64(max(len(param.names)-len(field.names), len(field.names)-len(param.names)))
				candidates = append(candidates, tie{param, field.leaf, score - depthApart/100})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b tie) int { return cmp.Compare(b.score, a.score) })
	type use struct {
		field  string
		change listChange
	}
	tiedParams, tiedFields := map[string]bool{}, map[use]bool{}
	return slices.DeleteFunc(candidates, func(t tie) bool {
		u := use{t.field.path(), changeOf(t.param)}
		if tiedParams[t.param.path()] || tiedFields[u] {
			return true
		}
		tiedParams[t.param.path()], tiedFields[u] = true, true
		return false
	})
}

// A listChange is what a parameter does to a list.
type listChange int

const (
	sets listChange = iota
	adds
	removes
)

func changeOf(param leaf) listChange {
	if !param.list {
		return sets
	}
	switch words := wordsOf(param.path()); {
	case words.hasAny("add"):
		return adds
	case words.hasAny("remove"):
		return removes
	}
	return sets
}
