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
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/policy"
)

// Version changes whenever the same evidence may give other incidents.
const Version = "1"

// Rules are all that incidents depend on besides evidence.
type Rules struct {
	Catalog *catalog.Catalog
	// Policy rates the incidents. Without one they have no assessment.
	Policy *policy.Policy
	// ProviderPrincipals are ARNs, in which * stands for any text. With none,
	// the user agent tells a provider's calls from others.
	ProviderPrincipals []string
	PollInterval       time.Duration
	// Planes holds the control planes that differ from the above.
	Planes map[string]Plane
	// Deployed finds evidence about Argo CD and Flux, which is too much to hand to every resource.
	Deployed func(Question) []drift.Evidence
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

// isProvider reports whether a call is the control plane's own.
func (p Plane) isProvider(actor drift.Actor) bool {
	if len(p.ProviderPrincipals) == 0 {
		return actor.Channel == drift.ToolCrossplane
	}
	// A session's name is the caller's choice, so a pattern sees it only if it asks for one.
	return slices.ContainsFunc(p.ProviderPrincipals, func(pattern string) bool {
		if actor.Role != "" && !strings.Contains(pattern, ":assumed-role/") {
			return matches(pattern, actor.Role)
		}
		return actor.ARN != "" && matches(pattern, actor.ARN)
	})
}

func matches(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && text == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}

// A pace holds the tolerances, all of which follow from the poll interval.
type pace struct {
	poll time.Duration
	// reach is the longest time between two polls.
	reach time.Duration
	// reconcile is the longest time that one pass of the provider takes.
	reconcile time.Duration
	// slack is how far apart two sources may date one moment.
	slack time.Duration
}

func (p Plane) pace(o drift.Observation) pace {
	poll := p.PollInterval
	if o.PollSeconds > 0 {
		poll = time.Duration(min(o.PollSeconds, (10*365*24*time.Hour).Seconds()) * float64(time.Second))
	}
	slack := min(max(p.PollInterval/30, time.Second), 30*time.Second)
	// Older providers ignore a resource's own interval, so a shorter one proves nothing.
	longest := max(poll, p.PollInterval)
	return pace{
		poll:      poll.Truncate(time.Millisecond),
		reach:     (longest + longest/10 + slack).Truncate(time.Millisecond),
		reconcile: max(min(p.PollInterval/2, time.Minute), slack).Truncate(time.Millisecond),
		slack:     slack.Truncate(time.Millisecond),
	}
}
