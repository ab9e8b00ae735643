package correlate

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// An identity holds every identifier that the resource has had.
//
// Rule "account": many kinds do not show theirs. It is then the parent's, or that of
// the ProviderConfig's other resources, or the one in which the provider wrote.
type identity struct {
	Own                                             catalog.Identity
	ParentAccounts, ConfigAccounts, WrittenAccounts []string
	// Former holds the names that it had until it was last Replaced by one of another name.
	Former   []string
	Replaced time.Time

	res      *resource
	clouds   cloud.Set
	provider *provider.Tracker
}

// observed returns the identity as far as Kubernetes shows it.
func (i *identity) observed() catalog.Identity {
	id := i.Own
	for _, accounts := range [][]string{i.ParentAccounts, i.ConfigAccounts} {
		if len(id.Accounts) == 0 {
			id.Accounts = accounts
		}
	}
	return id
}

// all returns how calls may name the resource.
func (i *identity) all() catalog.Identity {
	id := i.observed()
	if len(id.Accounts) == 0 {
		id.Accounts = i.WrittenAccounts
	}
	return id
}

func (i *identity) external() drift.External { return i.res.cloudKind.External(i.res.Last, i.all()) }

// kindOf returns the kind of the resource itself, of a part or of a parent.
func (i *identity) kindOf(o drift.Observation) cloud.Kind {
	_, kind := i.clouds.ForResource(o.Resource)
	return kind
}

func (i *identity) of(o drift.Observation) catalog.Identity { return i.kindOf(o).Identity(o) }

// hasPart reports whether evidence is an observation of one of the resource's parts.
func (i *identity) hasPart(e drift.Evidence) bool {
	o := e.Observation
	samePlane := o != nil && o.Resource.ControlPlane == i.res.Last.Resource.ControlPlane
	return samePlane && i.res.cloudKind.Owns(i.all(), i.of(*o))
}

// learn takes in the identifiers that any of the evidence shows.
func (i *identity) learn(evidence []drift.Evidence) {
	var own, others []drift.Observation
	for _, e := range evidence {
		if observes(e, i.res.id()) {
			own = append(own, *e.Observation)
		} else if e.Observation != nil {
			others = append(others, *e.Observation)
		}
	}
	for _, o := range own {
		id := i.of(o)
		i.Own = i.Own.With(id)
		// A resource that is only observed may be shared from another account.
		managed := o.Ready.True() && i.res.controller.Status(o).Updates
		if len(id.Accounts) == 1 && managed && !id.Borrowed {
			i.provider.InferAccount(o, id.Accounts[0])
		}
	}

	if len(i.Own.Accounts) == 0 {
		i.learnParentAccounts(others)
	}
	if len(i.Own.Accounts)+len(i.ParentAccounts) > 0 || i.external().Service == "" {
		return
	}
	for _, o := range own {
		if o.ForProvider != "" {
			i.ConfigAccounts = union(i.ConfigAccounts, i.provider.ConfigAccounts(o)...)
		}
	}
	if len(i.ConfigAccounts) == 0 {
		i.learnWrittenAccounts(evidence)
	}
}

func (i *identity) learnParentAccounts(others []drift.Observation) {
	for _, o := range others {
		if id := i.of(o); o.ProviderConfig == i.res.Last.ProviderConfig && i.kindOf(o).Owns(id, i.Own) {
			i.ParentAccounts = union(i.ParentAccounts, id.Accounts...)
		}
	}
}

func (i *identity) learnWrittenAccounts(evidence []drift.Evidence) {
	for _, e := range evidence {
		if e.Call == nil || slices.Contains(i.WrittenAccounts, e.Call.Account) || !i.provider.Made(e) {
			continue
		}
		if _, about := i.res.cloudKind.Effect(*e.Call, catalog.View{Identity: i.Own, Own: i.res.asPart}); about {
			i.WrittenAccounts = union(i.WrittenAccounts, e.Call.Account)
		}
	}
}

// addName takes in an identifier that no observation shows.
func (i *identity) addName(name string) { i.Own = i.Own.With(catalog.Identity{Names: []string{name}}) }

// noteReplaced takes in that the managed resource now stands for another external one.
func (i *identity) noteReplaced(o observation) {
	i.Former, i.Replaced = union(i.Former, i.of(o.was).Names...), o.Time
}

// namesOnlyFormer reports whether a call names only an external resource that has been replaced.
func (i *identity) namesOnlyFormer(call drift.Call, view catalog.View) bool {
	if len(i.Former) == 0 {
		return false
	}
	current := i.of(i.res.Last).Names
	view.Identity.Names = slices.DeleteFunc(slices.Clone(view.Identity.Names), func(name string) bool {
		return slices.Contains(i.Former, name) && !slices.Contains(current, name)
	})
	_, about := i.res.cloudKind.Effect(call, view)
	return !about
}

// union joins identifiers as an Identity does: sorted, and without those that name nothing.
func union(known []string, more ...string) []string {
	return catalog.Identity{Names: known}.With(catalog.Identity{Names: more}).Names
}
