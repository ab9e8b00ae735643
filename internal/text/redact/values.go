package redact

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// harmless reports whether a value under a secret's name is a switch or the
// secret's address.
func harmless(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "on", "off", "enabled", "disabled", "required", "optional", "none",
		"seconds", "minutes", "hours", "days": // The unit of a token's lifetime.
		return true
	}
	return startsWith(value, "arn:aws", "projects/", "/subscriptions/") && !strings.ContainsAny(value, " \n?")
}

func startsWith(value string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}

// prose redacts the secrets that a string shows by its shape alone.
func prose(value string, in place) string {
	if masked(value) || credential(value) {
		return drift.Redacted
	}
	if escapesURL(value) {
		// What has a secret stays decoded, since an encoded marker would not be found again.
		if plain := unescaped(value); !escapesURL(plain) && prose(plain, in) != plain {
			return prose(plain, in)
		}
	}
	edited := apply(value, userinfo(value))
	edited = apply(edited, urlKeys(edited, in == identifier))
	edited = apply(edited, assignments(edited))
	// What is left may look like a token, and a second pass must find nothing.
	if edited != value && credential(edited) {
		return drift.Redacted
	}
	return edited
}

// masked reports whether AWS has hidden the value. Its masks become ours, so
// that none is taken for a setting's new value.
func masked(value string) bool {
	return value == "HIDDEN_DUE_TO_SECURITY_REASONS" || value == "<sensitiveDataRemoved>" ||
		strings.HasPrefix(value, "***") && strings.Trim(value, "*") == ""
}

// credential reports whether the value is a key or token of a well-known form.
func credential(value string) bool {
	if len(value) < 20 {
		return false
	}
	if scheme, token, _ := strings.Cut(value, " "); scheme == "Bearer" || scheme == "Basic" {
		return !strings.Contains(token, " ")
	}
	return strings.Contains(value, "PRIVATE KEY-----") || strings.Contains(value, "PRIVATE KEY BLOCK-----") ||
		startsWith(value, "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "da2-", "eyJhbGci")
}

// userinfo finds the credentials before the hosts of URLs.
func userinfo(text string) []edit {
	var edits []edit
	for start := 0; ; {
		i := strings.Index(text[start:], "://")
		if i < 0 {
			return edits
		}
		web := isEndpointScheme(text[:start+i])
		start += i + len("://")
		authority := authorityOf(text[start:until(text, start, " \t\r\n\"")])
		at := strings.LastIndexByte(authority, '@')
		if at < 0 {
			continue
		}
		// A web address with only a user has a token there; ssh://git@host has not.
		if colon := strings.IndexByte(authority[:at], ':'); colon >= 0 || web {
			edits = append(edits, edit{span{start + colon + 1, start + at}, drift.Redacted})
		}
	}
}

// authorityOf returns what comes before the path in the rest of a URL. A password may
// have a slash that nobody has encoded, and then what follows the colon is no port.
func authorityOf(rest string) string {
	authority, _, _ := strings.Cut(rest, "/")
	_, port, hasColon := strings.Cut(authority, ":")
	at := strings.IndexByte(rest, '@')
	isHost := !hasColon || isNumber(port) || strings.ContainsAny(authority, "[{$,")
	if isHost || at < len(authority) || strings.Contains(rest[:at], "://") {
		return authority
	}
	return rest[:until(rest, at, "/")]
}

// assignments finds the values given to secrets' names in queries, connection
// strings, command lines, scripts and YAML.
func assignments(text string) []edit {
	lines := strings.Contains(text, "\n")
	if !lines && !strings.Contains(text, "=") && !strings.Contains(text, " --") && !strings.HasPrefix(text, "--") &&
		!strings.Contains(text, `":`) {
		return nil
	}
	var edits []edit
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && inName(text[i]) {
			i++
		}
		name, rest := text[start:i], text[i:]
		if name == "" {
			continue
		}
		gap := len(rest) - len(strings.TrimLeft(rest, " "))
		var separator int
		stops := "&; \t\r\n\"'"
		switch {
		case strings.HasPrefix(rest[gap:], "="):
			separator = gap + 1
		case strings.HasPrefix(rest, `":`):
			separator, stops = 2, ",}\r\n"
		case lines && strings.HasPrefix(rest, ": "):
			separator, stops = 1, "\r\n"
		case gap > 0 && strings.HasPrefix(name, "--") && !strings.HasPrefix(rest[gap:], "-"):
		default:
			continue
		}
		if !secretLabel(name) && !signature(name) {
			continue
		}
		at := assigned(text, i+separator, stops)
		if value := text[at.start:at.end]; !harmless(value) && !isMarker(value) {
			edits = append(edits, edit{at, drift.Redacted})
		}
		i = max(i, at.end-1)
	}
	return edits
}

func inName(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}

// signature reports whether a query parameter is what makes a URL presigned.
func signature(name string) bool {
	return name == "sig" || strings.HasSuffix(strings.ToLower(name), "signature")
}

// assigned returns where the value lies that follows a separator: within its
// quotes, or up to one of the stops.
func assigned(text string, start int, stops string) span {
	for start < len(text) && text[start] == ' ' {
		start++
	}
	if start == len(text) || text[start] != '"' && text[start] != '\'' {
		return span{start, until(text, start, stops)}
	}
	end := start + 1
	for ; end < len(text) && text[end] != text[start]; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	return span{start + 1, min(end, len(text))}
}

// until returns the index of the first stop from start on, or the text's end.
func until(text string, start int, stops string) int {
	if i := strings.IndexAny(text[start:], stops); i >= 0 {
		return start + i
	}
	return len(text)
}
