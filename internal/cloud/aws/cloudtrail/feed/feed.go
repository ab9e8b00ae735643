// Package feed reads CloudTrail from AWS as it arrives: by LookupEvents, from a
// trail in S3, or from an SQS queue. Beside the writes it reports the periods
// that it has really read, and those that it could not.
package feed

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/sync/semaphore"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/drift/serverclock"
	"github.com/driftwindow/driftwindow/internal/text"
)

const (
	// answerTimeout must outlast a long poll of SQS.
	answerTimeout  = 30 * time.Second
	requestTimeout = 5 * time.Minute
	probeTimeout   = 15 * time.Second
)

// Options say what to read. Any of the channels may be combined.
type Options struct {
	// Lookup is nil if LookupEvents is not to be used.
	Lookup *LookupOptions
	// Trails are of the form s3://BUCKET/PREFIX, and are read at TrailPace.
	Trails    []string
	TrailPace Pace
	// Queues are the URLs of SQS queues.
	Queues []string
	// Since is how far back to read. Without it, a new source reads DefaultBackfill back from its first start.
	Since           time.Time
	DefaultBackfill time.Duration
	Log             *slog.Logger
}

// A Pace says how a channel is polled.
type Pace struct {
	Interval time.Duration
	// Overlap is how late CloudTrail is expected to be at most. So much of the
	// recent past is read again by each poll, and not yet reported as read.
	Overlap time.Duration
}

// sweepEvery returns the time between the longer readings that find stragglers.
func (p Pace) sweepEvery() time.Duration { return 60 * p.Interval }

// A channel is one thing that the user named, and has one source or many.
type channel interface {
	probe(ctx context.Context, sample bool) Probe
	run(ctx context.Context)
}

// Feeds are the CloudTrail channels of a collector.
type Feeds struct {
	opts     Options
	clock    serverclock.Clock // AWS's
	opened   time.Time
	redate   sync.Once // moves opened to AWS's clock
	channels []channel
	// backfills holds a slot for each folder of a trail that is being backfilled.
	backfills *semaphore.Weighted

	sink        drift.Sink
	checkpoints *bus.Checkpoints

	mu      sync.Mutex
	sources map[string]*source // by key
}

// Config loads the AWS SDK's usual credentials, region and endpoint settings.
func Config(ctx context.Context) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTimeout(requestTimeout).
		WithTransportOptions(func(t *http.Transport) {
			t.ResponseHeaderTimeout, t.MaxIdleConnsPerHost = answerTimeout, cloudtrail.RemoteReaders
		})
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(client))
	if err != nil {
		return cfg, fmt.Errorf("load the AWS settings: %w; check AWS_PROFILE and the AWS config file", err)
	}
	return cfg, nil
}

// Open prepares the channels. It calls AWS only to learn whose credentials it has.
func Open(ctx context.Context, cfg aws.Config, opts Options) (*Feeds, error) {
	// An eventTime is a whole second, and one of this second is not history.
	f := &Feeds{opts: opts, sources: map[string]*source{}, opened: time.Now().UTC().Truncate(time.Second)}
	f.backfills = semaphore.NewWeighted(parallelBackfills)
	cfg.HTTPClient = measuring(cfg.HTTPClient, &f.clock)
	cfg.Credentials = labelled(cfg.Credentials)
	objects := newObjects(cfg, parallelRequests)
	for _, address := range text.Distinct(opts.Trails) {
		t, err := f.newTrail(cfg, objects, address)
		if err != nil {
			return nil, err
		}
		f.channels = append(f.channels, t)
	}
	for _, address := range text.Distinct(opts.Queues) {
		q, err := f.newQueue(cfg, objects, address)
		if err != nil {
			return nil, err
		}
		f.channels = append(f.channels, q)
	}
	if opts.Lookup != nil {
		if err := f.addLookups(ctx, cfg, *opts.Lookup); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Run reads every channel into the sink until ctx ends. A source that fails is
// reported as coverage with a problem and tried again, while the others go on.
func (f *Feeds) Run(ctx context.Context, sink drift.Sink, checkpoints *bus.Checkpoints) {
	f.sink, f.checkpoints = sink, checkpoints
	f.redate.Do(func() { f.opened = f.opened.Add(f.clock.Offset()).Truncate(time.Second) }) // Check has measured it
	var running sync.WaitGroup
	for _, c := range f.channels {
		running.Go(func() { c.run(ctx) })
	}
	running.Wait()
}

// Status returns the counters of every source. It may be called during Run.
func (f *Feeds) Status() []Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := make([]Status, 0, len(f.sources))
	for _, s := range f.sources {
		s.count(func(status *Status) { all = append(all, *status) })
	}
	slices.SortFunc(all, func(a, b Status) int {
		return cmp.Or(cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.Name, b.Name))
	})
	return all
}
