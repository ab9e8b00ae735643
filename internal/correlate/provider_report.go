package correlate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// ProviderSettings says what the rules take the providers of some control planes to
// be at a time, and where each value comes from.
func (r Rules) ProviderSettings(controlPlanes []string, evidence []drift.Evidence, inferences []Inference, at time.Time) []coverage.ProviderSetting {
	reports := map[string]providerReport{}
	for _, name := range controlPlanes {
		reports[name] = providerReport{r.plane(name), at, map[string]drift.Evidence{}, map[string][]Inference{}}
	}
	for _, e := range ordered(evidence) {
		if p, wanted := reports[e.Provider.ControlPlane]; wanted && !e.Time.After(at) {
			p.add(e)
		}
	}
	for _, i := range inferences {
		if p, wanted := reports[i.ControlPlane]; wanted {
			p.inferences[i.String()] = append(p.inferences[i.String()], i)
		}
	}

	var all []coverage.ProviderSetting
	for name, p := range reports {
		for _, s := range slices.Concat(p.pollIntervals(), p.principals()) {
			s.ControlPlane = name
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b coverage.ProviderSetting) int {
		return cmp.Or(cmp.Compare(a.ControlPlane, b.ControlPlane), cmp.Compare(a.Setting, b.Setting), cmp.Compare(a.For, b.For))
	})
	return all
}

// ProviderSettings says what the providers were taken to be at the end of the evidence.
func (r Report) ProviderSettings(controlPlane string) []coverage.ProviderSetting {
	inferences := map[Inference]bool{}
	for _, result := range r.Resources {
		for _, i := range result.Inferences {
			inferences[i] = true
		}
	}
	return r.archive.rules.ProviderSettings([]string{controlPlane}, r.archive.providers, slices.Collect(maps.Keys(inferences)), r.Now)
}

// A providerReport is what is known of one control plane's providers.
type providerReport struct {
	given Plane
	at    time.Time
	// cluster and inferences are by API group or ProviderConfig.
	cluster    map[string]drift.Evidence
	inferences map[string][]Inference
}

// add keeps the first evidence of the latest settings, which a collector repeats at each start.
func (p providerReport) add(e drift.Evidence) {
	name := e.Provider.String()
	if known := p.cluster[name].Provider; known == nil || *known != *e.Provider {
		p.cluster[name] = e
	}
}

func (p providerReport) pollIntervals() (settings []coverage.ProviderSetting) {
	const unknown = "starts reach back to the last proof that the setting was right"
	add := func(s coverage.ProviderSetting) {
		s.Setting = coverage.PollInterval
		settings = append(settings, s)
	}
	if p.given.PollInterval > 0 {
		add(coverage.ProviderSetting{Value: short(p.given.PollInterval), Origin: coverage.OriginGiven, Source: "--poll-interval or --fleet"})
	}
	for _, e := range p.cluster {
		poll := seconds(e.Provider.PollSeconds)
		s := coverage.ProviderSetting{For: e.Provider.String(), Value: short(poll), Origin: coverage.OriginCluster, Source: e.Provider.PollSource, Since: e.Time}
		switch {
		case e.Provider.Config.Name != "", p.given.PollInterval > 0 && poll <= p.given.PollInterval:
			continue
		case p.given.PollInterval > 0:
			s.Warning = "the shorter interval that was given overrides it, and may understate starts"
		case poll == 0:
			s.Value, s.Origin, s.Warning = "", coverage.OriginUnknown, unknown
		}
		add(s)
	}
	if len(settings) == 0 {
		add(coverage.ProviderSetting{Origin: coverage.OriginUnknown, Source: "no evidence of the providers' deployments", Warning: unknown})
	}
	for name, inferences := range p.inferences {
		if seen := delaysOf(inferences).longestNear(p.at); seen > 0 {
			add(coverage.ProviderSetting{
				For: name, Value: short(seen), Origin: coverage.OriginLearned, Source: "the longest that the provider took to poll",
				Warning: "it is slower than stated, so " + unknown,
			})
		}
	}
	return settings
}

func (p providerReport) principals() (settings []coverage.ProviderSetting) {
	add := func(s coverage.ProviderSetting) {
		s.Setting = coverage.Principal
		settings = append(settings, s)
	}
	confirmed := false
	for name, inferences := range p.inferences {
		confirmed = confirmed || slices.ContainsFunc(inferences, func(i Inference) bool { return i.Stated })
		for _, caller := range callersOf(inferences).callers {
			add(coverage.ProviderSetting{
				For: name, Value: caller.Principal, Origin: coverage.OriginLearned,
				Source: fmt.Sprintf("its %s calls went with the control plane's own creations and updates", caller.Channel),
			})
		}
	}
	var warning string
	if len(settings) > 0 && !confirmed {
		warning = "it matches none of the provider's calls"
	}
	for _, pattern := range p.given.ProviderPrincipals {
		add(coverage.ProviderSetting{Value: pattern, Origin: coverage.OriginGiven, Source: "--provider-principal or --fleet", Warning: warning})
	}
	for _, e := range p.cluster {
		if read := e.Provider; read.Principal != "" && len(p.given.ProviderPrincipals) == 0 {
			add(coverage.ProviderSetting{
				For: read.String(), Value: read.Principal, Origin: coverage.OriginCluster, Source: read.PrincipalSource, Since: e.Time, Warning: warning,
			})
		}
	}
	if len(settings) == 0 {
		add(coverage.ProviderSetting{Origin: coverage.OriginUnknown, Source: "the cluster names no role, and no call has gone with a creation or update yet"})
	}
	return settings
}

// short writes 10m for 10m0s, and 1h for 1h0m0s.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
