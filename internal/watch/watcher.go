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

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/drift/serverclock"
)

const (
	// DefaultHeartbeat is how often coverage is reported.
	DefaultHeartbeat = 15 * time.Second

	// maxLists is how many kinds are listed at once.
	maxLists = 8
	// grace is how long evidence may take to be published once a run has ended.
	grace = 3 * time.Second
)

// Options configure a Watcher. Only ControlPlane is required.
type Options struct {
	ControlPlane string
	Heartbeat    time.Duration
	Log          *slog.Logger
	// Checkpoints let a run report the resources that were deleted since the last.
	Checkpoints Checkpoints
	// CrossplaneNamespace is where the providers' Deployments are looked for first.
	CrossplaneNamespace string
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
	case opts.Heartbeat < 0:
		return nil, errors.New("the heartbeat is negative; pass a --heartbeat such as 15s")
	}
	opts.Heartbeat = cmp.Or(opts.Heartbeat, DefaultHeartbeat)
	opts.CrossplaneNamespace = cmp.Or(opts.CrossplaneNamespace, DefaultCrossplaneNamespace)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.Clock = cmp.Or(opts.Clock, &serverclock.Clock{})
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(opts.Clock.Transport)
	api, err := newAPI(cfg)
	if err != nil {
		return nil, err
	}
	return &Watcher{options: opts, api: api, continuity: &continuity{}}, nil
}

// Ready reports whether the control plane is being watched. Single kinds may
// still have problems, which the coverage names.
func (w *Watcher) Ready() bool { return w.ready.Load() }

// A run is what the informers and the heartbeat share during one call of Run.
type run struct {
	Options
	api       *api
	ready     *atomic.Bool
	link      link
	lists     *semaphore.Weighted
	outbox    *outbox
	accounts  accounts
	providers *providers
	clocks    providerClocks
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
	roster := &roster{checkpoints: w.options.Checkpoints, controlPlane: w.options.ControlPlane}
	remembered, err := roster.load(ctx)
	if err != nil {
		return unlessEnded(ctx, err)
	}

	watching, stop := context.WithCancel(quietly(ctx))
	defer stop()
	r := &run{
		Options: w.options, api: w.api, ready: &w.ready,
		link:    link{next: make(chan struct{})},
		lists:   semaphore.NewWeighted(maxLists),
		outbox:  newOutbox(cmp.Or(w.options.outboxSize, outboxBytes), w.options.Clock),
		changed: make(chan struct{}, 1),
	}
	r.kinds = &kinds{
		run: r, ctx: watching, remembered: remembered, listed: make(chan struct{}), byCRD: map[string]*kind{},
	}
	r.informers.Go(func() { r.followClock(watching) })
	r.providers = newProviders(r)
	r.informers.Go(func() { r.providers.follow(watching, r.kinds.listed) })
	r.followEssential(watching, crdCollection(), r.kinds)
	r.followEssential(watching, eventCollection(), events{r, map[string]int{}})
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
	err = r.outbox.publish(publishing, sink, roster)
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

func (r *run) followEssential(ctx context.Context, c collection, handler handler) {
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
