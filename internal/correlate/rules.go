// Package correlate turns evidence into incidents. It is pure: with no I/O and
// no clock, the same evidence gives the same incidents in any order.
//
// A resource's evidence is folded in the order of time. Each setting that
// leaves its declared value begins an episode, which a call or an observation
// later ends; episodes that end together are an incident.
package correlate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/policy"
)

// Version changes whenever the same evidence may give other incidents.
const Version = "2"

// Rules are all that incidents depend on besides evidence.
type Rules struct {
	Catalog *catalog.Catalog
	// Policy rates the incidents. Without one they have no assessment.
	Policy *policy.Policy
	// ProviderPrincipals are ARNs, in which * stands for any text. They and the
	// PollInterval, if it is not zero, override what the cluster says.
	ProviderPrincipals []string
	PollInterval       time.Duration
	// Planes holds the control planes that differ from the above.
	Planes map[string]Plane
	// Deployed finds evidence about Argo CD and Flux, which is too much to hand to every resource.
	Deployed func(Question) []drift.Evidence
	// Inferred is what the evidence of all resources shows about their providers.
	Inferred *Inferred
}

// A Plane is how one control plane's providers are set up.
type Plane struct {
	ProviderPrincipals []string
	PollInterval       time.Duration
	Labels             map[string]string
	// Retired is when the control plane went out of service, if it has.
	Retired time.Time
}

// Fingerprint changes whenever the rules do.
func (r Rules) Fingerprint() string {
	return digest(fmt.Sprintf("%s %s %s %q %d %q", Version, r.Catalog.Digest(), r.Policy.Digest(), r.ProviderPrincipals, r.PollInterval, r.Planes))
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func (r Rules) plane(name string) Plane {
	plane := r.Planes[name]
	if len(plane.ProviderPrincipals) == 0 {
		plane.ProviderPrincipals = r.ProviderPrincipals
	}
	if plane.PollInterval <= 0 {
		plane.PollInterval = r.PollInterval
	}
	return plane
}
