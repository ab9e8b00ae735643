package target

import (
	"slices"
	"strings"
	"unicode"
)

// An action is a call's name as a phrase, in lower case.
type action struct {
	verb string
	// nouns name what is acted on. The last is the head: a DB cluster snapshot
	// is a snapshot.
	nouns []string
	// into means that the nouns followed a preposition: AddRoleToDBInstance.
	into bool
}

// maxWords is far more than any call's name has.
const maxWords = 24

func parseAction(name string) action {
	words := split(name)
	for len(words) > 1 && (words[0] == "batch" || words[0] == "admin") {
		words = words[1:]
	}
	if len(words) == 0 {
		return action{}
	}
	a := action{verb: words[0], nouns: words[1:]}
	if len(a.nouns) > 2 && a.nouns[0] == "or" { // CreateOrUpdateTags
		a.verb, a.nouns = a.nouns[1], a.nouns[2:]
	}
	isPreposition := func(word string) bool { return oneOf(word, "to", "from", "with", "for", "of", "in") }
	preposition := slices.IndexFunc(a.nouns, isPreposition)
	switch {
	case preposition < 1 || preposition == len(a.nouns)-1:
	case a.creates() || a.deletes(): // RestoreDBInstanceFromDBSnapshot
		a.nouns = a.nouns[:preposition]
	default:
		a.nouns, a.into = a.nouns[preposition+1:], true
	}
	return a
}

// split cuts a name into its words, keeping acronyms whole and leaving out a
// version: CreateDBClusterV2 gives create, db, cluster.
func split(name string) []string {
	var words []string
	letters := []rune(strings.TrimSuffix(name, "V2"))
	for start, i := 0, 1; i <= len(letters) && len(words) < maxWords; i++ {
		if i == len(letters) || startsWord(letters, i) {
			words = append(words, strings.ToLower(string(letters[start:i])))
			start = i
		}
	}
	return words
}

// startsWord reports whether a letter after the first begins a word. The last capital
// of an acronym does if small letters follow, unless they are a plural's s.
func startsWord(letters []rune, i int) bool {
	if !unicode.IsUpper(letters[i]) {
		return false
	}
	rest := letters[i+1:]
	return !unicode.IsUpper(letters[i-1]) || len(rest) > 0 && unicode.IsLower(rest[0]) && string(rest) != "s"
}

func oneOf(word string, words ...string) bool { return slices.Contains(words, word) }

// singular gives a word and its plural one form, which need not be English.
func singular(word string) string {
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		return stem + "y"
	}
	if strings.HasSuffix(word, "sses") {
		word = strings.TrimSuffix(word, "es")
	}
	return strings.TrimRight(word, "s")
}

func (a action) head() string {
	if len(a.nouns) == 0 {
		return ""
	}
	return singular(a.nouns[len(a.nouns)-1])
}

func (a action) creates() bool {
	return oneOf(a.verb, "create", "run", "allocate", "copy", "clone", "restore", "request",
		"provision", "purchase", "connect", "subscribe")
}

// uses reports whether the call only puts a resource to work, as ExportCertificate does.
func (a action) uses() bool {
	return oneOf(a.verb, "export", "generate", "detect", "send", "receive", "invoke", "notify", "poll", "test") ||
		a.verb == "publish" && len(a.nouns) == 0
}

// makes reports whether the call is about a new thing, or about work or content
// that passes through a resource and leaves its settings alone.
func (a action) makes() bool {
	return a.creates() || oneOf(a.verb, "upload", "submit") ||
		oneOf(a.head(), "job", "build", "execution", "session", "query", "task", "run", "scan", "tail", "detection",
			"image", "upload", "item", "object", "message", "event", "record", "heartbeat")
}

// isPart reports whether the head is a piece of another thing.
func (a action) isPart() bool {
	if oneOf(a.head(), "policy", "rule") {
		return !a.creates()
	}
	return oneOf(a.head(), "tag", "route", "entry", "version", "config", "configuration") ||
		slices.Contains(a.nouns, "listeners") || slices.Equal(a.nouns, []string{"login", "profile"})
}

// links reports whether the call joins two things as equals, or parts them.
func (a action) links() bool {
	return !a.into && oneOf(a.verb, "attach", "detach", "associate", "disassociate")
}

// match finds a stem among the nouns, where other words may come between its
// own: a transitGatewayAttachment in TransitGatewayVpcAttachment. It returns
// the indexes of the first and last word used, or -1.
func (a action) match(stem string) (first, last int) {
	for first := range a.nouns {
		rest := stem
		for i := first; i < len(a.nouns) && rest != ""; i++ {
			if rest == singular(a.nouns[i]) {
				return first, i
			}
			var used bool
			rest, used = strings.CutPrefix(rest, a.nouns[i])
			if !used && i == first {
				break
			}
		}
	}
	return -1, -1
}

// position returns the index of the noun at which a stem starts, or -1.
func (a action) position(stem string) int {
	first, _ := a.match(stem)
	return first
}

// isHead reports whether a stem names the very thing that the nouns do.
func (a action) isHead(stem string) bool {
	_, last := a.match(stem)
	if last < 0 {
		return false
	}
	// A key pair is known as a key, and a read replica as an instance.
	return oneOf(strings.Join(a.nouns[last+1:], ""), "", "pair", "name", "configuration", "readreplica")
}

// begins reports whether a stem starts with all of the nouns.
func (a action) begins(stem string) bool {
	return len(a.nouns) > 0 && strings.HasPrefix(stem, singular(strings.Join(a.nouns, "")))
}

// opensWith reports whether a stem is the first of the nouns, or all of them.
func (a action) opensWith(stem string) bool {
	return len(a.nouns) > 0 && (stem == singular(a.nouns[0]) || stem == singular(strings.Join(a.nouns, "")))
}

func (a action) deletes() bool { return oneOf(a.verb, "delete", "terminate") }
