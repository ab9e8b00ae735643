package watch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/watch/reduce"
)

// searchEvery is how many heartbeats lie between two lists of all the cluster's Deployments.
const searchEvery = 40

// providers publishes how the providers of a live cluster are set up.
type providers struct {
	run     *run
	changed chan struct{} // a CRD has come, gone or changed its owners

	mu   sync.Mutex
	crds map[string]kube.Definition // of managed kinds, by UID
	// pending is closed once the changes to crds have been looked at. It is nil while there are none.
	pending, reading chan struct{}

	publishing sync.Mutex
	published  reduce.ProviderFacts
}

func newProviders(r *run) *providers {
	return &providers{
		run: r, changed: make(chan struct{}, 1), crds: map[string]kube.Definition{}, published: reduce.ProviderFacts{},
	}
}

// noteCRD takes in an update of any CRD, and whether it now defines a managed kind.
func (p *providers) noteCRD(uid string, d kube.Definition, managed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch last, known := p.crds[uid]; {
	case known && !managed:
		delete(p.crds, uid)
	case managed && (!known || !slices.Equal(last.Owners, d.Owners)):
		p.crds[uid] = d
	default:
		return
	}
	if p.pending == nil {
		p.pending = make(chan struct{})
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// pruneCRDs follows a list of CRDs.
func (p *providers) pruneCRDs(present map[string]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.crds, func(uid string, _ kube.Definition) bool { return !present[uid] })
}

// await returns once the facts about the CRDs noted so far are in the outbox, or could not be read.
func (p *providers) await(ctx context.Context) {
	p.mu.Lock()
	done := p.pending
	if done == nil {
		done = p.reading
	}
	p.mu.Unlock()
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// follow reads the set-up once the CRDs are listed, and then at each heartbeat and each change to them.
func (p *providers) follow(ctx context.Context, crdsListed <-chan struct{}) {
	select {
	case <-crdsListed:
	case <-ctx.Done():
		return
	}
	setups := p.run.reducer.NewSetups(p.run.ControllerNamespace)
	ticker := time.NewTicker(p.run.Heartbeat)
	defer ticker.Stop()
	for beats, searchAt := 0, 0; ; {
		search := beats >= searchAt
		err := p.refresh(ctx, setups, search)
		if err != nil {
			p.run.Log.Debug("cannot read how the providers are set up; the last values stand", "problem", err)
		} else if search {
			searchAt = beats + searchEvery
		}
		select {
		case <-ticker.C:
			beats++
		case <-p.changed:
			searchAt = min(searchAt, beats+1) // a provider may be new
		case <-ctx.Done():
			return
		}
	}
}

func (p *providers) refresh(ctx context.Context, setups reduce.Setups, search bool) error {
	p.mu.Lock()
	crds, done := slices.Collect(maps.Values(p.crds)), p.pending
	p.pending, p.reading = nil, done
	p.mu.Unlock()
	if done != nil {
		defer close(done)
	}
	if err := setups.Load(ctx, p.run.api.listOptional, crds, search); err != nil {
		return err
	}
	p.publishing.Lock()
	defer p.publishing.Unlock()
	for _, fact := range p.published.UpdateGroups(setups.Facts(p.run.ControlPlane)) {
		if err := p.run.outbox.put(ctx, fact.Evidence(now(), drift.ChannelWatch)); err != nil {
			return err
		}
	}
	return nil
}

// publishConfig publishes the fact about a ProviderConfig, if it has changed.
func (p *providers) publishConfig(ctx context.Context, fact drift.Provider) error {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	changed := p.published.Update(fact)
	if !changed {
		return nil
	}
	err := p.run.outbox.put(ctx, fact.Evidence(now(), drift.ChannelWatch))
	if err != nil {
		delete(p.published, fact.ProviderKey) // so that it is published when the update comes again
	}
	return err
}

// configs is the handler of a kind of ProviderConfig.
type configs struct {
	run  *run
	uids map[drift.ProviderKey]string
}

func newConfigs(r *run) configs { return configs{r, map[drift.ProviderKey]string{}} }

func (c configs) handle(ctx context.Context, u update) error {
	fact := c.run.reducer.Config(u.object)
	if u.gone {
		return c.forget(ctx, fact.ProviderKey, reduce.ConfigDeleted)
	}
	c.uids[fact.ProviderKey] = u.object.Metadata.UID
	return c.run.providers.publishConfig(ctx, fact)
}

func (c configs) prune(ctx context.Context, present map[string]bool) error {
	for key, uid := range c.uids {
		if present[uid] {
			continue
		}
		if err := c.forget(ctx, key, reduce.ConfigDeleted); err != nil {
			return err
		}
	}
	return nil
}

// deny keeps the last roles that were seen from being taken to hold for ever.
func (c configs) deny(ctx context.Context, kind kube.Collection) {
	for key := range c.uids {
		// What is not published stays in uids, for the next denial.
		_ = c.forget(ctx, key, "permission to read "+kind.String()+" is denied")
	}
}

func (c configs) forget(ctx context.Context, key drift.ProviderKey, reason string) error {
	fact := drift.Provider{ControlPlane: c.run.ControlPlane, ProviderKey: key, PrincipalSource: reason}
	if err := c.run.providers.publishConfig(ctx, fact); err != nil {
		return err
	}
	delete(c.uids, key)
	return nil
}
