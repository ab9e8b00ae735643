package main

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
)

// mayConfigure reports whether an operation can change a kind that it is not named after.
func (a api) mayConfigure(k *joined, op *operation) bool {
	if len(k.noun) == 0 {
		return similarity(op.noun, k.create.noun) == 1 && len(k.implied(op)) > 0
	}
	isAnyAssociation := oneOf(k.noun.String(), "association", "attachment") && k.create.noun.within(op.noun) < 1
	if !configuringVerb(op.verb) && !isSwitching(op.verb) || isAnyAssociation {
		return false
	}
	// Another kind's call is this one's too only if that kind is a part of it.
	return !slices.ContainsFunc(a.kinds, func(other *joined) bool {
		isItsPart := other.part && other.liesIn(k)
		return other.isMain(op) && !isItsPart && other.create != k.create
	})
}

// partOf returns the part that an operation makes, changes or deletes, or nil. One
// that is set by the parent's own update has no call to itself.
func (a api) partOf(op *operation) *joined {
	i := slices.IndexFunc(a.kinds, func(k *joined) bool { return k.part && k.isMain(op) })
	isParentsUpdate := func(k *joined) bool { return len(k.noun) > 0 && !k.part && k.create.noun.within(op.noun) == 1 }
	if i < 0 || updates(a.kinds[i].create.verb) && slices.ContainsFunc(a.kinds, isParentsUpdate) {
		return nil
	}
	return a.kinds[i]
}

// configures reports whether an operation that can name a kind changes its settings.
func (a api) configures(k *joined, op *operation, call *generated.Call, params []leaf) bool {
	writes := len(call.Implies) > 0 || call.HasParameters()
	switch {
	case a.partOf(op) != nil:
		return writes
	case a.isAboutAnother(k, op, params), !writes && a.isNamedAfterAnother(k, op):
		return false
	case isSwitching(op.verb) && !configuringVerb(op.verb):
		return len(call.Implies) > 0 || op.noun.hasAny("encryption", "logging", "monitoring")
	}
	return writes || a.isConfiguration(op)
}

// isNamedAfterAnother reports whether an operation only mentions a kind, as
// DetachInternetGateway does a VPC.
func (a api) isNamedAfterAnother(k *joined, op *operation) bool {
	isAddedToAnother := op.head != op.noun.head() && op.head == k.noun.head()
	return isAddedToAnother || k.noun.within(op.noun) < 1 && slices.ContainsFunc(a.kinds, func(other *joined) bool {
		_, named := op.find(key{stem: other.noun}, nil)
		return len(other.noun) > 0 && named && other.noun.within(op.noun) == 1
	})
}

// isAboutAnother reports whether an operation changes something that has an identity of
// its own, and only lies in or refers to the kind: a user, in a user pool.
func (a api) isAboutAnother(k *joined, op *operation, params []leaf) bool {
	if strings.HasPrefix(op.name, "Admin") {
		return true // each of Cognito's is about a user
	}
	if links(op.verb) || oneOf(op.verb, "remove", "detach", "disassociate", "revoke") {
		return false // the other thing is the setting's value
	}
	isSubject := func(param leaf) bool {
		words, suffixed := stem(param.last())
		isIdentifier := suffixed && param.required && len(param.names) == 1 && param.sort == text
		inCallName := len(words) > 0 && words.String() != k.noun.String() && words.within(op.noun) == 1
		isInlineSetting := words.hasAny("policy", "permission") && k.noun.within(op.noun) == 1
		return isIdentifier && inCallName && !isInlineSetting && !k.hasField(param)
	}
	// DeleteAccessLogSettings names a stage, and so is not about the stage's API.
	isChildsCall := func(child *joined) bool {
		found, named := op.find(key{stem: child.noun}, nil)
		return len(child.noun) > 0 && named && found[0].required && len(found[0].names) == 1 && child.liesIn(k)
	}
	// DeleteStreamingDistribution is about what CreateStreamingDistribution makes.
	createsItsNoun := func(other *operation) bool {
		made, own := other.noun.String(), k.create.noun.String()
		isAnother := made != "" && !strings.HasPrefix(own, made) && !isProtective(other.noun)
		return other.verb == "create" && isAnother && strings.HasPrefix(op.noun.String(), made)
	}
	return slices.ContainsFunc(params, isSubject) || slices.ContainsFunc(a.kinds, isChildsCall) ||
		slices.ContainsFunc(a.operations, createsItsNoun)
}

func (k *joined) liesIn(parent *joined) bool {
	return slices.ContainsFunc(k.keys, func(c key) bool { return c.parent == parent.noun.String() })
}

// hasField reports whether a kind has a field at its top that is named as a parameter is.
func (k *joined) hasField(param leaf) bool {
	words, _ := stem(param.last())
	return slices.ContainsFunc(k.fields, func(field leaf) bool {
		fieldWords, _ := stem(field.names[0])
		return fieldWords.String() == words.String()
	})
}

// acceptsKey reports whether the parameter that names a kind, in an operation that is
// not named after it, is the operation's subject and no mere mention.
func (k *joined) acceptsKey(op *operation, param leaf) bool {
	namedAfterKind := k.noun.within(op.noun) == 1 || k.create.noun.within(op.noun) == 1
	requiresIdentifier := slices.ContainsFunc(op.params, func(other leaf) bool {
		_, suffixed := stem(other.last())
		return other.required && suffixed
	})
	if len(param.names) > 1 {
		return namedAfterKind && param.required
	}
	return namedAfterKind || param.required || !requiresIdentifier
}
