package prompt

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/drift/serverclock"
)

const (
	// staleAfter is the age past which a request may no longer tell of the present.
	staleAfter = 30 * time.Second
	// burst is how many prompts the overall limit lets an Answerer save up.
	burst = 10
	// MaxInterval is the longest Interval, and so how long an answer is remembered.
	MaxInterval = time.Hour
	// grace is how long a prompt under way may take to be recorded at shutdown.
	grace = 3 * time.Second

	intentKey = "prompt"
)

// AnswererOptions are a collector's own terms, which no request can loosen.
type AnswererOptions struct {
	ControlPlane string
	Controllers  controller.Set
	// Groups are the API groups whose managed resources may be annotated.
	Groups []string
	// Interval is the least time between two prompts of a resource, and
	// PerMinute the rate of prompts over all of them.
	Interval  time.Duration
	PerMinute float64
	DryRun    bool

	Bus         *bus.Bus
	Checkpoints *bus.Checkpoints
	Sink        drift.Sink
	Log         *slog.Logger
	// Clock is the API server's, as the watch has measured it. It dates the answers.
	Clock *serverclock.Clock
}

// An Answerer answers the requests about one control plane, one at a time.
type Answerer struct {
	AnswererOptions
	cluster cluster
	overall *rate.Limiter
	recent  map[drift.ResourceID]recentAnswers
	// intent is a prompt that may have been made, and has not been published.
	intent *drift.Evidence
}

// recentAnswers holds what was lately said of a resource.
type recentAnswers struct {
	// answers are those about one change, of which none is published twice.
	answers              []drift.PromptAnswer
	publishedAt, actedAt time.Time
}

// NewAnswerer returns an Answerer. It makes no request.
func NewAnswerer(cfg *rest.Config, opts AnswererOptions) (*Answerer, error) {
	opts.Clock = cmp.Or(opts.Clock, &serverclock.Clock{})
	c, err := newCluster(cfg, opts.Controllers)
	if err != nil {
		return nil, err
	}
	// It starts with one prompt in hand, so that restarting earns no burst.
	overall := rate.NewLimiter(rate.Limit(opts.PerMinute/60), burst)
	overall.AllowN(time.Now(), burst-1)
	return &Answerer{
		AnswererOptions: opts, cluster: c, overall: overall, recent: map[drift.ResourceID]recentAnswers{},
	}, nil
}

// Run answers until ctx ends, and then returns nil. Whatever goes wrong in the
// cluster is an answer; only a failure of NATS is an error.
func (a *Answerer) Run(ctx context.Context) error {
	err := a.run(ctx)
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (a *Answerer) run(ctx context.Context) error {
	requests := make(chan drift.PromptRequest)
	hearing, stopHearing := context.WithCancel(ctx)
	defer stopHearing()
	unsubscribe, err := a.Bus.HearPrompts(a.ControlPlane, func(request drift.PromptRequest) {
		select {
		case requests <- request:
		case <-hearing.Done():
		}
	})
	if err != nil {
		return err
	}
	defer unsubscribe()
	if _, err := a.Checkpoints.Load(ctx, intentKey, &a.intent); err != nil {
		return err
	}
	a.Log.Info("answering requests for prompts", "groups", a.Groups, "dryRun", a.DryRun)

	finishing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	context.AfterFunc(hearing, func() { time.AfterFunc(grace, abandon) })
	pace := rate.NewLimiter(requestsPerSecond, requestsPerSecond)
	tidy := time.NewTicker(repeatAfter)
	defer tidy.Stop()
	for err == nil {
		if err := errors.Join(a.resolve(ctx), pace.Wait(ctx)); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case now := <-tidy.C:
			maps.DeleteFunc(a.recent, func(_ drift.ResourceID, m recentAnswers) bool {
				return now.Sub(m.publishedAt) > MaxInterval
			})
		case request := <-requests:
			// The API server may be back by now, and the next intent replaces this one.
			err = a.resolve(finishing)
			if err == nil {
				err = a.answer(finishing, request)
			}
		}
	}
	return err
}

