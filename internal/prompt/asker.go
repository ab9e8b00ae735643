package prompt

import (
	"context"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// repeatAfter is how long an answer is awaited before a request is made again.
	repeatAfter = 15 * time.Second
	// requestsPerSecond is the pace of an Asker over all control planes, and of an Answerer.
	requestsPerSecond = 20
)

// AskerOptions are the criteria, and the Asker's view of the store and of NATS.
type AskerOptions struct {
	Criteria
	DryRun bool
	// Retired reports whether a control plane is no longer in service.
	Retired func(controlPlane string) bool

	// Pending yields every pending incident, and Open at least the open ones of some resources.
	Pending  func(context.Context) iter.Seq2[drift.Incident, error]
	Open     func(context.Context, []drift.ResourceID) (map[drift.ResourceID][]drift.Incident, error)
	Evidence func(ctx context.Context, ids []string) ([]drift.Evidence, error)
	Send     func(drift.PromptRequest) error
	Log      *slog.Logger
}

// An Asker requests a prompt for each change that wants one, until the change's
// incident has the answer, has ended or is too old.
type Asker struct {
	AskerOptions
	wake chan struct{}

	mu       sync.Mutex
	schedule map[drift.ResourceID]item
}

// An item is a resource to look at.
type item struct {
	due time.Time
	// asked is the change of the last request, and repeats counts those that went unanswered.
	asked   string
	repeats int
}

// NewAsker returns an Asker that asks nothing until it runs.
func NewAsker(opts AskerOptions) *Asker {
	return &Asker{AskerOptions: opts, wake: make(chan struct{}, 1), schedule: map[drift.ResourceID]item{}}
}

// Revised takes note of incidents that have been stored. It does not block.
func (a *Asker) Revised(incidents []drift.Incident) {
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, in := range incidents {
		change, ok := a.wanted(in, now)
		if id := in.Resource.ID(); ok && change.EventID != a.schedule[id].asked &&
			!a.Retired(in.Resource.ControlPlane) {
			a.schedule[id] = item{due: now}
			select {
			case a.wake <- struct{}{}:
			default:
			}
		}
	}
}

// Run asks until ctx ends. It begins with what an earlier leader left unanswered.
func (a *Asker) Run(ctx context.Context) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		return struct{}{}, a.resume(ctx)
	}, backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			a.Log.Warn("cannot find the changes to prompt for; retrying", "error", err)
		}))

	pace := rate.NewLimiter(requestsPerSecond, requestsPerSecond)
	for ctx.Err() == nil {
		due, next := a.take(time.Now())
		if len(due) == 0 {
			select {
			case <-ctx.Done():
			case <-a.wake:
			case <-time.After(time.Until(next)):
			}
			continue
		}
		// Waiting comes before reading, so that a request tells of the present.
		if err := pace.WaitN(ctx, len(due)); err != nil {
			return
		}
		err := a.ask(ctx, due)
		if err != nil && ctx.Err() == nil {
			a.Log.Warn("cannot request prompts; retrying", "error", err)
		}
	}
}

func (a *Asker) resume(ctx context.Context) error {
	for in, err := range a.Pending(ctx) {
		if err != nil {
			return err
		}
		a.Revised([]drift.Incident{in})
	}
	return nil
}

// take returns the resources that have waited longest, and puts them off until
// their next turn. If none is due, it says when one will be.
func (a *Asker) take(now time.Time) (due map[drift.ResourceID]item, next time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ids := slices.SortedFunc(maps.Keys(a.schedule), func(x, y drift.ResourceID) int {
		return a.schedule[x].due.Compare(a.schedule[y].due)
	})
	due, next = map[drift.ResourceID]item{}, now.Add(repeatAfter)
	for _, id := range ids[:min(len(ids), requestsPerSecond)] {
		it := a.schedule[id]
		if it.due.After(now) {
			return due, it.due
		}
		it.due = next
		a.schedule[id], due[id] = it, it
	}
	return due, next
}

func (a *Asker) ask(ctx context.Context, due map[drift.ResourceID]item) error {
	open, err := a.Open(ctx, slices.Collect(maps.Keys(due)))
	if err != nil {
		return err
	}
	live, err := a.live(ctx, open)
	if err != nil {
		return err
	}
	for id, was := range due {
		request, ok := a.request(open[id], func(eventID string) bool { return live[eventID] }, time.Now())
		if !ok {
			a.reschedule(id, was, nil)
			continue
		}
		next := item{due: was.due, asked: request.Change}
		if was.asked == request.Change && !answered(open[id], request.Change) {
			next.repeats = was.repeats + 1
		}
		if next.repeats == 2 {
			a.Log.Warn("no collector answers the request for a prompt; check its --prompt-group, "+
				"and that NATS lets it subscribe",
				"controlPlane", request.Resource.ControlPlane, "resource", request.Resource.String())
		}
		a.reschedule(id, was, &next)
		request.DryRun = a.DryRun
		if err := a.Send(request); err != nil {
			return err
		}
	}
	return nil
}

// live tells which of the wanted changes were neither imported nor backfilled.
// Their incidents do not say: one live fact is enough to make an incident live.
func (a *Asker) live(ctx context.Context, open map[drift.ResourceID][]drift.Incident) (map[string]bool, error) {
	var ids []string
	for _, incidents := range open {
		for _, in := range incidents {
			if change, ok := a.wanted(in, time.Now()); ok {
				ids = append(ids, change.EventID)
				for _, cited := range in.Evidence {
					if drift.GivenID(cited.ID) == change.EventID {
						ids = append(ids, cited.ID)
					}
				}
			}
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	calls, err := a.Evidence(ctx, ids)
	live := map[string]bool{}
	for _, e := range calls {
		if !e.Origin.Historical() {
			live[drift.GivenID(e.ID)] = true
		}
	}
	return live, err
}

// reschedule replaces an item or removes it, unless a revision has come meanwhile.
func (a *Asker) reschedule(id drift.ResourceID, was item, next *item) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.schedule[id] != was:
	case next == nil:
		delete(a.schedule, id)
	default:
		a.schedule[id] = *next
	}
}

func answered(incidents []drift.Incident, change string) bool {
	return slices.ContainsFunc(incidents, func(in drift.Incident) bool {
		return slices.ContainsFunc(in.Prompts, func(p drift.Prompted) bool { return p.Change == change })
	})
}
