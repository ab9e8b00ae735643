package main

import (
	"slices"
	"strings"
	"unicode"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
)

// A phrase is a name as words, in lower case and in the singular.
type phrase []string

func wordsOf(name string) (words phrase) {
	letters := []rune(name)
	start := 0
	for i := 0; i <= len(letters); i++ {
		separator := i == len(letters) || !unicode.IsLetter(letters[i]) && !unicode.IsDigit(letters[i])
		if !separator && (i == start || !startsWord(letters, i)) {
			continue
		}
		if i > start {
			words = append(words, singular(strings.ToLower(string(letters[start:i]))))
		}
		start = i
		if separator {
			start++
		}
	}
	return words
}

// startsWord reports whether a capital begins a word. The last one of an acronym does
// if small letters follow, unless they are a plural's s.
func startsWord(letters []rune, i int) bool {
	if !unicode.IsUpper(letters[i]) {
		return false
	}
	rest := letters[i+1:]
	isPlural := len(rest) > 0 && rest[0] == 's' && (len(rest) == 1 || !unicode.IsLower(rest[1]))
	return !unicode.IsUpper(letters[i-1]) || len(rest) > 0 && unicode.IsLower(rest[0]) && !isPlural
}

// singular leaves acronyms such as kms alone.
func singular(word string) string {
	if len(word) > 3 || word == "ids" || word == "ips" {
		return generated.Singular(word)
	}
	return word
}

func (p phrase) String() string { return strings.Join(p, "") }

func (p phrase) head() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1]
}

func (p phrase) without(words ...string) phrase {
	return slices.DeleteFunc(slices.Clone(p), func(word string) bool { return slices.Contains(words, word) })
}

func (p phrase) hasAny(words ...string) bool {
	return slices.ContainsFunc(p, func(word string) bool { return slices.Contains(words, word) })
}

// within returns the share of a phrase's letters that lie in words which another has too.
// Long words are found inside others, since WorkGroup and Workgroup are one thing.
func (p phrase) within(other phrase) float64 {
	const shortestInside = 4
	joined, all, shared := other.String(), 0, 0
	if len(p) > 1 && len(p.String()) >= shortestInside && strings.Contains(joined, p.String()) {
		return 1
	}
	for _, word := range p {
		all += len(word)
		if slices.Contains(other, word) || len(word) >= shortestInside && strings.Contains(joined, word) {
			shared += len(word)
		}
	}
	return float64(shared) / float64(max(all, 1))
}

// similarity is 1 for phrases of the same words, and 0 for those that share none.
func similarity(a, b phrase) float64 {
	if a.String() == b.String() && len(a) > 0 {
		return 1
	}
	return (a.within(b) + b.within(a)) / 2
}

// stem returns what an identifier is named after, and whether its name says that it is
// one: DBClusterIdentifier gives cluster.
func stem(name string) (phrase, bool) {
	words := wordsOf(name).without("db")
	isSuffix := func(word string) bool { return oneOf(word, "id", "name", "arn", "identifier", "url", "uuid") }
	if len(words) > 1 && words.head() == "list" && isSuffix(words[len(words)-2]) {
		words = words[:len(words)-1]
	}
	switch {
	case words.String() == "username":
		return phrase{"user"}, true
	case !isSuffix(words.head()):
		return words, false
	}
	return words[:len(words)-1], true
}

func oneOf(word string, words ...string) bool { return slices.Contains(words, word) }
