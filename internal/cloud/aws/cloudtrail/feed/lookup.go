package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	cloudtrailapi "github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// lookupRetention is an hour short of AWS's 90 days, since the oldest events
	// expire while they are being read.
	lookupRetention  = 90*24*time.Hour - time.Hour
	lookupSlice      = 6 * time.Hour
	lookupSweep      = 24 * time.Hour
	lookupPermission = "cloudtrail:LookupEvents"
)

// A lookup reads the event history of one account and region.
type lookup struct {
	*source
	client *cloudtrailapi.Client
	quota  quota
	pace   Pace
	state  lookupState
	swept  time.Time
	past   *pastListing
}

type lookupState struct {
	progress
	Sent sent `json:"sent"`
}

func (l *lookup) run(ctx context.Context) { l.tail(ctx, l.pace.Interval, l) }

func (l *lookup) resume(ctx context.Context) error {
	start := l.feeds.opened.Add(-l.pace.Overlap).Truncate(time.Second)
	l.state.Read = drift.Span{From: start, Until: start}
	l.state.Sent.Events, l.past = map[string]int64{}, nil
	return l.load(ctx, &l.state)
}

// follow reads on from what has settled. LookupEvents selects by the time of
// the call, not of its arrival, so the last overlap stays unsettled.
func (l *lookup) follow(ctx context.Context, now time.Time) (more bool, err error) {
	l.state.rewind(now)
	read := &l.state.Read
	if oldest := now.Add(-lookupRetention).Truncate(time.Second); read.Until.Before(oldest.Add(-time.Minute)) {
		// What expired while the collector was away remains a blind spot.
		*read, l.past = drift.Span{From: oldest, Until: oldest}, nil
	}
	window := drift.Span{From: read.Until, Until: drift.Earlier(now, read.Until.Add(lookupSlice+l.pace.Overlap))}
	if window.Until.Before(window.From) {
		return false, nil // the clock was set back
	}
	more = window.Until.Before(now)
	if !more && now.Sub(l.swept) >= l.pace.sweepEvery() {
		l.swept = now // even if it fails, so that a long sweep cannot starve the polls
		remembered := drift.Later(l.state.Sent.From, now.Add(-lookupSweep))
		window.From = drift.Earlier(window.From, drift.Later(read.From, remembered))
	}
	if err := l.read(ctx, window); err != nil {
		return false, unread{err, drift.Span{From: read.Until, Until: now}}
	}
	reached := drift.Earlier(window.Until, l.feeds.clock.Now()) // the answers may have shown the clock to be ahead
	read.Until = drift.Later(read.Until, reached.Add(-l.pace.Overlap))
	return more, l.commit(ctx)
}

// commit reports what has been read, and saves the checkpoint.
func (l *lookup) commit(ctx context.Context) error {
	state := &l.state
	state.goal = l.unread().From
	if err := l.reportRead(ctx, &state.progress, state.Read); err != nil {
		return err
	}
	// The overlap is kept in memory however full it is, as the next poll rereads it.
	keep := drift.Later(state.Sent.fits(), state.Read.Until.Add(-lookupSweep))
	state.Sent = state.Sent.since(drift.Earlier(keep, state.Read.Until))
	return l.save(ctx, lookupState{state.progress, state.Sent.since(keep)})
}

// read publishes the writes of a period that have not been sent yet.
func (l *lookup) read(ctx context.Context, window drift.Span) error {
	pages := cloudtrailapi.NewLookupEventsPaginator(l.client, writesIn(window))
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return explain(err, lookupPermission)
		}
		if err := l.take(ctx, page.Events, window); err != nil {
			return err
		}
	}
	return nil
}

func writesIn(window drift.Span) *cloudtrailapi.LookupEventsInput {
	return &cloudtrailapi.LookupEventsInput{
		// A call of 12:00:00.9 is recorded as of 12:00:00.
		StartTime: aws.Time(window.From.Truncate(time.Second)),
		EndTime:   aws.Time(window.Until),
		LookupAttributes: []types.LookupAttribute{
			{AttributeKey: types.LookupAttributeKeyReadOnly, AttributeValue: aws.String("false")},
		},
	}
}

func (l *lookup) take(ctx context.Context, events []types.Event, window drift.Span) error {
	var writes []drift.Evidence
	taken := map[string]time.Time{}
	for _, event := range events {
		body := aws.ToString(event.CloudTrailEvent)
		id := cmp.Or(aws.ToString(event.EventId), body)
		if _, twice := taken[id]; twice || l.state.Sent.has(id) {
			continue
		}
		when := window
		if at := event.EventTime; at != nil {
			when = drift.Span{From: at.UTC(), Until: at.UTC().Add(time.Second)}
		}
		taken[id] = drift.Later(when.From, when.Until.Add(-time.Second))

		found, err := writesOf(body, l.channel)
		if err != nil {
			cause := fmt.Errorf("%s: event %q cannot be read: %w", l.name, aws.ToString(event.EventId), err)
			if err := l.setAside(ctx, l.scope, when, cause); err != nil {
				return err
			}
			l.state.lose(when)
		}
		writes = append(writes, found...)
	}
	if err := l.publish(ctx, writes, l.state.Started); err != nil {
		return err
	}
	for id, at := range taken {
		l.state.Sent.add(id, at)
	}
	return nil
}

// writesOf returns the writes in a text that must hold at least one record.
func writesOf(body string, via drift.Channel) ([]drift.Evidence, error) {
	var writes []drift.Evidence
	records := 0
	err := cloudtrail.Decode(strings.NewReader(body), cloudtrail.Options{}, func(r cloudtrail.Record) error {
		records++
		if r.Write {
			writes = append(writes, r.Facts(via)...)
		}
		return nil
	})
	if err == nil && records == 0 {
		err = errors.New("it holds no CloudTrail record")
	}
	return writes, err
}

func (l *lookup) probe(ctx context.Context, sample bool) Probe {
	p := Probe{Channel: l.channel, Name: l.name, Scopes: []drift.Scope{l.scope}}
	now := l.feeds.clock.Now()
	queries := []*cloudtrailapi.LookupEventsInput{writesIn(drift.Span{From: now.Add(-lookupSweep), Until: now})}
	if sample {
		// A provider may go days without a write, but it reads at every poll.
		queries = append(queries, &cloudtrailapi.LookupEventsInput{StartTime: queries[0].StartTime, EndTime: &now})
	}
	for _, query := range queries {
		page, err := l.client.LookupEvents(ctx, query)
		if err != nil {
			p.Err = explain(err, lookupPermission)
			break
		}
		for _, event := range page.Events {
			// An event that cannot be read is only missing from the sample.
			_ = cloudtrail.Decode(strings.NewReader(aws.ToString(event.CloudTrailEvent)), cloudtrail.Options{}, p.note)
		}
	}
	return p
}
