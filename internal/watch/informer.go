package watch

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// pingTimeout is how long client-go takes to notice that a connection is dead.
const pingTimeout = 45 * time.Second

// watchSeconds is the least that a watch lasts. Like a Reflector's, it lasts up
// to twice as long, so that not all are renewed at once.
const watchSeconds = 300

var errBehind = errors.New("evidence could not be published as fast as it came")

// A handler takes every update of a collection, one at a time and in order.
type handler interface {
	handle(ctx context.Context, u update) error
	// sweep follows a list. What is not present, by UID, was deleted unseen.
	sweep(ctx context.Context, present map[string]bool) error
}

type update struct {
	object *object
	at     time.Time
	gone   bool
	listed bool      // it came about at some time before at
	since  time.Time // if listed, it was the newest state at some time after this
}

// An informer follows one collection. It is client-go's Reflector without the
// queue and the cache of a SharedInformer: that queue grows for as long as a
// handler waits, and hides how far the handler lags behind the cluster.
type informer struct {
	*run
	collection collection
	handler    handler
	health     *health

	version   string        // of the last update handled; empty if a list is due
	lateUntil uint64        // updates up to this version waited for the watch to open
	lateSince time.Time     // when they began to
	lag       time.Duration // how long updates may have waited for the handler
	handled   time.Time
}

// follow keeps the collection watched until ctx ends.
func (i *informer) follow(ctx context.Context) {
	pause := retries()
	for ctx.Err() == nil {
		session, err := i.link.await(ctx)
		if err != nil {
			return
		}
		began := time.Now()
		err = i.listAndWatch(ctx, session)
		if a, ok := i.handler.(*ancestors); ok && a.deploys() {
			i.version = "" // a replay would begin with a state that knows nothing of the syncs in the gap
		}
		if ctx.Err() != nil || session.Err() != nil {
			pause.Reset()
			continue
		}
		i.failed(session, err)
		if time.Since(began) > time.Minute {
			pause.Reset()
		}
		select {
		case <-time.After(pause.NextBackOff()):
		case <-session.Done():
		case <-ctx.Done():
		}
	}
}

func retries() *backoff.ExponentialBackOff {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 100*time.Millisecond, 20*time.Second
	return pause
}

func (i *informer) failed(session context.Context, err error) {
	switch {
	case err == nil || expired(err):
	case errors.Is(err, errBehind):
		i.health.fail(session, err.Error()+"; check NATS and the reporter")
	case errors.Is(err, errStaleCache):
		if news := i.health.fail(session, err.Error()); news {
			i.Log.Warn("cannot watch "+i.collection.String(), "problem", err)
		}
	default:
		// A permission that was taken away must not leave the last revision standing.
		if a, ok := i.handler.(*ancestors); ok && apierrors.IsForbidden(err) {
			i.version = ""
			a.deny(session, i.collection)
		}
		if c, ok := i.handler.(configs); ok && apierrors.IsForbidden(err) {
			i.version = ""
			c.deny(session, i.collection)
		}
		problem := i.api.explain(i.collection, err).Error()
		if !i.health.fail(session, problem) {
			return
		}
		// While the server is away every informer fails, and the heartbeat says so once.
		level := slog.LevelDebug
		if apierrors.IsForbidden(err) && i.health.role != optional {
			level = slog.LevelWarn
		}
		i.Log.Log(session, level, "cannot watch "+i.collection.String(), "problem", problem)
	}
}

// expired reports whether the server no longer has the history to resume from,
// or, restored from a backup, never had.
func expired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

// listAndWatch returns once the watch has broken, and says why.
func (i *informer) listAndWatch(ctx, session context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session, cancel)()
	a := &attempt{informer: i, ctx: ctx, session: session}
	a.requests, a.stop = context.WithCancelCause(ctx)
	defer a.stop(nil)

	var err error
	if i.health.role == essential || a.awaitUse() {
		quiet := logr.Discard()
		reflector := cache.NewReflectorWithOptions(a, &notice{}, a,
			cache.ReflectorOptions{Name: i.collection.String(), Logger: &quiet})
		// Cancelled, the Reflector would return while its list still runs. So it is
		// stopped by the failure of its requests instead.
		err = reflector.ListAndWatchWithContext(context.WithoutCancel(ctx))
	}
	if cause := context.Cause(a.requests); cause != nil {
		err = cause
	}

	whole := now()
	switch {
	case utilnet.IsHTTP2ConnectionLost(err):
		whole = drift.Later(i.handled, whole.Add(-pingTimeout))
	case expired(err):
		i.version = ""
		if !a.received {
			whole = a.resumed // the watch was refused only after it had opened
		}
	}
	i.health.interrupt(whole)
	return err
}

// An attempt is the Reflector's source and its store, until a watch breaks.
type attempt struct {
	*informer
	ctx      context.Context // for handlers
	session  context.Context
	requests context.Context
	stop     context.CancelCauseFunc // ends the requests; what they brought is still handled

	opened   *stream   // a watch for the Reflector to take over
	resumed  time.Time // where the open watch took up
	fresh    bool      // List has been called, and the server's cache is yet to be checked
	received bool      // it has brought something
	halted   bool      // an update was not handled, so no later one may be
}

