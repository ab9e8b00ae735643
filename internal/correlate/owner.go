package correlate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Crossplane's markers. The composite label names the root, however deep the nesting.
const (
	markComposite      = "crossplane.io/composite"
	markComposed       = "crossplane.io/composition-resource-name"
	markClaimName      = "crossplane.io/claim-name"
	markClaimNamespace = "crossplane.io/claim-namespace"
)

// maxNesting ends a walk up through composites that control each other.
const maxNesting = 32

// An ancestry is what is remembered of the objects above a resource. Composites
// and claims are few and seldom change, so the fold takes them in as they come.
// Deployers are neither, and are looked up only for an incident.
type ancestry struct {
	Links []link `json:"links,omitempty"`
	// Asked holds, for each subject of a deployer, the times on which incidents depend.
	Asked map[Subject]drift.Spans `json:"asked,omitempty"`
}

// A link is one state of a composite, a claim or, without a Role, a managed resource.
type link struct {
	drift.Ancestor
	Evidence string    `json:"evidence"`
	From     time.Time `json:"from"`
	Until    time.Time `json:"until,omitzero"`
	// Recomposed means that it has another Composition than the state before, and
	// Idle are the managers that have not written since then.
	Recomposed bool     `json:"recomposed,omitzero"`
	Idle       []string `json:"idle,omitempty"`
}

