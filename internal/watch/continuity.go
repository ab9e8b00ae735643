package watch

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// ErrRestored ends a run whose watches wait for a resourceVersion that the cluster
// no longer has. They would hear nothing, and look healthy.
var ErrRestored = errors.New("the cluster's etcd has gone back, as after a restore from a backup; " +
	"the collector lists every resource again by itself")

var errStaleCache = errors.New("the API server's cache is ahead of its etcd, as after a restore from a backup, " +
	"so watches hear nothing; restart every API server")

// endsRun reports whether a new run is needed, and not only a new session.
func endsRun(err error) bool {
	_, replaced := errors.AsType[OtherClusterError](err)
	return replaced || errors.Is(err, ErrRestored)
}

// revisions are the resourceVersions that one probe found. CRDs may be answered from
// the API server's cache. Events have no cache, and so show etcd's own revision.
type revisions struct{ crds, events uint64 }

// A continuity checks that each probe finds the cluster that the one before did, and
// no earlier in its history. It lasts from one run to the next.
type continuity struct {
	cluster drift.Cluster // zero until it has been identified
	last    revisions
	// sharedEtcd means that Events have been seen to share their revisions with CRDs.
	// Large clusters keep them in an etcd of their own.
	sharedEtcd bool
	// staleCache means that etcd went back and the cache did not.
	staleCache bool
	// firstCRD is the UID of the first CRD by name. While that stays, so does the cluster.
	firstCRD string
}

// probe asks the server, with reads that it cannot answer without its etcd.
func (c *continuity) probe(ctx context.Context, a *api) error {
	crds, err := a.first(ctx, kube.CRDs())
	if err != nil {
		return a.explain(kube.CRDs(), err)
	}
	if err := c.checkCluster(ctx, a, crds); err != nil {
		return err
	}
	found := revisions{crds: kube.ParseVersion(crds.Metadata.ResourceVersion)}
	found.events, err = a.head(ctx, kube.Events())
	switch {
	case apierrors.IsForbidden(err):
		found.events = c.last.events // the watch of Events reports it, and resources are still published
	case err != nil:
		return a.explain(kube.Events(), err)
	}
	return c.advance(found)
}

func (c *continuity) checkCluster(ctx context.Context, a *api, crds page) error {
	if c.cluster.ID() == "" || len(crds.Items) == 0 || crds.Items[0].Metadata.UID == c.firstCRD {
		return nil
	}
	found, err := a.identify(ctx)
	if err != nil {
		return err
	}
	if !found.Same(c.cluster) {
		*c = continuity{cluster: found}
		return OtherClusterError{found}
	}
	c.firstCRD = crds.Items[0].Metadata.UID
	return nil
}

func (c *continuity) advance(found revisions) error {
	last := c.last
	c.last = found
	etcdWentBack := found.events < last.events
	cacheAhead := c.sharedEtcd && found.crds > found.events
	c.staleCache = cacheAhead && (etcdWentBack || c.staleCache)
	switch {
	case etcdWentBack || found.crds < last.crds:
		return ErrRestored
	case c.staleCache:
		return errStaleCache
	}
	// Reads of one etcd rise in the order in which they were made.
	c.sharedEtcd = last.events > 0 && last.events <= found.crds && found.crds <= found.events
	return nil
}
