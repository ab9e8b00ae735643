package notify

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/store"
)

// RetryPolicy says how a notice is retried.
type RetryPolicy struct {
	// The pause between attempts doubles from FirstPause to LongestPause.
	FirstPause, LongestPause time.Duration
	// A notice whose attempt fails is given up once its event is as old as Failing.
	// Refused is the limit, from the first such answer, if the receiver finds fault
	// with the notice itself.
	Failing, Refused time.Duration
}

// DefaultRetryPolicy outlasts a weekend.
func DefaultRetryPolicy() RetryPolicy {
	return RetryPolicy{
		FirstPause: time.Second, LongestPause: time.Minute, Failing: 72 * time.Hour, Refused: 15 * time.Minute,
	}
}

// A sender posts the notices of one webhook, one at a time.
type sender struct {
	Webhook
	store   *store.Store
	pages   string
	retry   RetryPolicy
	log     *slog.Logger
	notices *prometheus.CounterVec
	failing prometheus.Gauge
}

func (n *Notifier) sender(hook Webhook) sender {
	return sender{
		Webhook: hook, store: n.Store, pages: n.Pages, retry: n.RetryPolicy, log: n.Log.With("webhook", hook.Name),
		notices: n.metrics.notices.MustCurryWith(prometheus.Labels{"webhook": hook.Name}),
		failing: n.metrics.failing.WithLabelValues(hook.Name),
	}
}

// serve delivers to a webhook until ctx ends. If NATS does not know of it, it
// counts as added at the given time.
func (n *Notifier) serve(ctx context.Context, hook Webhook, added time.Time) {
	c := n.sender(hook)
	defer c.failing.Set(0)
	for ctx.Err() == nil {
		persist(ctx, c.log, "read a webhook's events", func() error {
			sub, err := n.Bus.Subscribe(ctx, hook.Name, added)
			if err == nil {
				c.failing.Set(0)
				c.log.Debug("following the events for a webhook", "added", sub.Added())
				err = c.follow(ctx, sub)
				added = time.Now() // in case NATS has lost what was sent
			}
			if err != nil {
				c.failing.Set(1)
			}
			return err
		})
	}
}

// follow tidies up, and then reads a subscription for a day.
func (c sender) follow(ctx context.Context, sub *bus.Subscription) error {
	began := time.Now()
	err := sub.Forget(ctx, began.Add(-forgetAfter))
	for err == nil && time.Since(began) < 24*time.Hour {
		behind := false
		err = sub.Read(ctx, func(received bus.Received) error {
			behind = true
			return c.take(ctx, sub, received)
		})
		// An unread event may be a fight's next round.
		if err == nil && !behind {
			err = c.endFights(ctx, sub, time.Now())
		}
	}
	return err
}

// take sends what an event calls for.
func (c sender) take(ctx context.Context, sub *bus.Subscription, received bus.Received) error {
	if received.Missed > 0 {
		c.notices.WithLabelValues(missed).Add(float64(received.Missed))
		c.log.Error("NATS dropped events before a webhook had read them; raise the limits of DRIFTWINDOW_INCIDENTS",
			"count", received.Missed)
	}
	var event cloudEvent
	if err := json.Unmarshal(received.Data, &event); err != nil {
		c.notices.WithLabelValues(missed).Inc()
		c.log.Error("passed over a message that is no event of a reporter", "error", err)
		return nil
	}
	in := event.Data
	wanted := func() bool {
		if in.Permitted() || !isNotifiable(in, received.Learned, sub.Added()) {
			return false
		}
		selected, err := c.selector.Selects(in)
		if err != nil {
			c.log.Warn("a webhook's expression failed, and so does not hold",
				"incident", in.ID, "revision", in.Revision, "error", err)
		}
		return selected
	}
	if in.InFight() {
		if err := c.takeRound(ctx, sub, event, received.Published, wanted); err != nil {
			return err
		}
	}
	for _, notice := range noticesOf(in, sub.Notified, func() bool { return !in.InFight() && wanted() }) {
		if err := c.deliver(ctx, notice.event(event), received.Published); err != nil {
			return err
		}
		// An opening that was given up on may yet have arrived, so its closing is owed.
		told := bus.Notified{Open: notice.opens(), Revised: in.Revised}
		if err := remember(ctx, sub, notice.subject, told); err != nil {
			return err
		}
	}
	return nil
}

// remember goes on for a moment after ctx ends, so that a shutdown repeats nothing.
func remember(ctx context.Context, sub *bus.Subscription, subject string, told bus.Notified) error {
	draining, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cancel) })()
	return sub.Remember(draining, subject, told)
}

// deliver returns nil once a notice is delivered or given up on.
func (c sender) deliver(ctx context.Context, event cloudEvent, published time.Time) error {
	if !c.sends(event) {
		return nil
	}
	var logged, refused time.Time
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := c.post(ctx, event)
		if err == nil || ctx.Err() != nil {
			return struct{}{}, err
		}
		c.failing.Set(1)
		c.notices.WithLabelValues(failed).Inc()
		answer, _ := errors.AsType[answerError](err)
		if !answer.refuses() {
			refused = time.Time{}
		} else if refused.IsZero() {
			refused = time.Now()
		}
		if time.Since(published) >= c.retry.Failing ||
			answer.refuses() && time.Since(refused) >= c.retry.Refused {
			return struct{}{}, backoff.Permanent(err)
		}
		if time.Since(logged) > 5*time.Minute {
			logged = time.Now()
			c.log.Warn("cannot deliver to a webhook yet; retrying", "event", event.ID, "error", err)
		}
		if answer.retryAfter > 0 {
			return struct{}{}, &backoff.RetryAfterError{Duration: answer.retryAfter}
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses(c.retry.FirstPause, c.retry.LongestPause)), backoff.WithMaxElapsedTime(0))
	switch {
	case err == nil:
		c.failing.Set(0)
		c.notices.WithLabelValues(delivered).Inc()
		c.log.Info("notified a webhook", "event", event.ID, "incident", event.Data.ID, "reason", event.Reason)
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	c.notices.WithLabelValues(givenUp).Inc()
	c.log.Error("gave up on telling a webhook",
		"event", event.ID, "incident", event.Data.ID, "reason", event.Reason, "error", err)
	// The receiver's wish holds for the next notice too.
	answer, _ := errors.AsType[answerError](err)
	parallel.Sleep(ctx, answer.retryAfter)
	return nil
}
