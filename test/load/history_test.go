package load

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// The demo waits for just these incidents.
func TestHistoryHoldsWhatItPromises(t *testing.T) {
	from := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	r, err := WriteHistory(t.TempDir(), drift.Span{From: from, Until: from.AddDate(0, 9, 0)})
	if err != nil {
		t.Fatal(err)
	}
	replay := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("SANDBOX_BIN"), "reporter"),
		append([]string{"replay", "--kube", r.Kube, "--cloudtrail", r.Trail, "--output", "json"}, Rules()...)...)
	replay.Stderr = t.Output()
	lines, err := replay.Output()
	if err != nil {
		t.Fatal(err)
	}
	outcomes := map[drift.Outcome]int{}
	for line := range bytes.Lines(lines) {
		var in drift.Incident
		if err := json.Unmarshal(line, &in); err != nil {
			t.Fatal(err)
		}
		outcomes[in.Outcome]++
	}
	if diff := cmp.Diff(r.Outcomes, outcomes); diff != "" || r.Incidents == 0 {
		t.Errorf("(-promised +replayed):\n%s", diff)
	}
}
