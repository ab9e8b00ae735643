package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

var errOverdue = errors.New(
	"the collector was held up, so its watches were not checked; check NATS, the reporter and the collector's CPU")

// A sessionGate lets informers run while the API server answers, and holds them all
// back while it does not. Each such period is a session.
type sessionGate struct {
	mu      sync.Mutex
	session context.Context
	next    chan struct{} // closed when another session begins
}

func (l *sessionGate) begin(session context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.next)
	l.session, l.next = session, make(chan struct{})
}

func (l *sessionGate) await(ctx context.Context) (context.Context, error) {
	for {
		l.mu.Lock()
		session, next := l.session, l.next
		l.mu.Unlock()
		if session != nil && session.Err() == nil {
			return session, nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// A heartbeat reports coverage. A silent watch looks the same whether nothing
// happens or the server has gone, so each beat first asks the server.
type heartbeat struct {
	*run
	continuity *continuity

	covered  drift.Span // what the beats have reported since the last gap, if anything
	answered time.Time  // when the last probe that succeeded was sent
	outage   gap        // the problem that is being reported
}

// beat runs sessions, and reports the outages between them, until ctx ends or
// only a new run can go on.
func (h *heartbeat) beat(ctx context.Context) error {
	pause := retries()
	pause.MaxInterval = min(pause.MaxInterval, h.Heartbeat)
	h.answered = now()
	for {
		err := h.probe(ctx)
		if err == nil {
			pause.Reset()
			err = h.session(ctx)
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // The end of ctx is no failure.
		}
		if err := h.report(ctx, gap{drift.Span{From: h.answered, Until: now()}, err.Error()}); err != nil {
			return nil //nolint:nilerr // A report fails only once ctx has ended.
		}
		if endsRun(err) {
			return err
		}
		parallel.Sleep(ctx, pause.NextBackOff())
	}
}

func (h *heartbeat) probe(ctx context.Context) error {
	sent := now()
	if !h.covered.From.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, harmlessBreak)
		defer cancel()
	}
	if err := h.continuity.probe(ctx, h.api); err != nil {
		return err
	}
	h.answered = sent
	return nil
}

// session returns once the watches can no longer be trusted, and says why.
func (h *heartbeat) session(ctx context.Context) error {
	session, end := context.WithCancel(ctx)
	defer func() {
		end()
		h.endCoverage()
		for _, s := range h.sources() {
			s.health.backdate(h.answered)
		}
	}()
	h.sessions.begin(session)

	ticker := time.NewTicker(h.Heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-h.changed:
			// Coverage begins as soon as it can, not at the next tick.
			if !h.covered.From.IsZero() || !h.settled(session) {
				continue
			}
		case <-ctx.Done():
			return ctx.Err()
		}
		// A clock that was set back is as little to be trusted as one that jumped.
		waited := now().Sub(h.answered)
		if !h.covered.From.IsZero() && (waited < 0 || waited > h.Heartbeat+harmlessBreak) {
			return errOverdue
		}
		if err := h.probe(session); err != nil {
			return err
		}
		if err := h.cover(session); err != nil {
			return err
		}
	}
}

func (h *heartbeat) settled(session context.Context) bool {
	for _, s := range h.sources() {
		if !s.health.settled(session) {
			return false
		}
	}
	return true
}

// cover reports the period that every informer has watched, after the exceptions.
func (h *heartbeat) cover(session context.Context) error {
	at, span := h.answered, h.covered
	if span.From.IsZero() {
		if !h.settled(session) {
			return nil
		}
		// Coverage begins after the breaks that the informers have behind them.
		at = now()
		span.From = at
	}
	span.Until = at

	var (
		reports []drift.Coverage
		outage  gap
	)
	for _, s := range append(h.sources(), h.kinds.takeRemoved()...) {
		v := s.health.statusAt(span.From, at)
		span.Until = drift.Earlier(span.Until, v.until)
		for _, g := range v.gaps {
			switch {
			case g.Until.Before(drift.Later(g.From, span.From)):
			case s.health.role == essential:
				outage = gap{g.Span, s.name + ": " + g.problem}
			default:
				g.From = drift.Later(g.From, span.From)
				reports = append(reports, h.coverage(s.name, g))
			}
		}
	}
	if outage.problem == "" && !span.Until.Before(drift.Later(span.From, h.covered.Until)) {
		reports = append(reports, h.coverage("", gap{Span: span}))
		defer h.extend(span)
	}
	for _, report := range reports {
		if err := h.outbox.put(session, report.Evidence(drift.ChannelWatch)); err != nil {
			return err
		}
	}
	if outage.problem != "" {
		h.endCoverage()
		return h.report(session, outage)
	}
	return nil
}

func (h *heartbeat) extend(span drift.Span) {
	if h.covered.From.IsZero() {
		h.Log.Info("watching Kubernetes", "controlPlane", h.ControlPlane, "kinds", len(h.kinds.sources(managed)))
	}
	h.covered, h.outage = span, gap{}
	h.ready.Store(true)
}

func (h *heartbeat) endCoverage() {
	h.covered = drift.Span{}
	h.ready.Store(false)
}

// report publishes a problem of the whole control plane, at most once a heartbeat.
func (h *heartbeat) report(ctx context.Context, outage gap) error {
	if outage.problem != h.outage.problem {
		h.Log.Warn("Kubernetes is not being watched", "controlPlane", h.ControlPlane, "problem", outage.problem)
	} else if outage.Until.Sub(h.outage.Until) < h.Heartbeat/2 {
		return nil
	}
	outage.From = drift.Earlier(outage.From, outage.Until)
	h.outage = outage
	return h.outbox.put(ctx, h.coverage("", outage).Evidence(drift.ChannelWatch))
}

func (h *heartbeat) coverage(groupKind string, g gap) drift.Coverage {
	scope := drift.Scope{Source: drift.SourceKubernetes, ControlPlane: h.ControlPlane, GroupKind: groupKind}
	return drift.Coverage{Scope: scope, Span: g.Span, Problem: g.problem}
}
