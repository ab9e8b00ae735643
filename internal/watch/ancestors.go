package watch

import (
	"context"
	"crypto/sha256"
	"maps"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// gitOpsRole returns the role of a kind of Argo CD or Flux, if it has one.
func gitOpsRole(group, kind string) drift.Role {
	switch kind + "." + group {
	case "Application.argoproj.io":
		return drift.RoleApplication
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		return drift.RoleKustomization
	case "GitRepository.source.toolkit.fluxcd.io", "OCIRepository.source.toolkit.fluxcd.io",
		"Bucket.source.toolkit.fluxcd.io":
		return drift.RoleSource
	}
	return ""
}

// A forebear is an object above managed resources on its way to becoming evidence.
type forebear struct {
	drift.Ancestor
	// spec is a digest of a composite's or claim's parameters, which may be
	// secret, so it never leaves memory.
	spec fingerprint
}

// reduceAncestor keeps of an object what says whose its resources are. One that
// cannot be read gives nothing, since it only leaves out detail.
func reduceAncestor(o *object, role drift.Role, controlPlane string) []forebear {
	meta := &o.Metadata
	if meta.UID == "" {
		return nil
	}
	a := drift.Ancestor{Role: role, Resource: drift.Resource{
		ControlPlane: controlPlane, APIVersion: o.APIVersion, Kind: o.Kind, Namespace: meta.Namespace, Name: meta.Name,
		UID: meta.UID,
	}}
	switch role {
	case drift.RoleApplication:
		return reduceApplication(o, a)
	case drift.RoleKustomization:
		return reduceKustomization(o, a)
	case drift.RoleSource:
		return reduceSource(o, a)
	default:
		return reduceComposite(o, a)
	}
}

// fingerprint leaves out what moves though nothing has happened.
func (f forebear) fingerprint() fingerprint {
	a := f.Ancestor
	a.Writers, a.Applied = nil, lastSync(a.Applied)
	digest := sha256.New()
	digest.Write(f.spec[:])
	// What cannot be encoded here cannot be published either, and fails there.
	_ = json.MarshalWrite(digest, a, json.Deterministic(true))
	return fingerprint(digest.Sum(nil))
}

// lastSync is all that is new in a history that has been followed.
func lastSync(history []drift.Sync) []drift.Sync {
	if len(history) == 0 {
		return nil
	}
	last := history[len(history)-1]
	if last.Started.IsZero() {
		last.Finished = time.Time{} // Flux moves it at every pass
	}
	return []drift.Sync{last}
}

// A pedigree remembers enough of ancestors to tell which updates matter.
type pedigree map[ancestorKey]knownAncestor

type ancestorKey struct {
	uid  string
	role drift.Role
}

type knownAncestor struct {
	state, spec fingerprint
	at          time.Time
}

// news hands on the states in an update that differ from the last.
func (p pedigree) news(u update, states []forebear, via drift.Channel, publish func(drift.Evidence) error) error {
	for _, f := range states {
		key := ancestorKey{f.Resource.UID, f.Role}
		last, known := p[key]
		// Two states of one millisecond would have no order.
		next := knownAncestor{f.fingerprint(), f.spec, drift.Later(drift.Instant(u.at), last.at.Add(time.Millisecond))}
		a := f.Ancestor
		// What a deleted deployer applied last is still what was applied last.
		a.Gone = u.gone && (a.Role == drift.RoleComposite || a.Role == drift.RoleClaim)
		a.Listed, a.Edited = u.listed, known && last.spec != next.spec
		if known && !u.listed {
			a.Applied = lastSync(a.Applied)
		}
		if last.state != next.state || a.Gone {
			if err := publish(a.Evidence(next.at, via)); err != nil {
				return err
			}
			p[key] = next
		}
		if u.gone {
			delete(p, key)
		}
	}
	return nil
}

// ancestors is the handler of one kind of ancestor.
type ancestors struct {
	run    *run
	role   drift.Role
	known  pedigree
	denied bool
}

func (a *ancestors) deploys() bool {
	return a.role == drift.RoleApplication || a.role == drift.RoleKustomization
}

func (a *ancestors) handle(ctx context.Context, u update) error {
	for _, role := range []drift.Role{a.role, drift.RoleInventory} {
		key := ancestorKey{u.object.Metadata.UID, role}
		if last := a.known[key]; last.at.Sub(u.at) > time.Second { // the clock was set back
			last.at = time.Time{}
			a.known[key] = last
		}
	}
	return a.known.news(u, reduceAncestor(u.object, a.role, a.run.ControlPlane), drift.ChannelWatch,
		func(e drift.Evidence) error { return a.run.outbox.put(ctx, e) })
}

func (a *ancestors) sweep(_ context.Context, present map[string]bool) error {
	a.denied = false
	maps.DeleteFunc(a.known, func(key ancestorKey, _ knownAncestor) bool { return !present[key.uid] })
	return nil
}

// deny says once that the kind may not be read, so that the last revisions that
// were seen are not taken to hold for ever. The next list reports all anew.
func (a *ancestors) deny(ctx context.Context, c collection) {
	if a.denied {
		return
	}
	clear(a.known)
	a.denied = true
	a.run.Log.Info("owners lack detail; run collector doctor", "denied", c.String())
	if a.deploys() {
		kind := drift.Resource{
			ControlPlane: a.run.ControlPlane, APIVersion: c.group + "/" + c.version, Kind: c.kind, UID: c.String(),
		}
		a.denied = a.run.outbox.put(ctx,
			drift.Ancestor{Resource: kind, Role: drift.RoleDenied}.Evidence(now(), drift.ChannelWatch)) == nil
	}
}
