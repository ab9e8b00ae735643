package correlate

import (
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// names holds every identifier that a resource has had. Many kinds do not show
// their account. It is then their parent's, that of their ProviderConfig's other
// resources, or the one in which their provider wrote.
type names struct {
	Own             catalog.Identity `json:"own"`
	ParentAccounts  catalog.Identity `json:"parentAccounts,omitzero"`
	ConfigAccounts  catalog.Identity `json:"configAccounts,omitzero"`
	WrittenAccounts catalog.Identity `json:"writtenAccounts,omitzero"`
}

// shown returns the identity as far as Kubernetes shows it.
func (n names) shown() catalog.Identity {
	id := n.Own
	for _, accounts := range [][]string{n.ParentAccounts.Accounts, n.ConfigAccounts.Accounts} {
		if len(id.Accounts) == 0 {
			id.Accounts = accounts
		}
	}
	return id
}

func (n names) identity() catalog.Identity {
	id := n.shown()
	if len(id.Accounts) == 0 {
		id.Accounts = n.WrittenAccounts.Accounts
	}
	return id
}

func (f *fold) identityOf(o drift.Observation) catalog.Identity {
	return f.rules.Catalog.Kind(o.Resource).Identity(o)
}

// onFormer reports whether a call names only an external resource that has been replaced.
func (f *fold) onFormer(c call, view catalog.View) bool {
	if len(f.Former) == 0 {
		return false
	}
	current := f.identityOf(f.Last).Names
	view.Identity.Names = slices.DeleteFunc(slices.Clone(view.Identity.Names), func(name string) bool {
		return slices.Contains(f.Former, name) && !slices.Contains(current, name)
	})
	_, about := f.kind.Effect(*c.Call, view)
	return !about
}

// introduce learns the resource's names and parts before any call is judged,
// since a call may use an identifier before Kubernetes shows it. It reports
// false if that puts a snapshot in doubt.
func (f *fold) introduce(evidence []drift.Evidence, from *Snapshot) bool {
	known := f.Names.identity()
	var others []drift.Evidence
	for _, e := range evidence {
		switch o := e.Observation; {
		case e.Provider != nil:
			f.Settings.add(e)
		case o == nil:
		case o.Resource.ID() == f.id:
			id := f.identityOf(*o)
			f.Names.Own = f.Names.Own.With(id)
			f.inferAccount(*o, id)
		default:
			others = append(others, e)
		}
	}
	if len(f.Names.Own.Accounts) == 0 {
		f.borrowAccount(evidence, others)
	}
	if from != nil && !known.Equal(f.Names.identity()) {
		return false
	}
	// A part has declared its settings since it was made, however late it was seen.
	for _, e := range others {
		o := e.Observation
		if _, seen := f.Parts[o.Resource.UID]; !seen && f.owns(e) {
			if from != nil && o.Created.Before(from.Time) {
				return false
			}
			f.Parts[o.Resource.UID] = f.claimOf(*o)
		}
	}
	return true
}

// inferAccount lends a resource's account to the others of its ProviderConfig. One
// that is only observed may be shared from another account.
func (f *fold) inferAccount(o drift.Observation, id catalog.Identity) {
	if len(id.Accounts) == 1 && o.Allows("Update") && o.Ready.True() {
		f.infer(Inference{ProviderKey: o.ConfigKey(), Account: id.Accounts[0]})
	}
}

func (f *fold) borrowAccount(evidence, others []drift.Evidence) {
	for _, e := range others {
		kind := f.rules.Catalog.Kind(e.Observation.Resource)
		if id := f.identityOf(*e.Observation); e.Observation.ProviderConfig == f.Last.ProviderConfig && kind.Owns(id, f.Names.Own) {
			f.Names.ParentAccounts = f.Names.ParentAccounts.With(catalog.Identity{Accounts: id.Accounts})
		}
	}
	if len(f.Names.ParentAccounts.Accounts) > 0 || f.external().Service == "" {
		return
	}
	for _, e := range evidence {
		if o := e.Observation; o != nil && o.Resource.ID() == f.id && o.ForProvider != "" {
			shared := catalog.Identity{Accounts: f.inferred(accounts, configSubject(*o)).accounts}
			f.Names.ConfigAccounts = f.Names.ConfigAccounts.With(shared)
		}
	}
	if len(f.Names.ConfigAccounts.Accounts) > 0 {
		return
	}
	for _, e := range evidence {
		if c := e.Call; c != nil && !slices.Contains(f.Names.WrittenAccounts.Accounts, c.Account) && f.isProvider(e) {
			if _, about := f.kind.Effect(*c, catalog.View{Identity: f.Names.Own, Own: f.claim}); about {
				f.Names.WrittenAccounts = f.Names.WrittenAccounts.With(catalog.Identity{Accounts: []string{c.Account}})
			}
		}
	}
}

// A claim is what a part declares of this resource, for a time.
type claim struct {
	catalog.Claim
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

func (c claim) holds(span drift.Span) bool {
	return !c.From.After(span.Until) && (c.Until.IsZero() || !c.Until.Before(span.From))
}

func (f *fold) claimOf(o drift.Observation) claim {
	kind := f.rules.Catalog.Kind(o.Resource)
	return claim{Claim: kind.Claim(kind.State(o)), From: o.Created}
}

// owns reports whether evidence is an observation of one of the resource's parts.
func (f *fold) owns(e drift.Evidence) bool {
	o := e.Observation
	return o != nil && o.Resource.ControlPlane == f.Last.Resource.ControlPlane &&
		f.kind.Owns(f.Names.identity(), f.identityOf(*o))
}

// part takes in an observation of a part.
func (f *fold) part(e drift.Evidence) {
	o := *e.Observation
	was, is := f.Parts[o.Resource.UID], f.claimOf(o)
	if !maps.Equal(was.Values, is.Values) {
		// The parent's status shows what a part let go of only at its next poll.
		was.Until, is.From = e.Time, e.Time
		f.Parts[e.ID] = was
	} else {
		is.From = was.From
	}
	if o.Gone {
		is.Until = e.Time
	}
	f.Parts[o.Resource.UID] = is
	for id, key := range is.IDs {
		if _, known := f.Written.IDs[id]; !known {
			f.Written.IDs[id] = key
		}
	}
	for _, ep := range f.open() {
		if !o.Gone && ep.Value.Same(is.Get(ep.Key)) {
			f.adopt(e, ep, editOf(e, drift.Observation{}, drift.FieldForProvider), o.Resource.String()+" declares the drifted value")
		}
	}
}

// claimed reports whether a part declared a setting at some time in a span.
func (f *fold) claimed(key catalog.Key, span drift.Span) bool {
	for _, part := range f.Parts {
		if part.holds(span) && (part.Has(key) || part.Has(f.Edited[key])) {
			return true
		}
	}
	return false
}
