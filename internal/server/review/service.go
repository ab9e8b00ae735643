package review

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/store"
)

const (
	// stepTime limits the work that no request waits for.
	stepTime = 20 * time.Second
	// followEvery is how soon the leader finds a submission that another replica took.
	followEvery = 500 * time.Millisecond
)

// Options are what a service works with.
type Options struct {
	Store *store.Store
	Bus   *bus.Bus
	// Persist puts reviews in the store. It may be given the same ones again.
	Persist func(context.Context, []drift.Review) error
	Log     *slog.Logger
}

// A Service takes reviews. Several, in several processes, can share NATS and ClickHouse.
type Service struct {
	opts    Options
	reviews *journal.ReviewLog
	// turn saves the submissions of one process from overtaking each other.
	turn *semaphore.Weighted
}

// Open returns a service.
func Open(ctx context.Context, opts Options) (*Service, error) {
	reviews, err := journal.OpenReviewLog(ctx, opts.Bus)
	if err != nil {
		return nil, err
	}
	return &Service{opts: opts, reviews: reviews, turn: semaphore.NewWeighted(1)}, nil
}

// Submit records a judgement of all the incidents or of none, in the name of
// the context's principal. The reviews can be read once it returns them.
// Sent again, it returns the same reviews and records nothing.
func (svc *Service) Submit(ctx context.Context, j Judgement, on ...Request) ([]drift.Review, error) {
	p := access.From(ctx)
	j, err := j.byReviewer(p)
	if err != nil {
		return nil, err
	}
	if len(on) == 0 || len(on) > MaxIncidents {
		return nil, fmt.Errorf("%w: select 1 to %d incidents, not %d", ErrInvalid, MaxIncidents, len(on))
	}
	if err := svc.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer svc.turn.Release(1)
	for {
		// Each round that is lost is another's review recorded, so some service always gets on.
		reviews, err := svc.attempt(ctx, p, j, on)
		if !errors.Is(err, journal.ErrReviewOvertaken) {
			return reviews, err
		}
	}
}

// Check returns the reasons for which a submission would be refused now, and records nothing.
func (svc *Service) Check(ctx context.Context, j Judgement, on ...Request) error {
	p := access.From(ctx)
	j, err := j.byReviewer(p)
	if err != nil || len(on) == 0 {
		return err
	}
	_, err = svc.check(ctx, p, j, on)
	return err
}

// SubmitAll is Submit for any number of incidents. It checks them all first, and then
// records MaxIncidents at a time. With an error it returns what was recorded before it.
func (svc *Service) SubmitAll(ctx context.Context, j Judgement, on ...Request) ([]drift.Review, error) {
	if len(on) <= MaxIncidents {
		return svc.Submit(ctx, j, on...)
	}
	if err := svc.Check(ctx, j, on...); err != nil {
		return nil, err
	}
	var recorded []drift.Review
	for part := range slices.Chunk(on, MaxIncidents) {
		reviews, err := svc.Submit(ctx, j, part...)
		if err != nil {
			return recorded, err
		}
		recorded = append(recorded, reviews...)
	}
	return recorded, nil
}

// attempt checks a submission against all reviews up to the log's head, and
// appends it only if that is still the head.
func (svc *Service) attempt(
	ctx context.Context, p access.Principal, j Judgement, on []Request,
) ([]drift.Review, error) {
	head, err := svc.reviews.Head(ctx)
	if err != nil {
		svc.opts.Log.Error("cannot take a review", "error", err)
		return nil, ErrAway
	}
	last, err := svc.catchUp(ctx, head)
	if err != nil {
		return nil, err
	}
	result, err := svc.check(ctx, p, j, on)
	if err != nil || len(result.judged) == 0 {
		return result.recorded, err
	}
	s := journal.Submission{
		First: last + 1, Time: drift.Instant(time.Now()), Revisions: result.judged,
		Verdict: j.Verdict, Note: j.Note, Ticket: j.Ticket, Reviewer: j.Reviewer, Authenticated: p.Authenticated,
		Ended: j.Ended, AcceptedUntil: j.AcceptedUntil,
	}

	// From here on it is seen through, even if the reviewer has left.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTime)
	defer cancel()
	err = svc.reviews.Append(ctx, head, s)
	switch {
	case errors.Is(err, journal.ErrReviewOvertaken):
		return nil, err
	case err != nil:
		svc.opts.Log.Error("cannot take a review", "error", err)
		return nil, ErrUnsure
	}
	svc.opts.Log.Info("reviewed", "sequence", s.First, "incidents", len(s.Revisions), "verdict", s.Verdict,
		"reviewer", s.Reviewer, "authenticated", s.Authenticated)
	reviews := s.Reviews()
	if err := svc.opts.Persist(ctx, reviews); err != nil {
		svc.opts.Log.Error("cannot store a review yet", "error", err)
		return nil, ErrDelayed
	}
	if err := svc.confirm(ctx, reviews[0]); err != nil {
		return nil, err
	}
	return append(result.recorded, reviews...), nil
}

// confirm checks that the store has this very review. A NATS that acknowledges before
// it syncs can lose a submission, and give its sequence to the next.
func (svc *Service) confirm(ctx context.Context, r drift.Review) error {
	stored, err := svc.opts.Store.Reviews(ctx, drift.Incident{ID: r.Incident})
	if err != nil {
		svc.opts.Log.Error("cannot read a review back", "error", err)
		return ErrDelayed
	}
	isThis := func(s drift.Review) bool {
		return s.Sequence == r.Sequence && s.Time.Equal(r.Time) && s.Reviewer == r.Reviewer
	}
	if !slices.ContainsFunc(stored, isThis) {
		return ErrLost
	}
	return nil
}

// catchUp stores what the log has and the store lacks, and returns the sequence
// of the last review. That is the store's if NATS has lost its data.
func (svc *Service) catchUp(ctx context.Context, head journal.ReviewHead) (uint64, error) {
	stored, err := svc.opts.Store.LastReview(ctx)
	if err != nil {
		return 0, err
	}
	return max(stored, head.Last), svc.reviews.Since(ctx, stored, head, func(s journal.Submission) error {
		return svc.opts.Persist(ctx, s.Reviews())
	})
}

// Run stores the reviews that a standby or a crash left in NATS alone, until ctx ends.
func (svc *Service) Run(ctx context.Context) {
	var stored uint64
	follow := func() error {
		head, err := svc.reviews.Head(ctx)
		if err != nil || head.Last <= stored {
			return err
		}
		if err := svc.turn.Acquire(ctx, 1); err != nil {
			return err
		}
		defer svc.turn.Release(1)
		ctx, cancel := context.WithTimeout(ctx, stepTime)
		defer cancel()
		last, err := svc.catchUp(ctx, head)
		if err == nil {
			stored = last
		}
		return err
	}
	sometimes := rate.Sometimes{Interval: time.Minute}
	for {
		err := follow()
		if err != nil && ctx.Err() == nil {
			sometimes.Do(func() { svc.opts.Log.Warn("cannot catch up on reviews yet; retrying", "error", err) })
		}
		if !parallel.Sleep(ctx, followEvery) {
			return
		}
	}
}
