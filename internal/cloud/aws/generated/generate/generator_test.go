package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The sources in testdata are of a service that does not exist, so no exception applies.
func TestEntriesFollowFromTheSources(t *testing.T) {
	folder := t.TempDir()
	err := os.CopyFS(folder, os.DirFS("testdata/aws"))
	if err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	err = generate("testdata/sources", folder, &report)
	if err != nil {
		t.Fatal(err)
	}
	const file = "generated/data/shelves.jsonl"
	got, _ := os.ReadFile(filepath.Join(folder, file))
	want, _ := os.ReadFile(filepath.Join("testdata/aws", file))
	if diff := cmp.Diff(string(want), string(got)); diff != "" || len(want) == 0 {
		t.Errorf("entries (-want +got):\n%s", diff)
	}
	if !strings.HasSuffix(report.String(), "left to the general rules:\nclassic Ladder.shelves\n") {
		t.Errorf("the report does not list the kind that has no call:\n%s", &report)
	}
}

func TestMissingSourcesAreNamed(t *testing.T) {
	err := generate(t.TempDir(), "testdata/aws", &strings.Builder{})
	if err == nil || !strings.Contains(err.Error(), "run scripts/catalog-sources") {
		t.Errorf("got %v, want the way to fetch them", err)
	}
}
