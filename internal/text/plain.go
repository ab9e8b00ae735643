package text

import (
	"strconv"
	"strings"
	"unicode"
)

// Plain makes untrusted text safe for a terminal. Whatever could move the
// cursor, start a line or reorder text is spelled out: \x1b, \n, \u202e.
func Plain(s string) string {
	var plain strings.Builder
	plain.Grow(len(s))
	for _, r := range s {
		if unicode.IsGraphic(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return plain.String()
}

// PlainLines is Plain for text that may keep its line breaks.
func PlainLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Plain(strings.ReplaceAll(line, "\t", " "))
	}
	return strings.Join(lines, "\n")
}
