package watch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// An attempt lists a collection if need be, and watches it until the watch breaks.
type attempt struct {
	*informer
	ctx      context.Context // for handlers
	session  context.Context
	requests context.Context
	timeOut  func() // ends the requests

	resumed      time.Time // where the open watch took up
	received     bool      // it has brought something
	cacheChecked bool
}

// listAndWatch returns once the watch has broken, and says why.
func (i *informer) listAndWatch(ctx, session context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session, cancel)()
	requests, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a := &attempt{informer: i, ctx: ctx, session: session, requests: requests}
	a.timeOut = func() { stop(context.DeadlineExceeded) }

	err := a.catchUp()
	if err == nil {
		err = a.watch()
	}
	err = cmp.Or(context.Cause(requests), err)

	broken := now()
	switch {
	case utilnet.IsHTTP2ConnectionLost(err):
		broken = drift.Later(i.handled, broken.Add(-pingTimeout))
	case expired(err):
		i.version = ""
		if !a.received {
			broken = a.resumed // the watch was refused only after it had opened
		}
	}
	i.health.interrupt(broken)
	return err
}

// catchUp gives the informer a version to watch from.
func (a *attempt) catchUp() error {
	if a.version != "" {
		if !a.needsCheck() {
			return nil
		}
		// The handler knows this state already, unless the cluster's history has changed.
		_, _, err := a.list(a.version)
		return err
	}
	version, listing, err := a.list("")
	if err == nil {
		a.version = version
		a.health.listed(listing.began, len(listing.present) > 0)
	}
	return err
}

type listing struct {
	began   time.Time
	present map[string]bool // by UID
}

// list hands the objects at a version, or the current ones, to the handler as pages arrive.
func (a *attempt) list(at string) (version string, l listing, err error) {
	if a.health.role != essential {
		if err := a.lists.Acquire(a.requests, 1); err != nil {
			return "", l, err
		}
		defer a.lists.Release(1)
	}
	l = listing{now(), map[string]bool{}}
	version, err = a.api.listAt(a.requests, a.collection, at, func(o *kube.Object) error {
		l.present[o.Metadata.UID] = true
		return a.handler.handle(a.ctx, update{object: o, at: now(), listed: true, since: l.began})
	})
	if err == nil {
		err = a.handler.prune(a.ctx, l.present)
	}
	return version, l, err
}

// watch opens another watch whenever one runs out. It returns nil if one ends at once
// and empty, so that the next waits.
func (a *attempt) watch() error {
	for {
		began := time.Now()
		body, err := a.open()
		if err != nil {
			return err
		}
		err = a.read(body)
		body.Close()
		if err != nil || !a.received && time.Since(began) < time.Second {
			return err
		}
	}
}

func (a *attempt) open() (io.ReadCloser, error) {
	a.received = false
	a.resumed = a.health.interrupt(now())
	current := a.health.currentAt()
	defer time.AfterFunc(requestTimeout, a.timeOut).Stop()
	body, err := a.api.watch(a.collection, a.version, watchSeconds+rand.Int64N(watchSeconds)).Stream(a.requests)
	if err != nil {
		return nil, err
	}
	if !a.cacheChecked && a.health.role == managed && a.health.inUse() {
		a.cacheChecked = true
		err = a.checkCache()
	}
	if err == nil && time.Since(current) > maxDelay {
		a.lateSince = current
		a.lateUntil, err = a.api.head(a.requests, a.collection)
	}
	if err != nil {
		body.Close()
		return nil, err
	}
	a.lag = 0
	a.health.resume(a.session)
	return body, nil
}

// read handles the updates of one watch, and returns nil if it simply runs out.
func (a *attempt) read(body io.Reader) error {
	tokens := jsontext.NewDecoder(body, kube.Lenient())
	for {
		change, o, err := nextChange(tokens)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && change != watch.Bookmark {
			err = a.take(o, change == watch.Deleted)
		}
		if err != nil {
			return err
		}
		a.version, a.received = o.Metadata.ResourceVersion, true
	}
}

func nextChange(tokens *jsontext.Decoder) (watch.EventType, *kube.Object, error) {
	text, err := tokens.ReadValue()
	if err != nil {
		return "", nil, err
	}
	var change struct {
		Type   watch.EventType `json:"type"`
		Object *kube.Object    `json:"object"`
	}
	err = json.Unmarshal(text, &change, kube.Lenient())
	if err != nil || change.Type != watch.Error && change.Object != nil {
		return change.Type, change.Object, err
	}
	var failure struct {
		Status metav1.Status `json:"object"`
	}
	if err := json.Unmarshal(text, &failure, kube.Lenient()); err != nil {
		return "", nil, err
	}
	return "", nil, &apierrors.StatusError{ErrStatus: failure.Status}
}

func (a *attempt) take(o *kube.Object, gone bool) error {
	late := a.lateUntil > 0 && kube.ParseVersion(o.Metadata.ResourceVersion) <= a.lateUntil
	at := a.health.begin(late)
	defer a.health.end()
	// Updates are timed as they are taken, which is wrong once they have queued
	// behind a handler that waits. A new watch tells which ones did.
	a.lag = max(0, a.lag-at.Sub(a.handled))
	if a.lag > maxDelay && !late {
		a.health.interrupt(at.Add(-a.lag))
		return errBehind
	}
	u := update{object: o, at: at, gone: gone, listed: late, since: a.lateSince}
	if err := a.handler.handle(a.ctx, u); err != nil {
		a.health.interrupt(at)
		return err
	}
	a.handled = now()
	a.lag += a.handled.Sub(at)
	return nil
}

// needsCheck reports whether a watch was broken for long enough that etcd may have
// been restored and have passed its resourceVersion again. The watch would then
// resume without an error, and never hear of what the restore undid.
func (i *informer) needsCheck() bool {
	return i.health.role == managed && now().Sub(i.health.currentAt()) > maxDelay
}

// checkCache fails if the API server's cache, which serves the watch, is ahead of etcd.
// The cache then waits for revisions that etcd has yet to reach, though lists are current.
func (a *attempt) checkCache() error {
	// A list from the cache ignores a limit, so a name that nothing can have keeps it empty.
	request := a.api.get(a.collection).Param("resourceVersion", "0").Param("fieldSelector", "metadata.name=.")
	cached, err := readPage(a.requests, request)
	version := kube.ParseVersion(cached.Metadata.ResourceVersion)
	if err != nil || version <= kube.ParseVersion(a.version) {
		return err
	}
	current, err := a.api.head(a.requests, a.collection)
	if err == nil && version > current {
		a.version = ""
		return errStaleCache
	}
	return err
}
