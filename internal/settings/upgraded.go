package settings

import "github.com/driftwindow/driftwindow/internal/correlate"

// UpgradedRules returns the rules that this release makes of the settings,
// whichever release they were made by.
func (s Settings) UpgradedRules() (correlate.Rules, error) { return s.build() }
