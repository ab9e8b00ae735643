package watch

import (
	"cmp"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// providerFacts holds the last fact that was published for each key.
type providerFacts map[drift.ProviderKey]drift.Provider

// update reports whether a fact is news, and if so keeps it. A value that is now
// read elsewhere, as after each upgrade of a provider, is no news.
func (known providerFacts) update(fact drift.Provider) bool {
	last, seen := known[fact.ProviderKey]
	samePoll := last.PollSeconds == fact.PollSeconds
	if seen && samePoll && last.Principal == fact.Principal && !reasonChanged(last, fact) {
		return false
	}
	known[fact.ProviderKey] = fact
	return true
}

// reasonChanged reports whether nothing is known, and for another reason than before.
func reasonChanged(last, fact drift.Provider) bool {
	return fact.PollSeconds == 0 && fact.Principal == "" && last != fact
}

// updateGroups is update for the facts of all API groups. It returns the news,
// which include the groups that are no longer there.
func (known providerFacts) updateGroups(facts []drift.Provider) []drift.Provider {
	const reason = "the group's CRDs were removed"
	var news []drift.Provider
	present := map[drift.ProviderKey]bool{}
	for _, fact := range facts {
		present[fact.ProviderKey] = true
		if known.update(fact) {
			news = append(news, fact)
		}
	}
	for key, last := range known {
		if key.Config.Name == "" && !present[key] {
			delete(known, key)
			news = append(news, drift.Provider{
				ControlPlane: last.ControlPlane, ProviderKey: key, PollSource: reason, PrincipalSource: reason,
			})
		}
	}
	slices.SortFunc(news, func(a, b drift.Provider) int { return cmp.Compare(a.Group, b.Group) })
	return news
}
