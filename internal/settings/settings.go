// Package settings holds the rules as plain data, which can be recorded beside
// the incidents and turned back into the same rules elsewhere.
package settings

import (
	"github.com/driftwindow/driftwindow/internal/text"
)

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
