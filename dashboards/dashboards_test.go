package dashboards

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The queries themselves are run in test/e2e, which has the servers.
func TestTheCommittedFilesAreCurrent(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(name)
		if diff := cmp.Diff(string(want), string(got)); err != nil || diff != "" {
			t.Errorf("%s is stale: run make generate (%v, -want +got):\n%s", name, err, diff)
		}
	}
	boards, _ := filepath.Glob("*.json")
	annotations, _ := filepath.Glob("annotations/*.json")
	if diff := cmp.Diff(slices.Sorted(maps.Keys(files)), slices.Concat(annotations, boards)); diff != "" {
		t.Errorf("the JSON files are not those generated (-want +got):\n%s", diff)
	}
}

func TestTheAnnotationNamesTheProvisionedDataSource(t *testing.T) {
	provisioned, err := os.ReadFile("provisioning/datasources/driftwindow.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if want := "uid: " + provisionedUID + "\n    type: " + clickHousePlugin +
		"\n"; !strings.Contains(string(provisioned), want) {
		t.Errorf("no data source has %q", want)
	}
}
