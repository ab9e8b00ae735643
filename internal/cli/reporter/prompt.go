package reporter

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/prompt"
)

// PromptFlags say whether and when providers are asked to revert at once.
type PromptFlags struct {
	PromptSeverity string        `group:"Prompt revert" placeholder:"SEVERITY" help:"Ask collectors to have pending changes of this severity or above reverted at once: info, low, medium, high or critical (default: none). Each collector must agree, by its --prompt-group."`
	PromptMaxAge   time.Duration `group:"Prompt revert" default:"15m" help:"Age of a call past which no prompt is requested for it."`
	PromptDryRun   bool          `group:"Prompt revert" help:"Have collectors record what would be prompted, and change nothing."`
}

func (f PromptFlags) criteria() (prompt.Criteria, error) {
	c := prompt.Criteria{
		Severity: drift.Severity(strings.ToLower(strings.TrimSpace(f.PromptSeverity))), MaxAge: f.PromptMaxAge,
	}
	switch {
	case c.Severity == "" && f.PromptDryRun:
		return c, errors.New("--prompt-dry-run needs --prompt-severity")
	case c.Severity == "":
	case c.Severity.Rank() == 0:
		return c, fmt.Errorf("--prompt-severity must be info, low, medium, high or critical, not %q", f.PromptSeverity)
	case c.MaxAge <= 0 || c.MaxAge > 24*time.Hour:
		return c, fmt.Errorf("--prompt-max-age must be above zero and at most 24h, not %s", c.MaxAge)
	}
	return c, nil
}
