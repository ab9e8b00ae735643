package policy

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// words are a name in the one form that its spellings share: lower case, singular and with a space
// on both sides of each word. Both accessLogs.enabled and enable_access_log are " access log ".
type words string

// split returns the words of a name in camel case or with any separator: ebs, kms and key of EBSKmsKey.
func split(name string) (all []string) {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for part := range strings.FieldsFuncSeq(name, separates) {
		letters, start := []rune(part), 0
		for i := 1; i < len(letters); i++ {
			endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1]) && string(letters[i+1:]) != "s"
			if unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || endsAcronym) {
				all, start = append(all, singular(letters[start:i])), i
			}
		}
		all = append(all, singular(letters[start:]))
	}
	return all
}

func singular(letters []rune) string {
	word := strings.ToLower(string(letters))
	switch {
	case len(word) <= 2, word == "https", word == "status", strings.HasSuffix(word, "ss"):
		return word
	case strings.HasSuffix(word, "sses"):
		return strings.TrimSuffix(word, "es")
	case strings.HasSuffix(word, "ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	}
	return strings.TrimSuffix(word, "s")
}

// isFiller reports whether a word says only that there is a setting, and not what it is about.
func isFiller(word string) bool {
	switch word {
	case "enable", "enabled", "is", "status", "state", "active", "config", "configuration", "option", "setting":
		return true
	}
	return negates(word)
}

func negates(word string) bool {
	return word == "disable" || word == "disabled" || word == "skip" || word == "suspend"
}

func wordsOf(name string) words {
	return words(" " + strings.Join(append(slices.DeleteFunc(split(name), isFiller), ""), " "))
}

// nameOf returns the words of a setting. One such as enabled, which has none, is about its whole kind.
func nameOf(r drift.Resource, setting, member string) words {
	if !holdsSettings(setting) {
		member = "" // anyone may name a tag or a DNS record "encryption"
	}
	name := wordsOf(setting + " " + member)
	if name == " " {
		return wordsOf(r.Kind)
	}
	return name
}

// holdsSettings reports whether the members of a collection are settings that the cloud has named.
func holdsSettings(setting string) bool {
	all := split(setting)
	return len(all) > 0 && !catalog.Key(setting).Opaque() &&
		slices.Contains([]string{"parameter", "setting", "attribute", "option", "property", "feature"}, all[len(all)-1])
}

// kindOf returns the words of a resource's service and kind, as in " guardduty detector ".
func kindOf(r drift.Resource) words {
	group, _, _ := strings.Cut(r.Group(), ".")
	return wordsOf(group + " " + r.Kind)
}

// A phrase is words that follow each other. Between its parts any words may stand.
type phrase struct {
	parts          []string
	atStart, atEnd bool
}

// parsePhrase reads a text such as "^log * bucket$", and reports whether it is one.
func parsePhrase(text string) (p phrase, ok bool) {
	text, p.atStart = strings.CutPrefix(text, "^")
	text, p.atEnd = strings.CutSuffix(text, "$")
	for part := range strings.SplitSeq(text, "*") {
		p.parts = append(p.parts, string(wordsOf(part)))
	}
	return p, !slices.Contains(p.parts, " ") && !regexp.MustCompile(`[$^|,\[\]]`).MatchString(text)
}

func (w words) has(p phrase) bool {
	rest := string(w)
	for i, part := range p.parts {
		at := strings.Index(rest, part)
		if p.atEnd && i == len(p.parts)-1 {
			at = strings.LastIndex(rest, part)
		}
		if at < 0 || p.atStart && i == 0 && at > 0 {
			return false
		}
		rest = rest[at+len(part)-1:]
	}
	return !p.atEnd || rest == " "
}

func (w words) hasAny(phrases []phrase) bool { return slices.ContainsFunc(phrases, w.has) }
