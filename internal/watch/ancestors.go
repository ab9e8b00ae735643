package watch

import (
	"context"
	"time"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/watch/reduce"
)

// ancestors is the handler of one kind of ancestor.
type ancestors struct {
	run    *run
	role   drift.Role
	known  reduce.AncestorTracker
	denied bool
}

func (a *ancestors) deploys() bool {
	return a.role == drift.RoleApplication || a.role == drift.RoleKustomization
}

func (a *ancestors) handle(ctx context.Context, u update) error {
	for _, role := range []drift.Role{a.role, drift.RoleInventory} {
		uid := u.object.Metadata.UID
		if last, _ := a.known.Last(uid, role); last.Sub(u.at) > time.Second { // the clock was set back
			a.known.ForgetTime(uid, role)
		}
	}
	change := reduce.AncestorUpdate{
		States: a.run.reducer.Ancestors(u.object, a.role), At: u.at, Listed: u.listed, Gone: u.gone,
	}
	return a.known.Publish(change, drift.ChannelWatch, func(e drift.Evidence) error { return a.run.outbox.put(ctx, e) })
}

func (a *ancestors) prune(_ context.Context, present map[string]bool) error {
	a.denied = false
	a.known.Prune(present)
	return nil
}

// deny says once that the kind may not be read, so that the last revisions that
// were seen are not taken to hold for ever. The next list reports all anew.
func (a *ancestors) deny(ctx context.Context, c kube.Collection) {
	if a.denied {
		return
	}
	clear(a.known)
	a.denied = true
	a.run.Log.Info("owners lack detail; run collector doctor", "denied", c.String())
	if a.deploys() {
		kind := drift.Resource{
			ControlPlane: a.run.ControlPlane, APIVersion: c.Group + "/" + c.Version, Kind: c.Kind, UID: c.String(),
		}
		a.denied = a.run.outbox.put(ctx,
			drift.Ancestor{Resource: kind, Role: drift.RoleDenied}.Evidence(now(), drift.ChannelWatch)) == nil
	}
}
