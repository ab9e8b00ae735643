package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestThePageIsCurrent(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir()) // which must not show
	want, err := page()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../../docs/configuration.md")
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("docs/configuration.md is stale: run make generate (%v, -want +got):\n%s", err, diff)
	}
}
