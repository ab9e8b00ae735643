package setup

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Facts returns one for each API group of managed resources, in order.
func (s *setup) Facts(controlPlane string) []drift.Provider {
	revisions := map[string][]string{}
	for _, kind := range s.crds {
		revisions[kind.group] = append(revisions[kind.group], kind.revisions...)
	}
	var facts []drift.Provider
	for _, group := range slices.Sorted(maps.Keys(revisions)) {
		owners := slices.Compact(slices.Sorted(slices.Values(revisions[group])))
		poll, role := s.ofGroup(group, owners)
		facts = append(facts, drift.Provider{
			ControlPlane: controlPlane, ProviderKey: drift.ProviderKey{Group: group},
			PollSeconds: poll.value.Seconds(), PollSource: poll.source,
			Principal: role.value, PrincipalSource: role.source,
			Revisions: strings.Join(s.serving(owners), " "),
		})
	}
	return facts
}

// serving returns the revisions that have a Deployment or, if none is seen to, all of them.
func (s *setup) serving(revisions []string) []string {
	var deployed []string
	for _, d := range s.deployments {
		if slices.Contains(revisions, d.revision) {
			deployed = append(deployed, d.revision)
		}
	}
	if len(deployed) == 0 {
		return revisions
	}
	return slices.Compact(slices.Sorted(slices.Values(deployed)))
}

// ofGroup takes the slowest interval of the revisions that may be running, and
// their role if they have the same. Earlier revisions stay among a CRD's owners.
func (s *setup) ofGroup(group string, revisions []string) (poll finding[time.Duration], role finding[string]) {
	_, family, _ := strings.Cut(group, ".")
	in, known := s.clouds.ForFamily(family)
	if !known {
		in = s.clouds[0]
	}
	running := s.deployed(revisions, in)
	if len(running) == 0 {
		running = s.configured(revisions, in)
	}
	if len(running) == 0 {
		reason := s.whyUnknown(revisions)
		return unknown[time.Duration](reason), unknown[string](reason)
	}
	poll, role = running[0].pod.poll(group), running[0].role
	for _, other := range running[1:] {
		if next := other.pod.poll(group); poll.value != 0 && (next.value == 0 || next.value > poll.value) {
			poll = next
		}
		if other.role.value != role.value {
			role = unknown[string]("several revisions serve the group, with different roles")
		}
	}
	return poll, role
}

// An instance is one revision of a provider.
type instance struct {
	pod  providerPod
	role finding[string]
}

func (s *setup) deployed(revisions []string, in cloud.Driver) []instance {
	var found []instance
	for _, name := range slices.Sorted(maps.Keys(s.deployments)) {
		if d := s.deployments[name]; slices.Contains(revisions, d.revision) {
			found = append(found, instance{d.providerPod, s.deployedRole(d, in)})
		}
	}
	return found
}

func (s *setup) deployedRole(d deployment, in cloud.Driver) finding[string] {
	account := cmp.Or(d.serviceAccount, "default")
	where := "ServiceAccount " + d.namespace + "/" + account
	if role, seen := s.roles[d.namespace+"/"+account]; seen {
		return role.find(in, where)
	}
	if config, ok := s.runtimeConfigOf(d.revision); ok {
		return config.roleOf(account, d.revision, in)
	}
	return unknown[string](where + " was not found or may not be read")
}

// configured is the fallback: what Crossplane makes a revision's Deployment from.
func (s *setup) configured(revisions []string, in cloud.Driver) []instance {
	var found []instance
	for _, revision := range revisions {
		if config, ok := s.runtimeConfigOf(revision); ok {
			found = append(found, instance{config.providerPod, config.roleOf(config.serviceAccount, revision, in)})
		}
	}
	return found
}

func (s *setup) runtimeConfigOf(name string) (runtimeConfig, bool) {
	revision, revisionSeen := s.packages[revisionCollection().GroupKind()+"/"+name]
	provider, providerSeen := s.packages[providerCollection().GroupKind()+"/"+revision.provider]
	for _, each := range s.packages {
		if each.currentRevision == name {
			provider, providerSeen = each, true
		}
	}
	// A ControllerConfig, which is not read, overrides the runtime config.
	overridden := revision.controllerConfig || provider.controllerConfig
	if !revisionSeen && !providerSeen || revision.inactive || overridden {
		return runtimeConfig{}, false
	}
	config, ok := s.runtimeConfigs[cmp.Or(revision.runtimeConfig, provider.runtimeConfig, "default")]
	return config, ok
}

// roleOf returns the role of a pod's service account, if that is the one that Crossplane makes.
func (c runtimeConfig) roleOf(account, revision string, in cloud.Driver) finding[string] {
	if account != "" && account != cmp.Or(c.templateAccount, revision) {
		return unknown[string]("ServiceAccount " + account + " was not found or may not be read")
	}
	return c.roles.find(in, c.where)
}

func (r roles) find(in cloud.Driver, where string) finding[string] {
	role := r[in.RoleAnnotation]
	if !in.IsRole(role) {
		return unknown[string](where + " names no role in " + in.RoleAnnotation)
	}
	return finding[string]{role, in.RoleAnnotation + " in " + where}
}

func (s *setup) whyUnknown(revisions []string) string {
	switch {
	case len(revisions) == 0:
		return "no ProviderRevision owns the group's CRDs"
	case len(s.denied) > 0:
		return "permission to list " + strings.Join(s.denied, ", ") + " is denied"
	}
	return "no Deployment or DeploymentRuntimeConfig was found that says how the provider runs"
}
