package upgrade

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

func (u *upgraded) retraction(t *testing.T) {
	imports := expect.Must(u.reporter.Imports(t.Context()))
	invented := expect.Must(u.reporter.List(t.Context(), sandbox.Queue("quiet")))
	if len(imports) != 1 || len(invented) != 1 {
		t.Fatalf("the imports are %+v, and their incidents %+v", imports, invented)
	}
	u.run(t, "retract", imports[0].Name, "--reason", "The file was edited")
	expect.Alike(t, "the import's incidents", nil, expect.Must(u.reporter.List(t.Context(), sandbox.Queue("quiet"))))

	later := filepath.Join(t.TempDir(), "bundle")
	u.run(t, "bundle", later)
	for _, said := range []string{u.run(t, "explain", invented[0].ID), u.run(t, "verify", "--since", u.bundle, later)} {
		if !strings.Contains(strings.Join(strings.Fields(said), " "), "The file was edited") {
			t.Errorf("the reason is missing from:\n%s", said)
		}
	}
}