// answer decides on a request and publishes the answer, unless that is a repeat.
func (a *Answerer) answer(ctx context.Context, request drift.PromptRequest) error {
	change := drift.Change{EventID: request.Change, Time: request.Changed}
	if slices.ContainsFunc(a.recent[request.Resource.ID()].answers,
		func(said drift.PromptAnswer) bool { return said.Settles(change) }) {
		return nil
	}
	// A conflict means that the object has changed, so it is judged again.
	answer, err := backoff.Retry(ctx, func() (drift.Evidence, error) {
		answer, err := a.decide(ctx, request)
		if err != nil && !apierrors.IsConflict(err) {
			err = backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxTries(4))

	switch {
	case err == nil:
		return a.publish(ctx, answer)
	case errors.Is(err, errGone):
		return a.publish(ctx, a.refusal(request, drift.PromptGone))
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err): // RBAC, or admission
		a.Log.Warn("Kubernetes denies a prompt; grant the collector get and patch on the API group",
			"resource", request.Resource.String(), "error", err)
		return a.publish(ctx, a.refusal(request, drift.PromptDenied))
	}
	a.Log.Warn("a prompt has failed, and will be requested again", "resource", request.Resource.String(), "error", err)
	return a.publish(ctx, a.deferral(request, drift.PromptFailed))
}

// decide prompts the provider, or says why not.
func (a *Answerer) decide(ctx context.Context, request drift.PromptRequest) (drift.Evidence, error) {
	canPrompt := a.Controllers.For(request.Resource).Product().PromptAnnotation != ""
	switch {
	case !canPrompt, !slices.Contains(a.Groups, request.Resource.Group()):
		return a.refusal(request, drift.PromptUnlisted), nil
	case a.stale(request):
		return a.deferral(request, drift.PromptStale), nil
	}
	o, err := a.cluster.get(ctx, request.Resource)
	if err != nil {
		return drift.Evidence{}, err
	}
	last, done := o.prompted(request.Change)
	if done {
		return answerAt(last, request, drift.PromptMade, ""), nil // the same fact as before the restart
	}
	if reason := o.refusalReason(); reason != "" {
		return a.refusal(request, reason), nil
	}
	lateInitializes, err := a.cluster.mayLateInitialize(ctx, o, request.Undeclared)
	switch {
	case err != nil:
		return drift.Evidence{}, err
	case lateInitializes:
		return a.refusal(request, drift.PromptWouldAbsorb), nil
	case request.Excepted:
		return a.refusal(request, drift.PromptExcepted), nil
	// The last answer counts where the annotation was removed, or in a dry run never set.
	case a.Clock.Now().Sub(last).Abs() < a.Interval,
		a.Clock.Now().Sub(a.recent[request.Resource.ID()].actedAt) < a.Interval:
		return a.deferral(request, drift.PromptResourceLimit), nil
	case a.overall.Tokens() < 1:
		return a.deferral(request, drift.PromptOverallLimit), nil
	}
	return a.act(ctx, request, o)
}

// stale goes by both clocks, since the reporter's may be right or be this machine's.
func (a *Answerer) stale(request drift.PromptRequest) bool {
	return min(time.Since(request.Sent).Abs(), a.Clock.Now().Sub(request.Sent).Abs()) > staleAfter
}

// act notes its intent before it writes, so that no prompt goes unrecorded: not
// one whose reply is lost, nor one that the collector does not live to publish.
func (a *Answerer) act(ctx context.Context, request drift.PromptRequest, o object) (drift.Evidence, error) {
	dryRun := a.DryRun || request.DryRun
	answer := answerAt(a.Clock.Now(), request, drift.PromptDryRun, "")
	if !dryRun {
		answer = answerAt(answer.Time, request, drift.PromptMade, "")
		if err := a.saveIntent(ctx, &answer); err != nil {
			return drift.Evidence{}, err
		}
		if a.stale(request) {
			return a.deferral(request, drift.PromptStale), nil // NATS was away meanwhile
		}
	}
	err := a.cluster.annotate(ctx, o, token(answer.Time, request.Change), dryRun)
	if !apierrors.IsConflict(err) {
		a.overall.Allow()
	}
	return answer, err
}

func (a *Answerer) saveIntent(ctx context.Context, intent *drift.Evidence) error {
	a.intent = intent
	return a.Checkpoints.Save(ctx, intentKey, intent)
}

// resolve publishes the intended prompt if the object shows that it was made.
func (a *Answerer) resolve(ctx context.Context) error {
	if a.intent == nil || a.intent.Prompt == nil {
		return nil
	}
	prompt := a.intent.Prompt
	o, err := a.cluster.get(ctx, prompt.Resource)
	switch {
	case err != nil && !errors.Is(err, errGone):
		return nil // the next turn looks again
	case err == nil && o.Annotations[o.annotation] == token(a.intent.Time, prompt.Change):
		return a.publish(ctx, *a.intent)
	}
	return a.saveIntent(ctx, nil)
}

func (a *Answerer) publish(ctx context.Context, answer drift.Evidence) error {
	prompt := answer.Prompt
	m := a.recent[prompt.Resource.ID()]
	m.answers = slices.DeleteFunc(m.answers, func(said drift.PromptAnswer) bool { return said.Change != prompt.Change })
	if !slices.ContainsFunc(m.answers, func(said drift.PromptAnswer) bool {
		return said.Result == prompt.Result && said.Reason == prompt.Reason
	}) {
		if err := a.Sink(ctx, []drift.Evidence{answer}); err != nil {
			return err
		}
		a.Log.Info(prompt.String(), "resource", prompt.Resource.String(), "change", prompt.Change)
		m.answers, m.publishedAt = append(m.answers, prompt.PromptAnswer), time.Now()
	}
	if prompt.Acted() {
		m.actedAt = answer.Time
	}
	a.recent[prompt.Resource.ID()] = m
	if a.intent != nil && a.intent.ID == answer.ID {
		return a.saveIntent(ctx, nil)
	}
	return nil
}

func (a *Answerer) refusal(request drift.PromptRequest, reason drift.PromptReason) drift.Evidence {
	return answerAt(a.Clock.Now(), request, drift.PromptRefused, reason)
}

func (a *Answerer) deferral(request drift.PromptRequest, reason drift.PromptReason) drift.Evidence {
	return answerAt(a.Clock.Now(), request, drift.PromptDeferred, reason)
}

func answerAt(
	at time.Time, request drift.PromptRequest, result drift.PromptResult, reason drift.PromptReason,
) drift.Evidence {
	answer := drift.PromptAnswer{Change: request.Change, Changed: request.Changed, Result: result, Reason: reason}
	return drift.Prompt{Resource: request.Resource, PromptAnswer: answer}.Evidence(at, drift.ChannelWatch)
}
