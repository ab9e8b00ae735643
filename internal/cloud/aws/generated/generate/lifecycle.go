package main

import (
	"slices"
	"strings"
)

// minCreateScore is the least score at which an operation is taken to create a kind.
const minCreateScore = 1.9

// A joined kind is a CRD with what its API says of it.
type joined struct {
	crd
	exception      kindException
	create, remove *operation
	keys           []key
	// noun is what calls name it by, if it has an identifier of its own.
	noun phrase
	part bool
}

// makesThing reports whether a verb makes something that has an identity of its own.
func makesThing(verb string) bool {
	return oneOf(verb, "create", "run", "allocate", "request", "import", "copy", "restore", "upload", "publish",
		"provision", "subscribe", "purchase", "verify", "define", "register", "start", "issue", "invite")
}

func links(verb string) bool {
	return oneOf(verb, "attach", "associate", "add", "accept", "authorize", "grant")
}

func replaces(verb string) bool { return oneOf(verb, "put", "set", "enable") }

func updates(verb string) bool {
	return oneOf(verb, "update", "modify", "change", "replace", "configure")
}

// opposites returns the verbs that undo a verb, the likeliest first.
func opposites(verb string) []string {
	switch verb {
	case "attach":
		return []string{"detach"}
	case "associate":
		return []string{"disassociate"}
	case "add":
		return []string{"remove", "delete"}
	case "register":
		return []string{"deregister", "delete"}
	case "authorize", "grant":
		return []string{"revoke", "delete", "deauthorize"}
	case "enable":
		return []string{"disable", "delete"}
	case "start":
		return []string{"stop"}
	case "accept":
		return []string{"disassociate", "delete"}
	}
	return []string{"delete", "deregister", "terminate", "release", "remove", "unsubscribe", "cancel"}
}

// names returns the phrases by which an API may know a kind.
func (c crd) names() []phrase {
	terraform := wordsOf(c.terraform).without("db")
	names := []phrase{wordsOf(c.kind).without("db"), terraform}
	if len(terraform) > 1 {
		names = append(names, terraform[1:])
	}
	return names
}

// context returns the words that a kind's fields and parameters may have or lack.
func (k *joined) context() phrase {
	return slices.Concat(wordsOf(k.kind), k.create.noun, k.noun)
}

// findLifecycle picks the operations that create and delete a kind.
func (k *joined) findLifecycle(operations []*operation) {
	named := func(name string) *operation {
		i := slices.IndexFunc(operations, func(op *operation) bool { return op.name == name })
		if i < 0 {
			return nil
		}
		return operations[i]
	}
	k.create = named(k.exception.Create) // "none" names no operation
	if k.exception.Create == "" {
		k.create = best(operations, minCreateScore, k.createScore)
	}
	k.remove = named(k.exception.Delete)
	if k.create != nil && k.exception.Delete == "" && (!updates(k.create.verb) || len(k.exception.Replaces) > 0) {
		k.remove = best(operations, 0, func(op *operation) float64 { return k.deleteScore(op, operations) })
	}
}

func best(operations []*operation, least float64, score func(*operation) float64) (found *operation) {
	for _, op := range operations {
		if s := score(op); s > least {
			found, least = op, s
		}
	}
	return found
}

func (k *joined) createScore(op *operation) float64 {
	var score float64
	switch {
	case op.verb == "create":
		score = 0.2
	case op.verb == "put":
		score = 0.15
	case updates(op.verb):
		score = -0.25
	case !makesThing(op.verb) && !links(op.verb) && !replaces(op.verb):
		return 0
	}
	// A VolumeAttachment is made by AttachVolume.
	asNoun := map[string]string{
		"attach": "attachment", "associate": "association", "accept": "accepter", "add": "membership",
		"subscribe": "subscription", "register": "registration", "authorize": "authorization", "copy": "copy",
	}[op.verb]
	kind := wordsOf(k.kind)
	if links(op.verb) && !kind.hasAny(asNoun, "attachment", "association") {
		score -= 1.4
	}
	// Such a kind is named after its parent, but is not made by the call that makes the parent.
	isDependent := oneOf(kind.head(), "association", "attachment", "accepter", "policy", "entry", "tag", "option")
	if isDependent && makesThing(op.verb) && op.verb != "register" && op.noun.head() != kind.head() {
		return 0
	}
	var byName float64
	for _, name := range k.names() {
		noun := op.noun
		if name.hasAny(asNoun) {
			noun = append(slices.Clone(noun), asNoun)
		}
		fit := max(similarity(name, noun), similarity(name.without("configuration"), noun)-0.05)
		if name.head() != noun.head() {
			fit -= 0.1
		}
		byName = max(byName, fit)
	}
	switch {
	case byName < 0.25:
		return 0
	case byName == 1:
		score += 1.3
	}
	if strings.HasPrefix(op.name, "Batch") {
		score -= 0.1
	}
	return score + 1.5*byName + 1.2*k.fieldsAmong(op)
}

// fieldsAmong returns the share of the kind's top fields that an operation has a parameter for.
func (k *joined) fieldsAmong(op *operation) float64 {
	params := map[string]phrase{}
	for _, param := range op.params {
		for _, name := range param.names[:min(len(param.names), 3)] {
			params[name] = wordsOf(name)
		}
	}
	fields, found := map[string]bool{}, 0
	for _, field := range k.fields {
		if fields[field.names[0]] {
			continue
		}
		fields[field.names[0]] = true
		words := wordsOf(field.names[0])
		for _, param := range params {
			if similarity(words, param) >= 0.7 {
				found++
				break
			}
		}
	}
	if len(fields) == 0 {
		return 0.5
	}
	return float64(found) / float64(len(fields))
}

func (k *joined) deleteScore(op *operation, operations []*operation) float64 {
	rank := slices.Index(opposites(k.create.verb), op.verb)
	made, removed := k.create.noun.without("configuration", "config"), op.noun.without("configuration", "config")
	sameNoun := made.String() == removed.String()
	deletesAnother := !sameNoun && slices.ContainsFunc(operations, func(other *operation) bool {
		return oneOf(other.verb, "create", "put") && other.noun.String() == op.noun.String()
	})
	// DeleteRepository does not undo SetRepositoryPolicy, but DeletePolicy undoes PutScalingPolicy.
	sameHead := removed.head() == made.head() && removed.within(made) == 1
	if rank < 0 || deletesAnother || !sameNoun && !sameHead {
		return 0
	}
	score := 1 + similarity(k.create.noun, op.noun) - float64(rank)/100
	if strings.HasPrefix(op.name, "Batch") != strings.HasPrefix(k.create.name, "Batch") {
		score -= 0.2
	}
	return score
}
