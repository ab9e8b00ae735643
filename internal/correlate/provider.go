package correlate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// ProviderPrefix begins the subjects of providers.
const ProviderPrefix = "provider:"

// providerSubject is where all that is known of an API group's provider, or of a
// ProviderConfig, is filed.
func providerSubject(controlPlane string, key drift.ProviderKey) Subject {
	return Subject(ProviderPrefix + controlPlane + ":" + key.String())
}

func groupSubject(o drift.Observation) Subject {
	return providerSubject(o.Resource.ControlPlane, o.GroupKey())
}

func configSubject(o drift.Observation) Subject {
	return providerSubject(o.Resource.ControlPlane, o.ConfigKey())
}

// clusterSettings holds what the cluster has said of a resource's provider over
// time, for each API group and ProviderConfig, oldest first.
type clusterSettings map[Subject][]clusterSetting

// A clusterSetting holds from Since until the next one.
type clusterSetting struct {
	Since     time.Time `json:"since"`
	PollMs    int64     `json:"pollMs,omitzero"`
	Principal string    `json:"principal,omitempty"`
}

func (s clusterSetting) poll() time.Duration { return time.Duration(s.PollMs) * time.Millisecond }

// add takes in evidence of a provider that is later than all before it.
func (c clusterSettings) add(e drift.Evidence) {
	p := e.Provider
	subject := providerSubject(p.ControlPlane, p.ProviderKey)
	next := clusterSetting{Since: e.Time, PollMs: seconds(p.PollSeconds).Milliseconds(), Principal: p.Principal}
	if known := c[subject]; len(known) > 0 {
		if last := known[len(known)-1]; last.PollMs == next.PollMs && last.Principal == next.Principal {
			return
		}
	}
	c[subject] = append(c[subject], next)
}

// forgetSince drops the settings that a resumed fold is given again.
func (c clusterSettings) forgetSince(t time.Time) {
	for subject, settings := range c {
		c[subject] = slices.DeleteFunc(settings, func(s clusterSetting) bool { return !s.Since.Before(t) })
	}
}

// summary changes with anything that bears on the time before t.
func (c clusterSettings) summary(t time.Time) string {
	var text strings.Builder
	for _, subject := range slices.Sorted(maps.Keys(c)) {
		for i, s := range c[subject] {
			if i == 0 || s.Since.Before(t.Add(longestPass)) {
				fmt.Fprintln(&text, subject, s.Since.UnixMilli(), s.PollMs, s.Principal)
			}
		}
	}
	return text.String()
}

// pollAt returns the poll interval at a time, or zero if it is not known. After a
// change, a poll may still follow the one before by the former interval.
func (c clusterSettings) pollAt(group Subject, t time.Time) time.Duration {
	var current, former time.Duration
	for _, s := range c[group] {
		// Kinds are listed side by side, so a resource may be seen just before its provider.
		if s.Since.After(t.Add(longestPass)) {
			break
		}
		if t.Before(s.Since.Add(withJitter(current))) {
			former = max(former, current)
		}
		current = s.poll()
	}
	if current == 0 {
		return 0
	}
	return max(current, former)
}

// principalsAt returns the roles that the provider had at a time. A pod keeps its
// credentials for a while after a change. The first role that was read holds for
// the time before too, but no later one does, so that whoever names themselves
// the provider does not take their earlier changes off the record.
func (c clusterSettings) principalsAt(subject Subject, t time.Time) (principals []string) {
	const sessionLife = time.Hour
	settings := c[subject]
	for i, s := range settings {
		begun := i == 0 || !t.Before(s.Since.Add(-longestPass))
		ended := i+1 < len(settings) && t.After(settings[i+1].Since.Add(sessionLife))
		if s.Principal != "" && begun && !ended {
			principals = append(principals, s.Principal)
		}
	}
	return principals
}
