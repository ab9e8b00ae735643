package watch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// searchEvery is how many heartbeats lie between two lists of all the cluster's Deployments.
const searchEvery = 40

// providers publishes how the providers of a live cluster are set up.
type providers struct {
	run     *run
	changed chan struct{} // a CRD has come, gone or changed its owners

	mu   sync.Mutex
	crds map[string]ownedKind // by UID
	// pending is closed once the changes to crds have been looked at. It is nil while there are none.
	pending, reading chan struct{}

	publishing sync.Mutex
	published  providerFacts
}

func newProviders(r *run) *providers {
	return &providers{run: r, changed: make(chan struct{}, 1), crds: map[string]ownedKind{}, published: providerFacts{}}
}

// noteCRD takes in an update of any CRD.
func (p *providers) noteCRD(u update) {
	kind, isManaged := readOwnedKind(u.object)
	uid, exists := u.object.Metadata.UID, isManaged && !u.gone
	p.mu.Lock()
	defer p.mu.Unlock()
	if last, known := p.crds[uid]; known == exists && (!exists || slices.Equal(last.revisions, kind.revisions)) {
		return
	}
	keep(p.crds, uid, kind, exists)
	if p.pending == nil {
		p.pending = make(chan struct{})
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// sweepCRDs follows a list of CRDs.
func (p *providers) sweepCRDs(present map[string]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.crds, func(uid string, _ ownedKind) bool { return !present[uid] })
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
	reader := &setupReader{api: p.run.api, namespace: p.run.CrossplaneNamespace}
	ticker := time.NewTicker(p.run.Heartbeat)
	defer ticker.Stop()
	for beats, searchAt := 0, 0; ; {
		search := beats >= searchAt
		err := p.refresh(ctx, reader, search)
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

func (p *providers) refresh(ctx context.Context, reader *setupReader, search bool) error {
	p.mu.Lock()
	crds, done := maps.Clone(p.crds), p.pending
	p.pending, p.reading = nil, done
	p.mu.Unlock()
	if done != nil {
		defer close(done)
	}
	s, err := reader.read(ctx, crds, search)
	if err != nil {
		return err
	}
	p.publishing.Lock()
	defer p.publishing.Unlock()
	for _, fact := range p.published.updateGroups(s.facts(p.run.ControlPlane)) {
		if err := p.run.outbox.put(ctx, fact.Evidence(now(), drift.ChannelWatch)); err != nil {
			return err
		}
	}
	return nil
}

// publishConfig publishes the fact about a ProviderConfig, if it is news.
func (p *providers) publishConfig(ctx context.Context, fact drift.Provider) error {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	if !p.published.update(fact) {
		return nil
	}
	err := p.run.outbox.put(ctx, fact.Evidence(now(), drift.ChannelWatch))
	if err != nil {
		delete(p.published, fact.ProviderKey) // so that it is news when the update comes again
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
	fact := readConfig(u.object, c.run.ControlPlane)
	c.run.accounts.learn(fact)
	if u.gone {
		return c.forget(ctx, fact.ProviderKey, configDeleted)
	}
	c.uids[fact.ProviderKey] = u.object.Metadata.UID
	return c.run.providers.publishConfig(ctx, fact)
}

func (c configs) sweep(ctx context.Context, present map[string]bool) error {
	for key, uid := range c.uids {
		if present[uid] {
			continue
		}
		if err := c.forget(ctx, key, configDeleted); err != nil {
			return err
		}
	}
	return nil
}

// deny keeps the last roles that were seen from being taken to hold for ever.
func (c configs) deny(ctx context.Context, kind collection) {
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
