package provider

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// listingDelay is how long before its evidence a setting is taken to hold. Kinds
	// are listed side by side, so a resource may be seen just before its provider.
	listingDelay = time.Minute
	// sessionLife is how long a pod keeps the credentials of a role that it no longer has.
	sessionLife = time.Hour
)

// ClusterSettings holds what the cluster has said over time of each API group and
// ProviderConfig that a resource has had, oldest first.
type ClusterSettings map[drift.IndexKey][]clusterSetting

// A clusterSetting holds from Since until the next one.
type clusterSetting struct {
	Since      time.Time
	PollMillis int64
	Principal  string
	Revisions  string
}

func (s clusterSetting) poll() time.Duration { return time.Duration(s.PollMillis) * time.Millisecond }

// Add takes in evidence of a provider that is later than all before it.
func (c ClusterSettings) Add(e drift.Evidence) {
	p := e.Provider
	key := IndexKey(p.ControlPlane, p.ProviderKey)
	next := clusterSetting{Since: e.Time, PollMillis: Seconds(p.PollSeconds).Milliseconds(), Principal: p.Principal}
	next.Revisions = p.Revisions
	if known := c[key]; len(known) > 0 {
		last := known[len(known)-1]
		if last.PollMillis == next.PollMillis && last.Principal == next.Principal && last.Revisions == next.Revisions {
			return
		}
	}
	c[key] = append(c[key], next)
}

// ForgetSince drops the settings that are given again after a snapshot.
func (c ClusterSettings) ForgetSince(t time.Time) {
	for key, settings := range c {
		c[key] = slices.DeleteFunc(settings, func(s clusterSetting) bool { return !s.Since.Before(t) })
	}
}

// Digest changes with anything that bears on the time before t.
func (c ClusterSettings) Digest(t time.Time) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(c)) {
		for i, s := range c[key] {
			if i == 0 || s.Since.Before(t.Add(listingDelay)) {
				fmt.Fprintln(&text, key, s.Since.UnixMilli(), s.PollMillis, s.Principal, s.Revisions)
			}
		}
	}
	return drift.ShortHash(text.String())
}

// pollAt returns the poll interval at a time, or zero if it is not known. After a
// change, a poll may still follow the one before by the former interval.
func (c ClusterSettings) pollAt(group drift.IndexKey, t time.Time) time.Duration {
	var current, former time.Duration
	for _, s := range c[group] {
		if s.Since.After(t.Add(listingDelay)) {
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

// LastUpgrade returns when a new revision last began to serve the resource's API group, as of a time, or zero.
func (t *Tracker) LastUpgrade(at time.Time) (upgrade time.Time) {
	var running []string
	for _, s := range t.Settings[t.group] {
		if s.Since.After(at.Add(listingDelay)) {
			break
		}
		revisions := strings.Fields(s.Revisions)
		isNew := func(revision string) bool { return !slices.Contains(running, revision) }
		if len(running) > 0 && slices.ContainsFunc(revisions, isNew) {
			upgrade = s.Since
		}
		if len(revisions) > 0 {
			running = revisions
		}
	}
	return upgrade
}

// principalsAt returns the roles that the provider had at a time. The first that was
// read holds for the time before too, but no later one does, so that whoever names
// themselves the provider does not take their earlier changes off the record.
func (c ClusterSettings) principalsAt(key drift.IndexKey, t time.Time) (principals []string) {
	settings := c[key]
	for i, s := range settings {
		begun := i == 0 || !t.Before(s.Since.Add(-listingDelay))
		ended := i+1 < len(settings) && t.After(settings[i+1].Since.Add(sessionLife))
		if s.Principal != "" && begun && !ended {
			principals = append(principals, s.Principal)
		}
	}
	return principals
}
