package watch

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// pingTimeout is how long client-go takes to notice that a connection is dead.
const pingTimeout = 45 * time.Second

// watchSeconds is the least that a watch lasts. It lasts up
// to twice as long, so that not all are renewed at once.
const watchSeconds = 300

var errBehind = errors.New("evidence could not be published as fast as it came")

// A handler takes every update of a collection, one at a time and in order.
type handler interface {
	handle(ctx context.Context, u update) error
	// prune follows a list. What is not present, by UID, was deleted unseen.
	prune(ctx context.Context, present map[string]bool) error
}

type update struct {
	object *kube.Object
	at     time.Time
	gone   bool
	listed bool      // it came about at some time before at
	since  time.Time // if listed, it was the newest state at some time after this
}

// An informer follows one collection, with a list and then a watch. client-go's has a queue
// that grows for as long as a handler waits, and hides how far the handler lags behind the cluster.
type informer struct {
	*run
	collection kube.Collection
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
		session, err := i.sessions.await(ctx)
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
		isNew := i.health.fail(session, err.Error())
		if isNew {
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
		isNew := i.health.fail(session, problem)
		if !isNew {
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

// now is the wall clock, which unlike the monotonic one runs on while a machine sleeps.
func now() time.Time { return time.Now().UTC().Round(0) }

// ageMillis is an Observation's AgeMillis.
func (u update) ageMillis() int64 {
	if !u.listed || u.since.IsZero() {
		return 0
	}
	return max(0, drift.Instant(u.at).Sub(u.since.Truncate(time.Millisecond)).Milliseconds())
}
