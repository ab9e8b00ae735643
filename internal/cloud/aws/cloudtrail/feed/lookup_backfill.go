package feed

import (
	"cmp"
	"context"
	"time"

	cloudtrailapi "github.com/aws/aws-sdk-go-v2/service/cloudtrail"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A pastListing is the listing of all that a backfill has to read. It outlasts the polls that interrupt it.
type pastListing struct {
	span  drift.Span
	pages *cloudtrailapi.LookupEventsPaginator
}

func (l *lookup) unread() drift.Span {
	oldest := l.feeds.clock.Now().Add(-lookupRetention).Truncate(time.Second)
	return remaining(drift.Later(l.feeds.origin(l.state.header, l.pace), oldest), l.state.Read.From)
}

func (l *lookup) backfill(ctx context.Context, deadline time.Time) error {
	before := l.state.Read.From
	err := l.readPast(ctx, deadline)
	// A token may have expired, and a page that was not published must be fetched again.
	if err != nil {
		l.past = nil
	}
	if l.state.Read.From.Equal(before) {
		return err
	}
	return cmp.Or(err, l.commit(ctx))
}

// readPast reads page after page, with the requests that the polls leave over.
func (l *lookup) readPast(ctx context.Context, deadline time.Time) error {
	read := &l.state.Read
	if l.past == nil {
		span := l.unread()
		span.Until = span.Until.Add(-time.Millisecond) // Both ends of a lookup are inclusive.
		l.past = &pastListing{span, cloudtrailapi.NewLookupEventsPaginator(l.client, writesIn(span))}
	}
	for l.quota.awaitSpare(ctx, deadline) {
		// The SDK's retries would take the quota just when others need it.
		page, err := l.past.pages.NextPage(ctx, func(o *cloudtrailapi.Options) { o.RetryMaxAttempts = 1 })
		if err != nil {
			return explain(err, lookupPermission)
		}
		if err := l.take(ctx, page.Events, l.past.span); err != nil {
			return err
		}
		if !l.past.pages.HasMorePages() {
			// What has expired since the listing began was not in it.
			read.From, l.past = cmp.Or(l.unread().From, read.From), nil
			return nil
		}
		// The newest come first. The next page may have more of the last one's second.
		if n := len(page.Events); n > 0 && page.Events[n-1].EventTime != nil {
			read.From = drift.Earlier(read.From,
				page.Events[n-1].EventTime.UTC().Truncate(time.Second).Add(time.Second))
		}
		if !time.Now().Before(deadline) {
			break
		}
	}
	return nil
}
