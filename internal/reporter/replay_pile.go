package reporter

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A pile gathers all the evidence of a replay. A resource's observations are mostly
// alike, so they share their memory: with a large recording, reaching for it is
// what makes each fact cost more than with a small one.
type pile struct {
	mu      sync.Mutex
	batches [][]drift.Evidence
	last    map[string]*drift.Observation // by UID
}

func newPile() *pile { return &pile{last: map[string]*drift.Observation{}} }

// add is a drift.Sink.
func (p *pile) add(_ context.Context, batch []drift.Evidence) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range batch {
		if o := e.Observation; o != nil {
			if last := p.last[o.Resource.UID]; last != nil {
				shareWith(o, last)
			}
			p.last[o.Resource.UID] = o
		}
	}
	p.batches = append(p.batches, slices.Clone(batch))
	return nil
}

func (p *pile) evidence() []drift.Evidence { return slices.Concat(p.batches...) }

// shareWith changes no value of o, only where its values are kept.
func shareWith(o, last *drift.Observation) {
	share(&o.Resource, last.Resource)
	share(&o.Controller, last.Controller)
	share(&o.ExternalName, last.ExternalName)
	share(&o.ProviderConfig, last.ProviderConfig)
	share(&o.ForProvider, last.ForProvider)
	share(&o.AtProvider, last.AtProvider)
	if maps.Equal(o.Markers, last.Markers) {
		o.Markers = last.Markers
	}
	if slices.EqualFunc(o.Writers, last.Writers, sameWriter) {
		o.Writers = last.Writers
	}
}

func share[T comparable](value *T, last T) {
	if *value == last {
		*value = last
	}
}

func sameWriter(a, b drift.Writer) bool {
	return a.Manager == b.Manager && a.Time.Equal(b.Time) && a.Status == b.Status && slices.Equal(a.Fields, b.Fields)
}
