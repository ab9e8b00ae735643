package redact

import (
	"strings"
	"unicode"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// mayBeKey reports whether a piece of a URL is neither redacted already, nor a
// placeholder, nor a version such as v2.
func mayBeKey(piece string) bool {
	placeholder := startsWith(piece, "{", "${", "#{") && strings.HasSuffix(piece, "}") || piece == "*"
	version := len(piece) <= len("v10") && isNumber(strings.TrimPrefix(piece, "v"))
	return !isMarker(piece) && !placeholder && !version
}

// changed stands in an incident for a key that is not the desired one. A number may follow.
const changed = drift.Redacted + "~changed"

func isMarker(text string) bool {
	number, labelled := strings.CutPrefix(text, changed)
	return labelled && len(number) <= 3 && isNumber(number) || drift.WithoutDigests(text) == drift.Redacted
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// announcesKey reports whether what follows a word is a key, however plain.
func announcesKey(word string) bool {
	switch string(fold(nil, word)) {
	case "key", "token", "secret", "password", "apikey", "apitoken", "accesskey", "accesstoken", "authkey", "authtoken",
		"integrationkey", "routingkey", "servicekey", "subscriptionkey":
		return true
	}
	return false
}

// isKeyParameter reports whether a query's parameter holds a key, however plain.
// In a path, some of these words are ordinary: /auth/login.
func isKeyParameter(name string) bool {
	switch string(fold(nil, name)) {
	case "code", "accesscode", "passcode", "auth", "jwt", "hmac":
		return true
	}
	return secretLabel(name) || signature(name) || announcesKey(name)
}

// announcesHook reports whether a path goes on as a webhook's does.
func announcesHook(segment string) bool {
	word := strings.ToLower(segment)
	return strings.Contains(word, "hook") ||
		startsWith(word, "integration", "trigger", "incoming", "ingest", "notify", "callback")
}

// isPlainName reports whether a segment is a word or two in lower case, as
// "github" and "alerts-prod" are.
func isPlainName(segment string) bool {
	word := strings.ToLower(segment)
	routing := word == "incomingwebhook" || word == "webhookb2"
	return routing || len(segment) < 16 && strings.Trim(segment, "abcdefghijklmnopqrstuvwxyz-_.") == ""
}

// looksRandom reports whether a piece of a URL was generated rather than named.
// A name with a short generated suffix, such as infra-7f3a9c2b, was named.
func looksRandom(piece string) bool {
	runs := strings.FieldsFunc(unescaped(piece), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if isUUID(runs) || isBase64(strings.Join(runs, "")) {
		return true
	}
	random := 0
	for _, run := range runs {
		if isRandomRun(run) {
			random += len(run)
		}
	}
	return random >= 12 || len(runs) == 1 && random >= 8
}

// isUUID reports whether some runs in a row have the lengths of a UUID's.
func isUUID(runs []string) bool {
	for ; len(runs) >= 5; runs = runs[1:] {
		if len(runs[0]) >= 8 && len(runs[1]) == 4 && len(runs[2]) == 4 && len(runs[3]) == 4 && len(runs[4]) == 12 {
			return true
		}
	}
	return false
}

// isBase64 judges a piece without its punctuation, since the "-" and "_" of Base64 cut
// a key into runs that are too short to judge. Names have few capitals among their
// small letters, or are all capitals; in a key about half of the letters are.
func isBase64(run string) bool {
	capitals, small, changes := 0, 0, 0
	for i, r := range run {
		switch {
		case unicode.IsUpper(r):
			capitals++
		case unicode.IsLower(r):
			small++
		}
		if i > 0 && unicode.IsLower(r) != unicode.IsLower(rune(run[i-1])) {
			changes++
		}
	}
	mixed := 4*capitals >= small && small > 0
	return len(run) >= 14 && mixed && changes >= 4 && 5*changes >= len(run)
}

// isRandomRun judges letters and digits by how often they change from one kind
// to another, which words, camelCase and numbered names such as route53 seldom do.
func isRandomRun(run string) bool {
	changes := 0
	for i := 1; i < len(run); i++ {
		before, here := rune(run[i-1]), rune(run[i])
		if unicode.IsDigit(before) != unicode.IsDigit(here) || unicode.IsLower(before) && unicode.IsUpper(here) {
			changes++
		}
	}
	hasDigit, hasLower := strings.ContainsAny(run, "0123456789"), strings.ToUpper(run) != run
	hex := strings.Trim(strings.ToLower(run), "0123456789abcdef") == "" && !isNumber(run)
	switch {
	case changes >= 3 && 4*changes >= len(run), hex && len(run) >= 8:
		return true
	case hasDigit || !hasLower:
		return len(run) >= 15
	}
	// No word is this long, and the words of camelCase have few capitals.
	capitals := len(run) - len(strings.Map(withoutCapital, run))
	return len(run) >= 20 && changes == 0 || len(run) >= 12 && 3*capitals > len(run)
}

func withoutCapital(r rune) rune {
	if unicode.IsUpper(r) {
		return -1
	}
	return r
}
