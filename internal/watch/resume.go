package watch

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// needsCheck reports whether a watch was broken for long enough that etcd may have
// been restored and have passed its resourceVersion again. The watch would then
// resume without an error, and never hear of what the restore undid.
func (i *informer) needsCheck() bool {
	return i.health.role == managed && now().Sub(i.health.currentAt()) > slack
}

// checkVersion lists the collection at the version from which its watch resumes.
// The handler knows that state already, unless the cluster's history has changed.
func (a *attempt) checkVersion() error {
	if err := a.lists.Acquire(a.requests, 1); err != nil {
		return err
	}
	defer a.lists.Release(1)
	began, present := now(), map[string]bool{}
	_, err := a.api.listAt(a.requests, a.collection, a.version, func(o *object) error {
		present[o.Metadata.UID] = true
		return a.handler.handle(a.ctx, update{object: o, at: now(), listed: true, since: began})
	})
	if err != nil {
		return err
	}
	return a.handler.sweep(a.ctx, present)
}

// checkCache fails if the API server's cache, which serves the watch, is ahead of etcd.
// The cache then waits for revisions that etcd has yet to reach, though lists are current.
func (a *attempt) checkCache() error {
	// A list from the cache ignores a limit, so a name that nothing can have keeps it empty.
	request := a.api.get(a.collection).Param("resourceVersion", "0").Param("fieldSelector", "metadata.name=.")
	cached, err := readPage(a.requests, request)
	version := parseVersion(cached.Metadata.ResourceVersion)
	if err != nil || version <= parseVersion(a.version) {
		return err
	}
	current, err := a.api.head(a.requests, a.collection)
	if err == nil && version > current {
		a.version = ""
		return errStaleCache
	}
	return err
}

// ageMillis is an Observation's AgeMillis.
func (u update) ageMillis() int64 {
	if !u.listed || u.since.IsZero() {
		return 0
	}
	return max(0, drift.Instant(u.at).Sub(u.since.Truncate(time.Millisecond)).Milliseconds())
}
