package recording

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/watch/reduce"
)

// burst is how far apart entries may be and still count as one change. Watches
// that begin together list their objects in no particular order.
const burst = 5 * time.Second

// recordedProviders gathers what a recording says about providers. A fact rests
// on several kinds, whose recordings may follow each other in the file, so the
// facts are derived at its end.
type recordedProviders struct {
	setups  reduce.Setups
	changes []recordedChange
	// earliest is the time of the recording's first state or Event.
	earliest time.Time
}

type recordedChange struct {
	at time.Time
	// found means that the entry has no time and is no update. It is taken to hold
	// from the start of the recording.
	found bool
	// One of these is set.
	apply  func()
	config *drift.Provider
}

// add skips an entry that is not about how providers run.
func (p *recordedProviders) add(e entry) {
	for _, setup := range p.setups {
		if apply := setup.Change(e.Object, e.Type == watch.Deleted); apply != nil {
			p.note(e, recordedChange{apply: apply})
		}
	}
}

func (p *recordedProviders) addConfig(e entry, fact drift.Provider) {
	if e.Type == watch.Deleted {
		fact.Principal, fact.PrincipalSource = "", reduce.ConfigDeleted
	}
	p.note(e, recordedChange{config: &fact})
}

func (p *recordedProviders) note(e entry, change recordedChange) {
	change.at = cmp.Or(e.Time.At, kube.EndOfSecond(lastMentioned(e.Object, drift.Ancestor{})))
	change.found = e.Time.At.IsZero() && e.Type != watch.Modified && e.Type != watch.Deleted
	p.changes = append(p.changes, change)
}

// evidence returns the facts, and each change to them.
func (p *recordedProviders) evidence(controlPlane string) []drift.Evidence {
	start := p.earliest
	for _, change := range p.changes {
		if kube.CheckPlausible(change.at) == nil && (p.earliest.IsZero() || !change.found) {
			start = drift.Earlier(cmp.Or(start, change.at), change.at)
		}
	}
	if start.IsZero() {
		return nil
	}
	for i, change := range p.changes {
		if change.found || kube.CheckPlausible(change.at) != nil {
			p.changes[i].at = start
		}
	}
	slices.SortStableFunc(p.changes, func(a, b recordedChange) int { return a.at.Compare(b.at) })

	var all []drift.Evidence
	published := reduce.ProviderFacts{}
	var began time.Time // the burst
	for i, change := range p.changes {
		began = cmp.Or(began, change.at)
		if change.apply != nil {
			change.apply()
		}
		configChanged := change.config != nil && published.Update(*change.config)
		if configChanged {
			all = append(all, change.config.Evidence(change.at, drift.ChannelFile))
		}
		if i+1 < len(p.changes) && p.changes[i+1].at.Sub(began) <= burst {
			continue
		}
		for _, fact := range published.UpdateGroups(p.setups.Facts(controlPlane)) {
			all = append(all, fact.Evidence(began, drift.ChannelFile))
		}
		began = time.Time{}
	}
	return all
}
