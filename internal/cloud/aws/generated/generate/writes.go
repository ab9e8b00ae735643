package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
)

// addWrites adds to an operation's entry the fields that it writes.
func (a api) addWrites(k *joined, op *operation, call *generated.Call, params []leaf) {
	call.Sets, call.Adds, call.Removes = map[string]string{}, map[string]string{}, map[string]string{}
	for _, t := range a.ties(k, op, params) {
		field := t.field.path()
		if t.field.sort == dictionary {
			field += ".*"
		}
		into := call.Sets
		switch change := changeOf(t.param); {
		case change == removes, isNegative(op.verb), op.verb == "resume":
			into = call.Removes
		case change == adds, t.field.list && isAdding(op.verb):
			into = call.Adds
		}
		for _, path := range a.paths(t.param) {
			into[path] = field
		}
	}
	call.Implies = k.implied(op)
	if len(call.Implies)+len(call.Removes) == 0 && isNegative(op.verb) {
		call.Implies = a.cleared(k, op)
	}
}

// ties returns the fields that an operation's parameters set.
func (a api) ties(k *joined, op *operation, params []leaf) (ties []tie) {
	fields := slices.DeleteFunc(slices.Clone(k.fields), func(field leaf) bool {
		return slices.ContainsFunc(k.keys, func(c key) bool { return c.field == field.path() })
	})
	params = slices.DeleteFunc(slices.Clone(params), func(param leaf) bool {
		field, written := k.exception.Fields[op.name+":"+param.path()]
		if !written {
			field, written = k.exception.Fields[param.path()]
		}
		if whole := k.exception.Fields[param.names[0]]; strings.HasSuffix(whole, "Json") {
			field, written = whole, true
			param = leaf{names: param.names[:1], logged: param.logged[:1]}
		}
		if written && field != "" {
			ties = append(ties, tie{param: param, field: leaf{names: []string{field}, list: param.list}})
			fields = slices.DeleteFunc(fields, func(l leaf) bool { return l.path() == field })
		}
		return written || wordsOf(param.names[0]).head() == "tag"
	})
	// PutWarmPool says by its name which block its parameters are of.
	about := op.noun.without(k.context()...)
	outsideBlock := func(field leaf) bool {
		block := plainWords(field.names[0]).without(k.context()...)
		return len(about) == 0 || similarity(block, plainWords(strings.Join(about, "."))) < 0.6
	}
	ties = append(ties,
		tieAll(params, slices.DeleteFunc(slices.Clone(fields), outsideBlock), slices.Concat(k.context(), about))...)
	if part := a.partOf(op); part != nil && part != k {
		// The parent has the part's fields in such a block or list, or not at all.
		return slices.DeleteFunc(ties, func(t tie) bool { return len(t.field.names) == 1 && !t.field.list })
	}
	isTied := func(l leaf) bool {
		return slices.ContainsFunc(ties, func(t tie) bool {
			return t.param.path() == l.path() || t.field.path() == l.path()
		})
	}
	namedAfterKind := k.isMain(op) || k.noun.within(op.noun) == 1
	for _, t := range tieAll(slices.DeleteFunc(params, isTied), slices.DeleteFunc(fields, isTied), k.context()) {
		if namedAfterKind || t.score >= strongTie {
			ties = append(ties, t)
		}
	}
	return ties
}

// implied returns the value that a call such as DisableAlarmActions gives to a field by its name.
func (k *joined) implied(op *operation) map[string]string {
	if written, ok := k.exception.Implies[op.name]; ok {
		return written
	}
	if !isSwitching(op.verb) {
		return nil
	}
	about := op.noun.without(k.context()...)
	for _, field := range k.fields {
		words := wordsOf(field.path())
		rest := words.without("enable", "enabled", "is", "disable", "disabled", "active").without(k.context()...)
		fits := len(about)+len(rest) == 0 || similarity(about, rest) >= 0.8
		if field.sort != boolean || !fits {
			continue
		}
		if isNegative(op.verb) == words.hasAny("disable", "disabled") {
			return map[string]string{field.path(): "true"}
		}
		return map[string]string{field.path(): "false"}
	}
	return nil
}

// cleared returns the fields that a call such as DeleteRetentionPolicy empties: those
// that its opposite sets.
func (a api) cleared(k *joined, op *operation) map[string]string {
	cleared := map[string]string{}
	for _, other := range a.operations {
		undoes := slices.Contains(opposites(other.verb), op.verb) && (!makesThing(other.verb) || other.verb == "start")
		if !undoes || isNegative(other.verb) || similarity(other.noun, op.noun) < 0.9 {
			continue
		}
		if call, params, ok := a.address(k, other); ok {
			a.addWrites(k, other, call, params)
			for _, field := range slices.Concat(slices.Collect(maps.Values(call.Sets)),
				slices.Collect(maps.Values(call.Adds))) {
				cleared[field] = ""
			}
		}
	}
	return cleared
}
