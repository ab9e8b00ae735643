package feed

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

const progressEvery = 10 * time.Second

// Status is how a source has fared since the collector started.
type Status struct {
	Channel drift.Channel
	Name    string
	Scope   drift.Scope
	// Records counts the writes published, Errors the attempts that failed, and
	// SetAside the objects, messages and events that could not be read.
	Records, Errors, SetAside int64
	LastSuccess               time.Time
	// BackfillLeft is how much of the past is still to be read.
	BackfillLeft time.Duration
	// Problem is why the last attempt failed, and empty if it did not.
	Problem string
}

// A source is what succeeds or fails as one: a channel's account and region, a
// folder in which those appear, or a queue.
type source struct {
	feeds   *Feeds
	channel drift.Channel
	name    string
	scope   drift.Scope
	log     *slog.Logger
	logged  time.Time // the last progress of a backfill
	// selectors are set for a folder of a trail.
	selectors *selectors

	mu     sync.Mutex
	status Status
}

// newSource returns the source of an earlier Run, if there is one, so that its counts go on.
func (f *Feeds) newSource(via drift.Channel, name string, scope drift.Scope) *source {
	s := &source{
		feeds: f, channel: via, name: name, scope: scope,
		log:    f.opts.Log.With("source", name),
		status: Status{Channel: via, Name: name, Scope: scope},
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if earlier := f.sources[s.key()]; earlier != nil {
		return earlier
	}
	f.sources[s.key()] = s
	return s
}

func scopeOf(account, region string) drift.Scope {
	return drift.Scope{Source: drift.SourceCloudTrail, Account: account, Region: region}
}

func (s *source) count(update func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update(&s.status)
}

// publish sends writes on. Those from before the source's first start are history.
func (s *source) publish(ctx context.Context, writes []drift.Evidence, started time.Time) error {
	if len(writes) == 0 {
		return nil
	}
	var calls int64
	for i := range writes {
		writes[i].Origin.Backfill = writes[i].Time.Before(started)
		if writes[i].Call != nil {
			calls++
		}
	}
	if err := s.feeds.sink(ctx, writes); err != nil {
		return err
	}
	s.count(func(status *Status) { status.Records += calls })
	return nil
}

func (s *source) report(ctx context.Context, c drift.Coverage) error {
	return s.feeds.sink(ctx, []drift.Evidence{c.Evidence(s.channel)})
}

// setAside records that something unreadable may have held calls of a period.
func (s *source) setAside(ctx context.Context, scope drift.Scope, span drift.Span, cause error) error {
	s.log.Warn("set aside", "error", cause)
	if err := s.report(ctx, drift.Coverage{Scope: scope, Span: span, Problem: cause.Error(), Lost: true}); err != nil {
		return err
	}
	s.count(func(status *Status) { status.SetAside++ })
	return nil
}

// An unread error names the period that a failure has left unread.
type unread struct {
	error
	span drift.Span
}

func (u unread) Unwrap() error { return u.error }

// A step does a bounded piece of work, and says how long to rest after it.
type step func(ctx context.Context) (rest time.Duration, err error)

// repeat takes steps until ctx ends. It reports each failure and backs off.
func (s *source) repeat(ctx context.Context, firstRetry time.Duration, next step) {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval = min(firstRetry, time.Second)
	for lastSuccess := s.feeds.clock.Now(); ; {
		rest, err := next(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			s.failed(ctx, err, drift.Span{From: lastSuccess, Until: s.feeds.clock.Now()})
			rest = delays.NextBackOff()
		default:
			lastSuccess = s.feeds.clock.Now()
			s.succeeded(time.Now())
			delays.Reset()
		}
		if !parallel.Sleep(ctx, rest) {
			return
		}
	}
}

// retry repeats an attempt until it succeeds. It fails only once ctx has ended.
func (s *source) retry(ctx context.Context, attempt func(context.Context) error) error {
	since := s.feeds.clock.Now()
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt(ctx) },
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			s.failed(ctx, err, drift.Span{From: since, Until: s.feeds.clock.Now()})
		}))
	return err
}

func (s *source) failed(ctx context.Context, err error, span drift.Span) {
	if u, ok := errors.AsType[unread](err); ok {
		span = u.span
	}
	s.count(func(status *Status) {
		if status.Problem != err.Error() {
			s.log.Warn("source is failing, and will be retried", "error", err)
		}
		status.Errors++
		status.Problem = err.Error()
	})
	// Should the report fail too, the period is still not reported as read.
	_ = s.report(ctx, drift.Coverage{Scope: s.scope, Span: span, Problem: s.name + ": " + err.Error()})
}

func (s *source) succeeded(at time.Time) {
	s.count(func(status *Status) {
		if status.Problem != "" {
			s.log.Info("source works again")
		}
		status.LastSuccess, status.Problem = at, ""
	})
}
