package feed

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// backfillStep is how long a backfill reads before it saves and reports how far it has got.
const backfillStep = 15 * time.Second

// A history can be read forwards as it grows, and backwards into the past.
type history interface {
	resume(ctx context.Context) error
	// follow reads a slice, and says whether another is waiting.
	follow(ctx context.Context, now time.Time) (more bool, err error)
	// backfill reads until about a deadline.
	backfill(ctx context.Context, deadline time.Time) error
	// unread returns the past that is still to be backfilled, which is empty once there is none.
	unread() drift.Span
}

// tail follows a history, and backfills it between polls. Neither the length of a
// backfill nor its failures put off a poll.
func (s *source) tail(ctx context.Context, interval time.Duration, h history) {
	if err := s.retry(ctx, h.resume); err != nil {
		return
	}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = min(interval, time.Second), 10*interval
	var (
		pollDue, backfillDue time.Time
		failures             int // in a row
	)
	s.repeat(ctx, interval, func(ctx context.Context) (time.Duration, error) {
		if now := time.Now(); !now.Before(pollDue) {
			more, err := h.follow(ctx, s.feeds.clock.Now())
			if more || err != nil {
				return 0, err
			}
			pollDue = now.Add(interval)
		}
		if h.unread().Duration() > 0 && !time.Now().Before(backfillDue) {
			err := h.backfill(ctx, drift.Earlier(pollDue, time.Now().Add(backfillStep)))
			if ctx.Err() != nil {
				return 0, ctx.Err()
			}
			if err == nil {
				failures = 0
				delays.Reset()
			} else {
				failures++
				backfillDue = time.Now().Add(delays.NextBackOff())
			}
			s.backfilled(ctx, h.unread(), err, failures)
		}
		left := h.unread().Duration()
		s.count(func(status *Status) { status.BackfillLeft = left })
		if left > 0 {
			return time.Until(drift.Earlier(pollDue, backfillDue)), nil
		}
		return time.Until(pollDue), nil
	})
}

// backfilled says how a step of the backfill went. LookupEvents throttling is no failure: it
// means that other tools need the quota, and the backfill gives way to them.
func (s *source) backfilled(ctx context.Context, left drift.Span, err error, failures int) {
	var writes int64
	s.count(func(status *Status) { writes = status.Records })
	switch {
	case throttled(err) && s.channel == drift.ChannelLookup:
		s.log.Info("the backfill was throttled, and pauses")
	case failures == 1: // One broken connection is not worth a report.
		s.log.Debug("a step of the backfill failed, and will be retried", "error", err)
	case err != nil:
		s.log.Warn("the backfill failed, and will be retried", "error", err)
		s.count(func(status *Status) { status.Errors++ })
		// Should the report fail too, the period is still not reported as read.
		_ = s.report(ctx, drift.Coverage{Scope: s.scope, Span: left, Problem: s.name + ": " + err.Error()})
	case left.Duration() == 0:
		s.log.Info("the backfill is complete", "writes", writes)
	case time.Since(s.logged) >= progressEvery:
		s.logged = time.Now()
		whole := drift.Span{From: left.From, Until: s.feeds.clock.Now()}
		s.log.Info("backfill", "reached", left.Until.UTC().Format(time.RFC3339), "goal", left.From.Format(time.RFC3339),
			"percent", int(100*(1-left.Duration().Seconds()/whole.Duration().Seconds())), "writes", writes)
	}
}

// origin returns how far back a source should read.
func (f *Feeds) origin(h header, pace Pace) time.Time {
	origin := h.Started.Add(-pace.Overlap)
	switch {
	case !f.opts.Since.IsZero():
		origin = drift.Earlier(origin, f.opts.Since.UTC())
	case h.Backfills:
		origin = drift.Earlier(origin, h.Started.Add(-f.opts.DefaultBackfill))
	}
	return origin.Truncate(time.Second)
}

// remaining returns the span from a goal up to what has been read, or none if the goal has been reached.
func remaining(goal, reached time.Time) drift.Span {
	if !goal.Before(reached) {
		return drift.Span{}
	}
	return drift.Span{From: goal, Until: reached}
}
