package collector

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftwindow/driftwindow/internal/prompt"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/watch"
)

// maxPromptRate is a minute's worth at the pace at which requests are heard.
const maxPromptRate = 1200

// PromptFlags are the terms on which the collector has providers revert at once.
type PromptFlags struct {
	PromptGroup    []string      `placeholder:"GROUP" help:"API groups whose managed resources the collector may annotate when the reporter asks, such as s3.aws.upbound.io (default: none, and it writes nothing)."`
	PromptInterval time.Duration `default:"1m" help:"Least time between two prompts of one resource."`
	PromptRate     float64       `default:"30" help:"Most prompts a minute, over all resources."`
	PromptDryRun   bool          `help:"Record what would be prompted, and change nothing."`
}

func (f *PromptFlags) validate(kubernetes bool) error {
	for i, group := range f.PromptGroup {
		f.PromptGroup[i] = strings.ToLower(strings.TrimSpace(group))
		if group := f.PromptGroup[i]; !strings.Contains(group, ".") || len(validation.IsDNS1123Subdomain(group)) > 0 {
			return fmt.Errorf("--prompt-group %q must be one API group in full, such as s3.aws.upbound.io", group)
		}
	}
	switch {
	case f.PromptInterval < time.Second || f.PromptInterval > prompt.MaxInterval:
		return fmt.Errorf("--prompt-interval must be from 1s to 1h, not %s", f.PromptInterval)
	case !(f.PromptRate > 0 && f.PromptRate <= maxPromptRate):
		return fmt.Errorf("--prompt-rate must be above zero and at most %d", maxPromptRate)
	case len(f.PromptGroup) == 0 && f.PromptDryRun:
		return errors.New("--prompt-dry-run needs --prompt-group")
	case len(f.PromptGroup) > 0 && !kubernetes:
		return errors.New("--prompt-group needs a cluster: drop --no-kubernetes")
	}
	return nil
}

func (s *Sources) answerer(opts prompt.AnswererOptions) (*prompt.Answerer, error) {
	cfg, err := watch.Connect(s.Kubeconfig, s.Context)
	if err != nil {
		return nil, err
	}
	opts.Groups, opts.Interval, opts.PerMinute, opts.DryRun = s.PromptGroup, s.PromptInterval, s.PromptRate,
		s.PromptDryRun
	opts.Controllers, opts.Clock = ruleset.Controllers(), &s.clock
	return prompt.NewAnswerer(cfg, opts)
}