func (l link) reference() drift.Reference {
	r := l.Resource
	return drift.Reference{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// is reports whether a reference means the link's object. A controller reference
// does not say whether its object is cluster-scoped.
func (l link) is(ref drift.Reference) bool {
	r := l.Resource
	return r.Name == ref.Name && r.Kind == ref.Kind && r.Group() == drift.Resource{APIVersion: ref.APIVersion}.Group() &&
		(r.Namespace == "" || r.Namespace == ref.Namespace)
}

func (l link) held(span drift.Span) bool {
	return !l.From.After(span.Until) && (l.Until.IsZero() || !l.Until.Before(span.From))
}

// rootName returns the name of the root composite above a composed object.
func rootName(markers map[string]string, controller drift.Reference) string {
	if markers[markComposite] == "" && markers[markComposed] != "" {
		return controller.Name
	}
	return markers[markComposite]
}

// lineage returns the subjects under which an ancestor is filed, or those of
// ancestors that an observed resource reads. All composites of one tree share a
// subject, so that one step finds them.
func lineage(e drift.Evidence) []Subject {
	r, _ := e.Resource()
	subject := func(role drift.Role, namespace, name string) Subject {
		return Subject(string(role) + ":" + r.ControlPlane + ":" + namespace + "/" + name)
	}
	switch a := e.Ancestor; {
	case a == nil:
	case a.Role == drift.RoleComposite:
		return []Subject{subject(a.Role, r.Namespace, cmp.Or(rootName(a.Markers, a.Controller), r.Name))}
	case a.Role == drift.RoleClaim:
		return []Subject{subject(a.Role, r.Namespace, r.Name)}
	default:
		return DeployerSubjects(e)
	}
	var read []Subject
	markers := e.Observation.Markers
	if root := rootName(markers, e.Observation.Controller); root != "" {
		read = slices.Compact([]Subject{subject(drift.RoleComposite, "", root), subject(drift.RoleComposite, r.Namespace, root)})
	}
	if markers[markClaimName] != "" {
		read = append(read, subject(drift.RoleClaim, markers[markClaimNamespace], markers[markClaimName]))
	}
	return read
}

// ancestor takes in a state of an object that may be above the resource.
func (f *fold) ancestor(e drift.Evidence) {
	if a := *e.Ancestor; a.Role == drift.RoleComposite || a.Role == drift.RoleClaim {
		f.relink(link{Ancestor: a, Evidence: e.ID, From: e.Time})
	}
}

// descend notes what an observation, once taken in, says of who is above it.
// That of a part matters only if it adopted the drift.
func (f *fold) descend(e drift.Evidence) {
	o := e.Observation
	if o == nil || o.Gone || len(o.Markers) == 0 && len(f.Above.Links) == 0 {
		return
	}
	own := o.Resource.ID() == f.id
	next := link{Evidence: e.ID, From: e.Time, Ancestor: drift.Ancestor{
		Resource: o.Resource, Markers: o.Markers, Controller: o.Controller, Listed: o.Listed, Gone: !own,
	}}
	if manager := lastDeployedBy(o.Writers); manager != "" {
		next.Writers = []drift.Writer{{Manager: manager}}
	}
	last, known := f.Above.at(e.Time, f.isOwn)
	switch {
	case own && !known && e.Time.After(f.First):
		// Until now it had no owner, which must not change for its earlier incidents.
		f.relink(link{From: f.First, Ancestor: drift.Ancestor{Resource: o.Resource}})
	case slices.ContainsFunc(f.Episodes, func(ep *episode) bool { return ep.adoptedIn(e.ID) }):
	case !own, known && maps.Equal(last.Markers, next.Markers) && last.Controller == next.Controller && lastDeployedBy(last.Writers) == lastDeployedBy(next.Writers):
		return
	}
	f.relink(next)
}

func (f *fold) isOwn(l link) bool { return l.Resource.ID() == f.id }

func (ep *episode) adoptedIn(evidence string) bool {
	return ep.End != nil && ep.End.Outcome == drift.Adopted && ep.End.Evidence == evidence
}

// relink adds a state, and forgets those that no incident can ask for.
func (f *fold) relink(next link) {
	for i, l := range slices.Backward(f.Above.Links) {
		if l.Until.IsZero() && l.Role == next.Role && l.Resource.Namespace == next.Resource.Namespace && l.is(next.reference()) {
			f.Above.Links[i].Until = next.From
			next.Recomposed = l.Composition != next.Composition
			for _, w := range l.Writers {
				if slices.ContainsFunc(next.Writers, func(n drift.Writer) bool { return n.Manager == w.Manager && n.Time.Equal(w.Time) }) {
					next.Idle = append(next.Idle, w.Manager)
				}
			}
			break
		}
	}
	if next.Gone {
		next.Until = next.From
	}
	recent := drift.Span{From: next.From.Add(-3*f.reach - propagation), Until: next.From}
	f.Above.Links = slices.DeleteFunc(append(f.Above.Links, next), func(l link) bool {
		return !l.held(recent) && !slices.ContainsFunc(f.Episodes, func(ep *episode) bool {
			return l.held(ep.Start.Span()) || ep.End != nil && ep.End.Outcome == drift.Adopted && l.held(ep.End.causes())
		})
	})
}

// at returns the state of an object at a time, or else the first that is known.
func (a ancestry) at(t time.Time, match func(link) bool) (found link, ok bool) {
	for _, l := range a.Links {
		if match(l) && (!ok || !l.From.After(t)) {
			found, ok = l, true
		}
	}
	return found, ok
}

// A chain leads from a managed resource up to its root composite and claim.
type chain struct {
	composite, claim drift.Reference
	// links are those that are known, from the bottom. If whole, none is missing.
	links []link
	whole bool
}

// climb returns the chain above a managed resource at a time.
func (a ancestry) climb(from link, t time.Time) chain {
	c := chain{links: []link{from}, whole: true}
	root := rootName(from.Markers, from.Controller)
	if root == "" {
		return c
	}
	// Something other than a composite may control the root.
	isRoot := func(l link) bool {
		return l.Role == drift.RoleComposite && (l.Controller.Name == "" || l.Resource.Name == root && l.Markers[markComposed] == "")
	}
	top := from
	for !isRoot(top) && len(c.links) <= maxNesting {
		parent, ok := a.at(t, func(l link) bool { return l.Role == drift.RoleComposite && l.is(top.Controller) })
		if !ok {
			break
		}
		top, c.links = parent, append(c.links, parent)
	}
	if c.whole = isRoot(top); !c.whole && top.Controller.Name != root {
		if l, ok := a.at(t, func(l link) bool { return isRoot(l) && l.Resource.Name == root }); ok {
			top, c.links = l, append(c.links, l)
		}
	}
	switch {
	case isRoot(top):
		c.composite, c.claim = top.reference(), top.Claim
	case top.Controller.Name == root:
		c.composite = top.Controller
	default:
		c.composite = drift.Reference{Namespace: top.Resource.Namespace, Name: root}
	}

	if c.claim.Name == "" && from.Markers[markClaimName] != "" {
		c.claim = drift.Reference{Namespace: from.Markers[markClaimNamespace], Name: from.Markers[markClaimName]}
	}
	if c.claim.Name == "" {
		return c
	}
	c.composite.Namespace = "" // only cluster-scoped composites have claims
	claim, ok := a.at(t, func(l link) bool {
		return l.Role == drift.RoleClaim && l.Resource.Namespace == c.claim.Namespace && l.Resource.Name == c.claim.Name &&
			(l.is(c.claim) || c.claim.Kind == "" && l.Composite.Name == c.composite.Name)
	})
	if c.whole = c.whole && ok; ok {
		c.claim, c.links = claim.reference(), append(c.links, claim)
		if claim.Composite.Name == c.composite.Name && c.composite.Kind == "" {
			c.composite = claim.Composite
		}
	}
	return c
}

// nameOwner says whose an incident is.
func (f *fold) nameOwner(incident *drift.Incident, g group) {
	start := incident.Window.Start.Latest
	own, ok := f.Above.at(start, f.isOwn)
	if !ok {
		return
	}
	c := f.Above.climb(own, start)
	owner := drift.Owner{Composite: c.composite, Claim: c.claim}
	switch d, deployed := f.deployerOf(c, start); {
	case deployed:
		owner.Name = d.ownerName()
		owner.Deployer, owner.Sources = f.applied(d, start)
	case c.claim.Name != "":
		owner.Name = "claim:" + qualified(c.claim)
	case c.composite.Name != "":
		owner.Name = "composite:" + qualified(c.composite)
	}
	if incident.Outcome == drift.Adopted {
		owner.AdoptedBy = f.adoptedBy(g)
	}
	incident.Owner = owner
}

func qualified(r drift.Reference) string {
	return drift.Reference{Namespace: r.Namespace, Name: r.Name}.String()
}
