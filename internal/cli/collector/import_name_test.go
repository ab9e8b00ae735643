package collector_test

import (
	"regexp"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestAnImportIsNamedByWhatItsFilesHold(t *testing.T) {
	l := listen(t)
	name := func(args ...string) string {
		got := execute(t.Context(), append([]string{"import", "--control-plane=prod", l.flag}, args...)...)
		found := regexp.MustCompile(`prod/[0-9a-f]{16}`).FindString(got.err)
		if got.code != 0 || found == "" {
			t.Fatalf("got %+v, want success and a name", got)
		}
		return found
	}
	file := saved(t, "a.json", records("first", "last"))
	first := name("--cloudtrail", file)
	l.awaitCall("last")
	if !l.has(func(e drift.Evidence) bool { return e.Origin.ImportName() == first }) {
		t.Errorf("no evidence bears the name %s", first)
	}
	if again := name("--cloudtrail", saved(t, "copy.json", records("first", "last"))); again != first {
		t.Errorf("a copy of the file is %s, and the file %s", again, first)
	}
	if name("--cloudtrail", saved(t, "a.json", records("first"))) == first {
		t.Error("a corrected file has the same name")
	}
	if name("--cloudtrail", file, "--cloudtrail-complete") == first {
		t.Error("an import that claims coverage has the same name")
	}
}