// awaitUse watches a kind for as long as it has never had an object, and reports
// whether it has one. Providers install thousands of kinds that nobody uses, and
// a Reflector's goroutines would be most of what each costs.
func (a *attempt) awaitUse() bool {
	if _, err := a.List(metav1.ListOptions{}); err != nil || a.health.inUse() {
		return err == nil
	}
	s, err := a.open(watchSeconds + rand.Int64N(watchSeconds))
	if err != nil {
		a.stop(err)
		return false
	}
	for {
		change, n, err := s.next()
		if err != nil {
			s.end(err)
			s.Close()
			return false
		}
		if change != watch.Bookmark {
			_ = a.take(n, change == watch.Deleted) // It halts the attempt rather than fail.
			a.UpdateResourceVersion(n.ResourceVersion)
			a.opened = s
			return true
		}
		a.UpdateResourceVersion(n.ResourceVersion)
	}
}

// IsWatchListSemanticsUnSupported keeps the Reflector from gathering a whole
// collection in memory before it hands on the first object.
func (*attempt) IsWatchListSemanticsUnSupported() bool { return true }

// List hands objects to the handler as pages arrive, and leaves the Reflector
// only the version to watch from. It hands on nothing new if the watch can resume.
func (a *attempt) List(metav1.ListOptions) (runtime.Object, error) {
	var err error
	switch {
	case a.version == "":
		err = a.list()
	case !a.fresh && a.opened == nil && a.needsCheck():
		err = a.checkVersion()
	}
	if err != nil {
		a.stop(err)
		return nil, err
	}
	a.fresh = true
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: a.version}}, nil
}

func (a *attempt) list() error {
	if a.health.role != essential {
		if err := a.lists.Acquire(a.requests, 1); err != nil {
			return err
		}
		defer a.lists.Release(1)
	}
	began, present := now(), map[string]bool{}
	version, err := a.api.list(a.requests, a.collection, func(o *object) error {
		present[o.Metadata.UID] = true
		return a.handler.handle(a.ctx, update{object: o, at: now(), listed: true, since: began})
	})
	if err == nil {
		err = a.handler.sweep(a.ctx, present)
	}
	if err == nil {
		a.version = version
		a.health.listed(began, len(present) > 0)
	}
	return err
}

// Watch opens a watch. The Reflector calls it again whenever one runs out.
func (a *attempt) Watch(options metav1.ListOptions) (watch.Interface, error) {
	s := a.opened
	a.opened = nil
	if s == nil {
		var err error
		s, err = a.open(*options.TimeoutSeconds)
		if err != nil {
			a.stop(err)
			// The Reflector would retry some errors by itself, and nobody would know.
			return nil, context.Canceled
		}
	}
	return watch.NewStreamWatcherWithLogger(logr.Discard(), s, nil), nil
}

func (a *attempt) open(seconds int64) (*stream, error) {
	if err := context.Cause(a.requests); err != nil {
		return nil, err
	}
	a.received = false
	a.resumed = a.health.interrupt(now())
	current := a.health.currentAt()
	defer time.AfterFunc(requestTimeout, func() { a.stop(context.DeadlineExceeded) }).Stop()
	body, err := a.api.watch(a.collection, a.version, seconds).Stream(a.requests)
	if err != nil {
		return nil, err
	}
	if a.fresh && a.health.role == managed && a.health.inUse() {
		a.fresh = false
		if err := a.checkCache(); err != nil {
			body.Close()
			return nil, err
		}
	}
	if time.Since(current) > slack {
		a.lateSince = current
		a.lateUntil, err = a.api.head(a.requests, a.collection)
		if err != nil {
			body.Close()
			return nil, err
		}
	}
	a.lag = 0
	a.health.mend(a.session)
	return newStream(body, a.stop), nil
}

func (a *attempt) Add(n any) error    { return a.take(n, false) }
func (a *attempt) Update(n any) error { return a.take(n, false) }
func (a *attempt) Delete(n any) error { return a.take(n, true) }

func (*attempt) Replace([]any, string) error { return nil }
func (*attempt) Resync() error               { return nil }

// UpdateResourceVersion follows every update and bookmark.
func (a *attempt) UpdateResourceVersion(version string) {
	if !a.halted {
		a.version, a.received = version, true
	}
}

func (a *attempt) take(item any, gone bool) error {
	n, ok := item.(*notice)
	if !ok || a.halted {
		return nil
	}
	late := a.lateUntil > 0 && parseVersion(n.ResourceVersion) <= a.lateUntil
	at := a.health.begin(late)
	defer a.health.end()
	// Updates are timed as they are taken, which is wrong once they have queued
	// behind a handler that waits. A new watch tells which ones did.
	a.lag = max(0, a.lag-at.Sub(a.handled))
	if a.lag > slack && !late {
		a.halt(errBehind, at.Add(-a.lag))
		return nil
	}
	u := update{object: n.object, at: at, gone: gone, listed: late, since: a.lateSince}
	if err := a.handler.handle(a.ctx, u); err != nil {
		a.halt(err, at)
		return nil
	}
	a.handled = now()
	a.lag += a.handled.Sub(at)
	return nil
}

func (a *attempt) halt(cause error, whole time.Time) {
	a.halted = true
	a.health.interrupt(whole)
	a.stop(cause)
}

// now is the wall clock, which unlike the monotonic one runs on while a machine sleeps.
func now() time.Time { return time.Now().UTC().Round(0) }
