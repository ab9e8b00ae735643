package reporter

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPromptFlags(t *testing.T) {
	for name, tc := range map[string]struct {
		flags PromptFlags
		want  string
	}{
		"off":                 {PromptFlags{}, "{ 0s} <nil>"},
		"a severity as typed": {PromptFlags{PromptSeverity: "High ", PromptMaxAge: time.Minute}, "{high 1m0s} <nil>"},
		"an unknown severity": {
			PromptFlags{PromptSeverity: "urgent", PromptMaxAge: time.Minute}, `or critical, not "urgent"`,
		},
		"no age":               {PromptFlags{PromptSeverity: "high"}, "--prompt-max-age must be above zero"},
		"a dry run of nothing": {PromptFlags{PromptDryRun: true}, "needs --prompt-severity"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := fmt.Sprint(tc.flags.criteria()); !strings.Contains(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
