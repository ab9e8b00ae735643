// Package settings holds the rules as plain data, which can be recorded beside
// the incidents and turned back into the same rules elsewhere.
package settings

import (
	"errors"
	"fmt"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/policy"
	"github.com/driftwindow/driftwindow/internal/text"
)

// ErrOtherRules means that settings were made by a release with other built-in rules.
var ErrOtherRules = errors.New("the settings were made by a release with other rules")

// Settings are all that incidents depend on, besides evidence and the release.
type Settings struct {
	// Version and Fingerprint are those of the rules that the rest gave when the
	// settings were made. The Fingerprint covers the built-in catalog and policy.
	Version     string `json:"version"`
	Fingerprint string `json:"fingerprint"`

	ProviderPrincipals []string `json:"providerPrincipals"`
	// PollInterval is as in 10m0s, or 0s if it is left to the cluster.
	PollInterval string      `json:"pollInterval"`
	Catalog      []text.File `json:"catalog"`
	Policy       text.File   `json:"policy,omitzero"`
	Fleet        Fleet       `json:"fleet,omitempty"`
}

// Load reads the user's files, of which there may be none, and returns the
// settings with the rules that they give.
func Load(principals []string, poll time.Duration, catalogPaths []string, policyPath string, fleet Fleet) (Settings, correlate.Rules, error) {
	entries, err := catalog.Read(catalogPaths...)
	if err != nil {
		return Settings{}, correlate.Rules{}, err
	}
	s := Settings{Version: correlate.Version, ProviderPrincipals: principals, PollInterval: poll.String(), Catalog: entries, Fleet: fleet}
	if policyPath != "" {
		if s.Policy, err = text.ReadFile(policyPath); err != nil {
			return Settings{}, correlate.Rules{}, fmt.Errorf("policy %s: %w", policyPath, err)
		}
	}
	rules, err := s.build()
	if err != nil {
		return Settings{}, correlate.Rules{}, err
	}
	s.Fingerprint = rules.Fingerprint()
	return s, rules, nil
}

// Rules returns the rules that the settings stood for when they were made, or
// ErrOtherRules if this release cannot give those.
func (s Settings) Rules() (correlate.Rules, error) {
	if s.Version != correlate.Version {
		return correlate.Rules{}, fmt.Errorf("%w: version %q, not %q", ErrOtherRules, s.Version, correlate.Version)
	}
	rules, err := s.build()
	if err == nil && rules.Fingerprint() != s.Fingerprint {
		return correlate.Rules{}, fmt.Errorf("%w: its built-in catalog or policy differs", ErrOtherRules)
	}
	return rules, err
}

// ProviderRules returns only the rules that say how the providers are set up.
func (s Settings) ProviderRules() (correlate.Rules, error) {
	poll, err := time.ParseDuration(s.PollInterval)
	if err != nil || poll < 0 {
		return correlate.Rules{}, fmt.Errorf("--poll-interval is %s: give the providers' poll interval, such as 10m", s.PollInterval)
	}
	planes, err := s.Fleet.planes()
	return correlate.Rules{ProviderPrincipals: s.ProviderPrincipals, PollInterval: poll, Planes: planes}, err
}

func (s Settings) build() (correlate.Rules, error) {
	rules, err := s.ProviderRules()
	if err != nil {
		return correlate.Rules{}, err
	}
	if rules.Catalog, err = catalog.Parse(s.Catalog...); err != nil {
		return correlate.Rules{}, err
	}
	rules.Policy, err = policy.Parse(s.Policy)
	return rules, err
}
