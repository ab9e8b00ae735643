package reporter

import (
	"fmt"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate"
)

// RuleFlags are the settings on which incidents depend, besides the evidence.
type RuleFlags struct {
	ProviderPrincipal []string      `group:"Rules" placeholder:"GLOB" help:"ARN of the role or user that Crossplane's providers act as; * matches anything. Repeatable. Without it the user agent decides, which anyone can forge."`
	PollInterval      time.Duration `group:"Rules" default:"10m" help:"How often the providers check each resource: their --poll."`
	Catalog           []string      `group:"Rules" type:"path" placeholder:"FILE" help:"Catalog entries to add to the built-in ones. Repeatable."`
}

// Rules loads the catalog and returns the rules that the flags describe.
func (f RuleFlags) Rules() (correlate.Rules, error) {
	if f.PollInterval <= 0 {
		return correlate.Rules{}, fmt.Errorf("--poll-interval is %s: give the providers' poll interval, such as 10m", f.PollInterval)
	}
	entries, err := catalog.Load(f.Catalog...)
	if err != nil {
		return correlate.Rules{}, err
	}
	return correlate.Rules{Catalog: entries, ProviderPrincipals: f.ProviderPrincipal, PollInterval: f.PollInterval}, nil
}
