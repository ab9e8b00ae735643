package main

import "slices"

// configuringVerb reports whether calls with a verb can change settings.
func configuringVerb(verb string) bool {
	return updates(verb) || replaces(verb) || isAdding(verb) || oneOf(verb,
		"delete", "remove", "detach", "disassociate", "revoke", "deregister", "unassign", "disable", "resume",
		"reset", "move", "replicate", "apply", "activate", "deactivate") || alwaysChanges(verb)
}

func alwaysChanges(verb string) bool {
	return oneOf(verb, "increase", "decrease", "upgrade", "resize", "merge", "split", "lock", "unlock", "promote",
		"share", "unshare", "rename", "replicate")
}

// isSwitching reports whether a verb turns something on or off.
func isSwitching(verb string) bool {
	return oneOf(verb, "enable", "disable", "start", "stop", "activate", "deactivate", "pause", "resume")
}

func isAdding(verb string) bool {
	return oneOf(verb, "add", "attach", "associate", "authorize", "grant", "register", "assign", "enable", "suspend")
}

func isNegative(verb string) bool {
	return oneOf(verb, "delete", "remove", "detach", "disassociate", "revoke", "deregister", "unassign", "disable",
		"stop", "deactivate", "pause", "reset")
}

// isProtective reports whether a noun names what guards a resource, or its settings as such.
func isProtective(noun phrase) bool {
	return noun.hasAny("policy", "permission", "access", "acl", "attribute", "configuration", "config", "setting",
		"encryption", "logging", "log", "protection", "rule", "certificate", "key", "role", "security", "ingress",
		"egress", "password", "lock", "backup", "retention", "monitoring", "schedule", "account", "member", "sharing",
		"mfa", "auth", "profile", "option", "parameter", "notification", "replication", "rotation", "route", "endpoint")
}

// isConfiguration reports whether an operation that sets no known field changes settings
// all the same. In doubt it does, if it is about what guards a resource.
func (a api) isConfiguration(op *operation) bool {
	if makesThing(op.verb) && op.verb != "register" {
		return false
	}
	byOpposite := slices.ContainsFunc(a.operations, func(other *operation) bool {
		undone := slices.Contains(opposites(other.verb), op.verb) && !makesThing(other.verb)
		return undone && similarity(other.noun, op.noun) == 1 && a.inHandler(other)
	})
	return alwaysChanges(op.verb) && !op.noun.hasAny("branch", "request") ||
		configuringVerb(op.verb) && (a.inHandler(op) || byOpposite || isProtective(op.noun))
}

// uses reports whether an operation, unless a kind lists it, changes no kind's settings.
// One that makes or deletes something is left to the general rules, which know what it names.
func (a api) uses(op *operation) bool {
	if makesThing(op.verb) && !oneOf(op.verb, "start", "publish", "upload") || isTagging(op) {
		return false
	}
	passedOver := slices.ContainsFunc(a.kinds, func(k *joined) bool {
		_, named := op.find(key{stem: k.noun}, nil)
		return len(k.noun) > 0 && named && a.isAboutAnother(k, op, op.params)
	})
	return passedOver || op.verb != "delete" && !a.isConfiguration(op)
}
