package main

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
)

// A key is one of the values that together identify a resource.
type key struct {
	// name is the parameter's in the call that deletes it, and stem what that is named after.
	name     string
	stem     phrase
	field    string
	own      bool
	optional bool
	// guessed means that it was taken to be the kind's own for want of another.
	guessed bool
	parent  string
}

// findKeys takes a kind's keys from the operation that deletes it, which needs no more
// than those. If there is none, the creation's required identifiers serve.
func (k *joined) findKeys() {
	from := k.remove
	if from == nil {
		from = k.create
	}
	for _, param := range from.params {
		found, ok := k.keyOf(param)
		repeats := slices.ContainsFunc(k.keys, func(other key) bool {
			return found.own && other.own || found.stem.String() == other.stem.String()
		})
		if ok && !repeats {
			k.keys = append(k.keys, found)
		}
	}
	if k.exception.Own == nil && !k.hasOwnKey() && makesThing(k.create.verb) && k.remove != nil {
		k.guessOwnKey()
	}
	k.keys = slices.DeleteFunc(k.keys, func(c key) bool { return !c.own && c.field == "" && k.hasOwnKey() })
	for _, c := range k.keys {
		if c.own {
			k.noun = c.stem
			if len(c.stem) == 0 {
				k.noun = k.create.noun
			}
		}
	}
}

func (k *joined) hasOwnKey() bool {
	return slices.ContainsFunc(k.keys, func(c key) bool { return c.own })
}

func (k *joined) keyOf(param leaf) (key, bool) {
	words, suffixed := stem(param.last())
	c := key{name: param.last(), stem: words, own: k.isOwn(param), optional: !param.required}
	nested := len(param.names) > 1
	_, isWritten := k.exception.Fields[param.path()]
	isWritten = isWritten || c.own && k.exception.Own != nil
	if param.sort > number || len(param.names) > 2 || nested && !param.required && !isWritten {
		return key{}, false
	}
	c.field = k.keyField(param, c.own)
	_, inCreation := k.create.find(c, nil)
	switch {
	case c.own:
		c.optional = false
		return c, true
	case isWritten:
		c.optional = false
		return c, c.field != ""
	case oneOf(words.String(), "account", "awsaccount", "catalog", "registry"):
		return key{}, false // the account is known from the record
	case k.remove == nil:
		inCallName := words.within(k.create.noun) == 1 && words.head() != k.create.head
		namesParent := suffixed && inCallName || (suffixed || inCallName) && c.field != ""
		return c, namesParent && !nested && !words.hasAny("role", "key") && param.required
	case param.required:
		return c, true
	}
	scopes := suffixed && !words.hasAny("role", "version") || words.hasAny("cluster", "qualifier", "destination")
	return c, inCreation && c.field != "" && scopes
}

// isOwn reports whether an identifier is named after the kind itself.
func (k *joined) isOwn(param leaf) bool {
	words, suffixed := stem(param.last())
	switch {
	case k.exception.Own != nil:
		return param.last() == *k.exception.Own
	case updates(k.create.verb), k.remove == nil && !suffixed:
		return false
	case len(words) == 0:
		return suffixed
	case links(k.create.verb):
		return oneOf(words.String(), "association", "attachment") && k.create.verb != "accept"
	case k.create.head == "name":
		return wordsOf(param.last()).String() == k.create.noun.String()
	}
	sameHead := func(head string) bool {
		return strings.HasSuffix(head, words.head()) || strings.HasSuffix(words.String(), head)
	}
	overlaps := func(noun phrase) bool { return len(noun) > 0 && (words.within(noun) == 1 || noun.within(words) == 1) }
	kind := wordsOf(k.kind)
	return overlaps(k.create.noun) && sameHead(k.create.head) || overlaps(kind) && sameHead(kind.head())
}

// guessOwnKey takes the key that the creation does not have, since AWS makes it up,
// or else the only one.
func (k *joined) guessOwnKey() {
	for _, param := range k.remove.params {
		words, suffixed := stem(param.last())
		c := key{name: param.last(), stem: words, own: true}
		_, given := k.create.find(key{name: c.name, stem: words}, nil)
		_, answered := findIn(k.create.output, c, true)
		if suffixed && !given && answered {
			k.keys = append(slices.DeleteFunc(k.keys, func(other key) bool { return other.name == c.name }), c)
			return
		}
	}
	isUnexplained := func(c key) bool { return c.field == "" || c.field == "name" || len(k.keys) == 1 }
	if i := slices.IndexFunc(k.keys, isUnexplained); i >= 0 {
		k.keys[i].own, k.keys[i].guessed = true, true
	}
}

