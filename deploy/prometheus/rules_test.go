// Package prometheus_test tests the alert rules.
package prometheus_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/testutil/promtest"
)

func TestPromtool(t *testing.T) {
	for _, command := range []string{"check rules rules.yaml", "test rules rules_test.yaml"} {
		if out, err := exec.CommandContext(t.Context(), promtest.Program(t, "promtool"),
			strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", command, err, out)
		}
	}
}

func TestEachAlertHasItsRunbookAndTest(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	if err := yaml.Unmarshal([]byte(read("rules.yaml")), &file); err != nil {
		t.Fatal(err)
	}
	runbooks, tests, alerts := read("../../docs/runbooks.md"), read("rules_test.yaml"), map[string]bool{}
	for _, rule := range file.Groups[0].Rules {
		if rule.Alert == "" {
			continue
		}
		alerts[rule.Alert] = true
		for lack, has := range map[string]bool{
			"a section in the runbooks": strings.Contains(runbooks, "\n## "+rule.Alert+"\n"),
			"a link to that section": strings.HasSuffix(rule.Annotations["runbook_url"],
				"/docs/runbooks.md#"+strings.ToLower(rule.Alert)),
			"a link to a page":         strings.HasPrefix(rule.Annotations["link"], "http://127.0.0.1:8470/"),
			"a test in which it fires": strings.Contains(tests, `alertname="`+rule.Alert+`"`),
		} {
			if !has {
				t.Errorf("%s lacks %s", rule.Alert, lack)
			}
		}
	}
	if sections := strings.Count(runbooks, "\n## Driftwindow"); sections != len(alerts) {
		t.Errorf("the runbooks have %d sections for %d alerts", sections, len(alerts))
	}
}
