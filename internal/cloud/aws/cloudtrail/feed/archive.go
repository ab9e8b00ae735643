package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// lateDelivery is how long after a period files are read for its calls. Delays of
	// many hours are rare, but they occur.
	lateDelivery = 24 * time.Hour
	// longestSilence is the longest time between two files that still counts as read. A
	// listing looks the same whether nothing happened, or files were deleted or never logged.
	longestSilence = 24 * time.Hour
)

// An Archive lists the past in S3, for the commands that read files once.
type Archive struct {
	// Period is when the wanted calls were made. A zero Until is now.
	Period drift.Span
	// Accounts and Regions, if set, are the only ones of a trail that are listed.
	Accounts, Regions []string

	objects *objects
	listed  atomic.Int64
}

// NewArchive checks the accounts and regions, and adds the region where global services log.
func NewArchive(cfg aws.Config, period drift.Span, accounts, regions []string) (*Archive, error) {
	for _, account := range accounts {
		if !accountID.MatchString(account) {
			return nil, fmt.Errorf("%q is not an AWS account; write its 12 digits", account)
		}
	}
	cfg.Credentials = labelled(cfg.Credentials)
	a := &Archive{Period: period, Accounts: accounts, objects: newObjects(cfg, cloudtrail.RemoteReaders)}
	var err error
	if len(regions) > 0 {
		a.Regions, err = lookupRegions(regions, "")
	}
	return a, err
}

// Listed returns how many files have been found so far. It may be called during List.
func (a *Archive) Listed() int64 { return a.listed.Load() }

// List finds the files at an address: one object, the logs that a trail delivered for
// the period, or everything below a prefix that holds no trail.
func (a *Archive) List(ctx context.Context, address string) cloudtrail.Listing {
	place, err := parseAddress(address)
	var found cloudtrail.Listing
	if err == nil {
		err = a.listPlace(ctx, place, &found)
	}
	if err == nil && len(found.Files) == 0 {
		err = errors.New("no file of the period is there; check the period, and give the trail's bucket " +
			"and prefix as aws cloudtrail describe-trails shows them")
	}
	found.Err = err
	return found
}

// listPlace takes a place for an object if there is one of its name, and else for a folder.
func (a *Archive) listPlace(ctx context.Context, place object, into *cloudtrail.Listing) error {
	if place.key != "" && !trailPath.MatchString(place.asFolder().key) {
		query := s3.ListObjectsV2Input{Bucket: &place.bucket, Prefix: &place.key, MaxKeys: aws.Int32(1)}
		err := a.objects.list(ctx, query, func(page *s3.ListObjectsV2Output) bool {
			if len(page.Contents) > 0 && aws.ToString(page.Contents[0].Key) == place.key {
				file, _ := asLogFile(place.bucket, page.Contents[0])
				into.Files = append(into.Files, a.remote(file))
			}
			return false
		})
		if err != nil || len(into.Files) > 0 {
			return err
		}
	}
	return a.listFolder(ctx, place.asFolder(), into)
}

// listFolder goes down until it comes to a trail, which Control Tower keeps below a prefix of its own.
func (a *Archive) listFolder(ctx context.Context, in object, into *cloudtrail.Listing) error {
	if trailPath.MatchString(in.key) {
		return a.listTrail(ctx, a.objects.folder(in.bucket, in.key), into)
	}
	var (
		files   []logFile
		folders []string
	)
	query := s3.ListObjectsV2Input{Bucket: &in.bucket, Prefix: &in.key, Delimiter: aws.String("/")}
	err := a.objects.list(ctx, query, func(page *s3.ListObjectsV2Output) bool {
		for _, listed := range page.Contents {
			file, isLog := asLogFile(in.bucket, listed)
			// The console marks a folder with an empty object.
			if !strings.HasSuffix(file.key, "/") && (!isLog || a.mayHoldCalls(file)) {
				files = append(files, file)
			}
		}
		for _, folder := range page.CommonPrefixes {
			folders = append(folders, aws.ToString(folder.Prefix))
		}
		return true
	})
	if err != nil {
		return err
	}
	// Whatever shares a trail's prefix is not meant, and may be vast.
	if trail := in.key + "AWSLogs/"; slices.Contains(folders, trail) {
		files, folders = nil, []string{trail}
	}
	for _, file := range files {
		into.Files = append(into.Files, a.remote(file))
	}
	for _, key := range folders {
		if err := a.listFolder(ctx, object{in.bucket, key}, into); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) mayHoldCalls(log logFile) bool {
	tooEarly := log.Delivered.Add(time.Minute).Before(a.Period.From)
	tooLate := !a.Period.Until.IsZero() && log.Delivered.After(a.Period.Until.Add(lateDelivery))
	return !tooEarly && !tooLate
}

func (a *Archive) wants(scope drift.Scope) bool {
	among := func(wanted []string, name string) bool {
		return len(wanted) == 0 || name == "" || slices.Contains(wanted, name)
	}
	return among(a.Accounts, scope.Account) && among(a.Regions, scope.Region)
}

// listTrail lists the days of the period in each account and region. One that fails does not stop the rest.
func (a *Archive) listTrail(ctx context.Context, root folder, into *cloudtrail.Listing) error {
	if a.Period.From.IsZero() {
		return errors.New("it is a trail, which may hold years: say which period to read with --quarter or --from")
	}
	// The files before the period only show that the trail was delivering when it began.
	from := hourOf(a.Period.From.Add(-longestSilence))
	var before time.Time
	if !a.Period.Until.IsZero() {
		before = a.Period.Until.Add(lateDelivery)
	}
	folders, unlisted := discover(ctx, root, a.wants)
	parts := make([]cloudtrail.Listing, len(folders))
	var listing errgroup.Group
	listing.SetLimit(cloudtrail.RemoteReaders)
	for i, f := range folders {
		listing.Go(func() error {
			logs, err := f.files(ctx, from, before)
			for _, log := range logs {
				if a.mayHoldCalls(log) {
					parts[i].Files = append(parts[i].Files, a.remote(log))
				}
			}
			if err != nil {
				return fmt.Errorf("account %s in %s: %w", f.scope.Account, f.scope.Region, err)
			}
			parts[i].Deliveries = []cloudtrail.Delivery{{Logs: f.logs(), Spans: a.delivered(logs)}}
			return nil
		})
	}
	err := listing.Wait()
	for _, part := range parts {
		into.Files, into.Deliveries = append(into.Files, part.Files...), append(into.Deliveries, part.Deliveries...)
	}
	return cmp.Or(unlisted, err)
}

// delivered returns the parts of the period whose calls are all in some logs, which are in the order of delivery.
func (a *Archive) delivered(logs []logFile) (spans drift.Spans) {
	for len(logs) > 0 {
		n := 1
		for n < len(logs) && logs[n].Delivered.Sub(logs[n-1].Delivered) <= longestSilence {
			n++
		}
		span := drift.Span{
			From:  drift.Later(logs[0].Delivered, a.Period.From),
			Until: logs[n-1].Delivered.Add(-cloudtrail.DeliveryDelay),
		}
		span.Until = drift.Earlier(span.Until, cmp.Or(a.Period.Until, span.Until))
		if span.From.Before(span.Until) {
			spans = spans.With(span)
		}
		logs = logs[n:]
	}
	return spans
}

func (a *Archive) remote(file logFile) cloudtrail.RemoteFile {
	a.listed.Add(1)
	return cloudtrail.RemoteFile{
		Name: file.String(), Version: file.etag, Size: file.size,
		Open: func(ctx context.Context) (io.ReadCloser, error) { return a.objects.open(ctx, file.object) },
	}
}