// keyField returns the field at the top of the spec or status that holds a key.
func (k *joined) keyField(param leaf, own bool) string {
	if field, ok := k.exception.Fields[param.path()]; ok {
		return field
	}
	words, _ := stem(param.last())
	whole := wordsOf(param.last())
	found, most := "", 0.65
	for _, field := range slices.Concat(k.fields, k.shown) {
		if len(field.names) > 1 || field.sort > number {
			continue
		}
		fieldWords, _ := stem(field.last())
		score := similarity(words, fieldWords) + similarity(whole, wordsOf(field.last()))/10
		sameName := whole.String() == wordsOf(field.last()).String()
		if own && !sameName || fieldWords.head() != words.head() && score < 1 {
			continue
		}
		if score > most {
			found, most = field.last(), score
		}
	}
	return found
}

// findParents names the kinds that a kind's other keys identify.
func (k *joined) findParents(kinds []*joined) {
	for i, c := range k.keys {
		if c.own {
			continue
		}
		if c.stem.String() == generated.AnyParent {
			k.keys[i].parent = generated.AnyParent
		}
		for _, other := range kinds {
			if other != k && len(other.noun) > 0 && other.noun.String() == c.stem.String() {
				k.keys[i].parent = other.noun.String()
			}
		}
	}
	hasParent := slices.ContainsFunc(k.keys, func(c key) bool { return c.parent != "" && !c.optional })
	attaches := k.create.verb == "register" && strings.HasSuffix(k.kind, "Attachment")
	isSetting := !makesThing(k.create.verb) || attaches || k.create.verb == "create" && len(k.noun) == 0
	k.part = hasParent && isSetting
	if k.exception.Part != nil {
		k.part = *k.exception.Part
	}
}

// yieldOwnKey gives up a guess that is another kind's own key, as a project's name is to its webhook.
func (k *joined) yieldOwnKey(kinds []*joined) {
	isGuessed := func(c key) bool { return c.guessed }
	isOwner := func(other *joined) bool {
		return other.noun.String() == k.noun.String() && !slices.ContainsFunc(other.keys, isGuessed)
	}
	if i := slices.IndexFunc(k.keys, isGuessed); i >= 0 && slices.ContainsFunc(kinds, isOwner) {
		k.noun, k.keys[i].own = nil, false
	}
}

// find returns the parameters of an operation that give a key. A kind's own key may
// also be a bare name or ID where the operation is named after the kind, or be any resource's.
func (op *operation) find(c key, of *joined) ([]leaf, bool) {
	namedAfterKind := of != nil && (of.noun.within(op.noun) == 1 || of.create.noun.within(op.noun) == 1 ||
		op == of.create || op == of.remove)
	if c.own && len(c.stem) == 0 && of != nil {
		c.stem = of.noun
	}
	found, ok := findIn(op.params, c, c.own && namedAfterKind)
	if of != nil && c.own && ok && !found[0].required && len(found[0].names) == 1 && of.isMain(op) {
		// UpdateTable has its name at the top or in its input.
		isElsewhere := func(l leaf) bool { return len(l.names) != 2 || !strings.HasSuffix(l.names[0], "Input") }
		nested, _ := findIn(slices.DeleteFunc(slices.Clone(op.params), isElsewhere), c, true)
		found = append(found, nested...)
	}
	if of != nil && c.own {
		// The kind may have another identifier too: a name beside an ID.
		also := func(l leaf) bool { return slices.Contains(of.exception.Also, l.last()) && len(l.names) <= 2 }
		found = append(found, slices.DeleteFunc(slices.Clone(op.params), func(l leaf) bool { return !also(l) })...)
		ok = len(found) > 0
	}
	if !ok && c.own && of != nil {
		found, ok = findIn(op.params, key{stem: of.create.noun}, false)
	}
	return found, ok
}

// findIn returns the leaves nearest to the top that give a key.
func findIn(leaves []leaf, c key, orBare bool) (found []leaf, ok bool) {
	for depth := 1; depth <= 3 && len(found) == 0; depth++ {
		var bare []leaf
		for _, l := range leaves {
			if len(l.names) != depth || l.sort > number || l.names[0] == patch {
				continue
			}
			words, suffixed := stem(l.last())
			switch {
			case len(words) == 0 && (orBare || len(c.stem) == 0) && suffixed:
				bare = append(bare, l)
			case len(words) > 0 && words.String() == c.stem.String() && (suffixed || depth == 1 || l.last() == c.name):
				found = append(found, l)
			}
		}
		// A target has an ID, and the ARN of what it delivers to.
		sameSuffix := func(l leaf) bool { return wordsOf(l.last()).head() == wordsOf(c.name).head() }
		if i := slices.IndexFunc(bare, sameSuffix); i >= 0 && depth > 1 && bare[i].list {
			bare = bare[i : i+1]
		}
		if len(found) == 0 {
			found = bare
		}
	}
	return found, len(found) > 0
}

// isAccountWide reports whether an account has just one of a kind that has no keys.
func (k *joined) isAccountWide() bool {
	identifies := func(param leaf) bool {
		words, suffixed := stem(param.last())
		return param.required && suffixed && len(param.names) == 1 && !words.hasAny("account", "role", "key", "vault")
	}
	isOneOfMany := makesThing(k.create.verb) && k.remove == nil
	return !isOneOfMany && !slices.ContainsFunc(k.create.params, identifies)
}
