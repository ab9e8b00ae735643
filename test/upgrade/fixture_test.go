// Package upgrade opens what earlier releases stored with today's programs.
package upgrade

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	sandbox.Quiet()
	m.Run()
}

// A fixture is a release's data folder and bundle, unpacked.
type fixture struct{ data, bundle string }

func eachRelease(t *testing.T, test func(*testing.T, fixture)) {
	t.Helper()
	archives := expect.Must(filepath.Glob("testdata/*.tar.zst"))
	if len(archives) == 0 {
		t.Fatal("testdata holds no release")
	}
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(archive), ".tar.zst"), func(t *testing.T) {
			test(t, unpack(t, archive))
		})
	}
}

func unpack(t *testing.T, archive string) fixture {
	t.Helper()
	file := expect.Must(os.Open(archive))
	defer file.Close()
	decoder := expect.Must(zstd.NewReader(file))
	defer decoder.Close()
	dir := t.TempDir()
	tar := exec.CommandContext(t.Context(), "tar", "-C", dir, "-xf", "-")
	tar.Stdin = decoder
	if out, err := tar.CombinedOutput(); err != nil {
		t.Fatalf("unpack %s: %v: %s", archive, err, out)
	}
	return fixture{data: filepath.Join(dir, "data"), bundle: filepath.Join(dir, "bundle")}
}

// rows returns the lines of one of the old bundle's files.
func rows[T any](t *testing.T, f fixture, name string) (all []T) {
	t.Helper()
	for line := range strings.Lines(string(expect.Must(os.ReadFile(filepath.Join(f.bundle, name))))) {
		all = append(all, expect.Must(ledger.Decode[T](line)))
	}
	if len(all) == 0 {
		t.Fatalf("the bundle's %s is empty", name)
	}
	return all
}
