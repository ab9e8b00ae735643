package correlate_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestTheManualAndTheCodeNameTheSameRules(t *testing.T) {
	names := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return found
	}
	_, section, _ := strings.Cut(string(expect.Must(os.ReadFile("../../docs/incidents.md"))), "## The rules by name")
	_, table, _ := strings.Cut(section, "|")
	table, _, _ = strings.Cut(table, "\n\n")
	inManual := names("`([^`]+)`", table)

	var inCode []string
	for _, path := range append(expect.Must(filepath.Glob("*.go")), expect.Must(filepath.Glob("*/*.go"))...) {
		inCode = append(inCode, names(`// Rule "([\w -]+)":`, string(expect.Must(os.ReadFile(path))))...)
	}
	slices.Sort(inManual)
	slices.Sort(inCode)
	expect.Equal(t, "the rules in the code", inManual, inCode)
}
