package feed

import (
	"context"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/time/rate"
)

const (
	// backfillShare is a little under half, since a poll does not wait for its part of it.
	backfillShare = 0.45
	// maxDebt is how long a burst of polls can keep a backfill waiting.
	maxDebt = time.Minute
)

// A quota shares out the requests that may be made in an account and region. Polls may use all
// of them. A backfill goes on only while it and the polls together stay within half.
type quota struct {
	all, half *rate.Limiter
}

func newQuota(perSecond float64) quota {
	limit := rate.Limit(perSecond)
	return quota{all: rate.NewLimiter(limit, 1), half: rate.NewLimiter(backfillShare*limit, 1)}
}

// untilSpare returns how long it is until a request would be within half the rate.
func (q quota) untilSpare() time.Duration {
	return time.Duration((1 - q.half.Tokens()) / float64(q.half.Limit()) * float64(time.Second))
}

// awaitSpare waits until a backfill may make a request, and reports false if the deadline came first.
func (q quota) awaitSpare(ctx context.Context, deadline time.Time) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(min(q.untilSpare(), time.Until(deadline))):
		return q.untilSpare() < time.Millisecond
	}
}

// A pacedClient holds every request to a quota, the SDK's retries included.
type pacedClient struct {
	next aws.HTTPClient
	quota
}

func (c pacedClient) Do(r *http.Request) (*http.Response, error) {
	if err := c.all.Wait(r.Context()); err != nil {
		return nil, err
	}
	if c.untilSpare() < maxDebt {
		c.half.Reserve()
	}
	return c.next.Do(r)
}
