package deploy

import (
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestTheCollectorIsToldWhichClusterItReplaces(t *testing.T) {
	t.Parallel()
	const id = "970fc4d8-e6d9-41e7-898e-ebddec811ac8"
	text, err := helm(t, "template", chart, "--show-only", "templates/collector.yaml",
		"--set", "collector.takeOver="+id)
	expect.OK(t, err)
	if !strings.Contains(text, "take-over: "+id) {
		t.Errorf("the collector's configuration lacks the flag:\n%s", text)
	}
}
