package main

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
)

// An api holds the kinds of one provider that one API model serves.
type api struct {
	operations []*operation
	kinds      []*joined
	// inHandler reports whether CloudFormation makes a call to create or update anything.
	inHandler func(*operation) bool
	// isInert reports whether the written entries say that a call changes no setting.
	isInert func(*operation) bool
	// logged holds the names that CloudTrail gives to parameters, where the model has no hint of them.
	logged map[string]string
}

// isMain reports whether an operation creates, deletes or updates a kind as a whole.
func (k *joined) isMain(op *operation) bool {
	if op == k.create || op == k.remove || slices.Contains(k.exception.Update, op.name) {
		return true
	}
	// UpdateWebACL is not about what AssociateWebACL makes, nor UpdateSecret about a rotation.
	verb, kind := k.create.verb, wordsOf(k.kind)
	isNamedAfterNoun := k.create.noun.within(kind) == 1 && kind.head() == k.create.noun.head()
	namesItself := isNamedAfterNoun || makesThing(verb) && verb != "start" || replaces(verb) || updates(verb)
	undoes := k.remove != nil && slices.Contains(opposites(verb), op.verb)
	writes := undoes || namesItself && (updates(op.verb) || replaces(op.verb))
	return writes && len(op.noun) > 0 && similarity(op.noun, k.create.noun) == 1
}

// callsOf returns what each operation does to a kind.
func (a api) callsOf(k *joined) (calls []*generated.Call) {
	for _, op := range a.operations {
		isExcluded := isTagging(op) || a.isInert(op) || slices.Contains(k.exception.Not, op.name)
		if isExcluded || !k.isMain(op) && !a.mayConfigure(k, op) {
			continue
		}
		call, params, addressed := a.address(k, op)
		if !addressed {
			continue
		}
		// What has no identifier of its own is replaced when it is made again.
		if call.Action == generated.Create && len(k.noun) == 0 && op.verb != "create" &&
			len(a.ties(k, op, params)) > 0 {
			call.Action = generated.Put
		}
		if call.Action == generated.Update || call.Action == generated.Put {
			a.addWrites(k, op, call, params)
		}
		if k.isMain(op) || a.configures(k, op, call, params) {
			calls = append(calls, call)
		}
	}
	return append(calls, a.parentDeletions(k)...)
}

func isTagging(op *operation) bool {
	return oneOf(op.verb, "tag", "untag") ||
		op.noun.hasAny("tag", "tagging") && !op.noun.hasAny("mutability", "lf", "option")
}

func (k *joined) actionOf(op *operation) generated.Action {
	switch {
	case len(k.implied(op)) > 0 && (!makesThing(k.create.verb) || k.create.verb == "start"):
		return generated.Update
	case op == k.create && replaces(op.verb), slices.Contains(k.exception.Replaces, op.name):
		return generated.Put
	case op == k.create && !updates(op.verb):
		return generated.Create
	case op == k.remove, k.isMain(op) && k.remove != nil && op.verb == k.remove.verb:
		return generated.Delete
	}
	return generated.Update
}

// address returns an operation's entry with its keys, and its other parameters, if it
// can name a resource of the kind.
func (a api) address(k *joined, op *operation) (call *generated.Call, params []leaf, ok bool) {
	call, params = &generated.Call{Name: op.name, Action: k.actionOf(op)}, slices.Clone(op.params)
	named := false
	for _, c := range k.keys {
		found, given := op.find(c, k)
		switch {
		case !c.own || k.isMain(op), given && k.acceptsKey(op, found[0]):
		case op.noun.String() == "resourcepolicy":
			found, given = findIn(op.params, key{stem: phrase{generated.AnyParent}}, false)
		default:
			return nil, nil, false
		}
		paths := a.paths(found...)
		if c.own && op == k.create {
			answered, _ := findIn(op.output, c, true)
			for _, path := range a.paths(answered...) {
				paths = append(paths, generated.Response+"."+path)
			}
		}
		if len(paths) == 0 {
			continue
		}
		named = named || c.own || len(k.noun) == 0 || op == k.create
		call.Keys = append(call.Keys, generated.Key{
			Param: strings.Join(paths, "|"), Field: c.field, Own: c.own, Parent: c.parent,
			Optional:   !c.own && c.optional,
			HasDefault: !c.own && c.optional && oneOf(c.stem.String(), "cluster", "eventbus", "group", "qualifier"),
		})
		if given && found[0].each > 0 && k.isMain(op) {
			call.Each = generated.Path(strings.Join(found[0].names[:found[0].each], "."))
		}
		params = slices.DeleteFunc(params, func(l leaf) bool {
			return slices.ContainsFunc(found, func(f leaf) bool { return f.path() == l.path() })
		})
	}
	hasOwnKey := slices.ContainsFunc(call.Keys, func(c generated.Key) bool { return c.Own })
	identifies := hasOwnKey || len(k.noun) == 0 && named || op == k.create && len(call.Keys) > 1 && k.part
	return call, params, identifies || len(k.keys) == 0
}

// paths returns each way in which CloudTrail may spell some parameters.
func (a api) paths(leaves ...leaf) (paths []string) {
	for _, l := range leaves {
		for _, path := range []string{l.path(), strings.Join(l.logged, "."), a.logged[l.path()]} {
			path = generated.Path(path)
			if path != "" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// parentDeletions returns the calls that delete a kind with what holds it.
func (a api) parentDeletions(k *joined) (calls []*generated.Call) {
	for _, c := range k.keys {
		i := slices.IndexFunc(a.kinds, func(parent *joined) bool {
			return c.parent != "" && parent.noun.String() == c.parent && parent.remove != nil &&
				parent.remove != k.remove
		})
		if i < 0 || c.field == "" || c.optional {
			continue
		}
		call, _, ok := a.address(a.kinds[i], a.kinds[i].remove)
		if !ok {
			continue
		}
		call.Action = generated.DeleteParent
		for j, given := range call.Keys {
			call.Keys[j] = generated.Key{
				Param: given.Param, Field: given.Field, Optional: given.Optional, HasDefault: given.HasDefault,
			}
			if given.Own {
				call.Keys[j].Field, call.Keys[j].Parent = c.field, c.parent
			}
		}
		calls = append(calls, call)
	}
	return calls
}
