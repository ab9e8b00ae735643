// Package watch follows a live cluster. It publishes the states of managed resources,
// their Events and their owners as evidence, with reports of when they were watched.
package watch

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/drift/serverclock"
	"github.com/driftwindow/driftwindow/internal/watch/clock"
	"github.com/driftwindow/driftwindow/internal/watch/reduce"
)

const (
	// DefaultHeartbeat is how often coverage is reported.
	DefaultHeartbeat = 15 * time.Second

	// maxLists is how many kinds are listed at once.
	maxLists = 8
	// grace is how long evidence may take to be published once a run has ended.
	grace = 3 * time.Second
)

// Options configure a Watcher. Only ControlPlane and Controllers are required.
type Options struct {
	ControlPlane string
	Controllers  controller.Set
	Heartbeat    time.Duration
	Log          *slog.Logger
	// Checkpoints let a run report the resources that were deleted since the last.
	Checkpoints Checkpoints
	// ControllerNamespace is where the controllers' Deployments are looked for first.
	ControllerNamespace string
	// Clock is kept to the API server's, and dates the evidence.
	Clock *serverclock.Clock

	outboxSize int // tests make it small
}

// A Watcher follows the managed resources of one cluster.
type Watcher struct {
	options Options
	api     *api
	ready   atomic.Bool

	continuity *continuity
}

// New returns a Watcher. It makes no request.
func New(cfg *rest.Config, opts Options) (*Watcher, error) {
	switch {
	case opts.ControlPlane == "":
		return nil, errors.New("the control plane has no name; pass --control-plane")
	case len(opts.Controllers) == 0:
		return nil, errors.New("there is no controller to watch")
	case opts.Heartbeat < 0:
		return nil, errors.New("the heartbeat is negative; pass a --heartbeat such as 15s")
	}
	opts.Heartbeat = cmp.Or(opts.Heartbeat, DefaultHeartbeat)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.Clock = cmp.Or(opts.Clock, &serverclock.Clock{})
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(opts.Clock.Transport)
	api, err := newAPI(cfg)
	if err != nil {
		return nil, err
	}
	for _, c := range opts.Controllers {
		api.coreGroups = append(api.coreGroups, c.Product().CoreGroup)
	}
	return &Watcher{options: opts, api: api, continuity: &continuity{}}, nil
}

// Ready reports whether the control plane is being watched. Single kinds may
// still have problems, which the coverage names.
func (w *Watcher) Ready() bool { return w.ready.Load() }

func (w *Watcher) newReducer() *reduce.Reducer {
	return reduce.New(w.options.ControlPlane, w.options.Controllers)
}

// A run is what the informers and the heartbeat share during one call of Run.
type run struct {
	Options
	api       *api
	ready     *atomic.Bool
	sessions  sessionGate
	lists     *semaphore.Weighted
	outbox    *outbox
	reducer   *reduce.Reducer
	providers *providers
	clocks    clock.Providers
	kinds     *kinds
	essential []source
	informers sync.WaitGroup
	changed   chan struct{} // an informer has come up or failed
}

// A source is an informer as the heartbeat sees it.
type source struct {
	name   string
	health *health
}

// Run publishes evidence until ctx ends, and then returns nil. Whatever goes
// wrong in the cluster is reported as coverage and retried; the errors are a
// failure of the sink or the checkpoints, ErrRestored and OtherClusterError.
func (w *Watcher) Run(ctx context.Context, sink drift.Sink) error {
	index := &resourceIndex{checkpoints: w.options.Checkpoints, controlPlane: w.options.ControlPlane}
	remembered, err := index.load(ctx)
	if err != nil {
		return unlessEnded(ctx, err)
	}

	watching, stop := context.WithCancel(quietly(ctx))
	defer stop()
	r := &run{
		Options: w.options, api: w.api, ready: &w.ready,
		sessions: sessionGate{next: make(chan struct{})},
		lists:    semaphore.NewWeighted(maxLists),
		reducer:  w.newReducer(),
		outbox:   newOutbox(cmp.Or(w.options.outboxSize, outboxBytes), w.options.Clock),
		changed:  make(chan struct{}, 1),
	}
	r.kinds = &kinds{
		run: r, ctx: watching, remembered: remembered, listed: make(chan struct{}), byCRD: map[string]*kind{},
	}
	r.informers.Go(func() { r.followClock(watching) })
	r.providers = newProviders(r)
	r.informers.Go(func() { r.providers.follow(watching, r.kinds.listed) })
	r.followEssential(watching, kube.CRDs(), r.kinds)
	r.followEssential(watching, kube.Events(), events{r, map[string]int{}})
	var ended error
	r.informers.Go(func() {
		defer stop()
		ended = (&heartbeat{run: r, continuity: w.continuity}).beat(watching)
	})

	publishing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	go func() {
		r.informers.Wait()
		close(r.outbox.queue)
		time.AfterFunc(grace, abandon)
	}()
	err = r.outbox.publish(publishing, sink, index)
	stop()
	r.informers.Wait()
	return unlessEnded(ctx, cmp.Or(ended, err))
}

func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}

// quietly keeps client-go from logging errors that are reported in other words.
func quietly(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

func (r *run) followEssential(ctx context.Context, c kube.Collection, handler handler) {
	i := &informer{run: r, collection: c, handler: handler, health: r.newHealth(essential)}
	r.essential = append(r.essential, source{c.String(), i.health})
	r.informers.Go(func() { i.follow(ctx) })
}

func (r *run) newHealth(role role) *health {
	return &health{role: role, broken: now(), first: make(chan struct{}), changed: func() {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	}}
}

// sources returns the informers that coverage depends on.
func (r *run) sources() []source { return slices.Concat(r.essential, r.kinds.sources(managed)) }
