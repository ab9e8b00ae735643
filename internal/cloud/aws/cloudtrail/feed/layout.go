package feed

import (
	"context"
	"path"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/driftwindow/driftwindow/internal/drift"
)

var (
	accountID      = regexp.MustCompile(`^\d{12}$`)
	organizationID = regexp.MustCompile(`^o-[a-z0-9]+$`)
	// trailPath splits a key prefix that ends somewhere in CloudTrail's layout.
	trailPath = regexp.MustCompile(
		`(?:^|/)AWSLogs/(?:o-[a-z0-9]+/)?(?:(\d{12})/(?:(CloudTrail)/(?:([a-z0-9-]+)/)?)?)?$`)
)

// A folder is a place in a trail's layout. One with a region holds log files,
// whose keys sort by the minute of delivery, and at random within it.
type folder struct {
	object
	scope   drift.Scope
	objects *objects
}

// folder returns the place of a prefix that matches trailPath.
func (o *objects) folder(bucket, prefix string) folder {
	at := trailPath.FindStringSubmatch(prefix)
	account, service, region := at[1], at[2], at[3]
	if account != "" && service == "" {
		prefix += "CloudTrail/" // and not its digests or Insights
	}
	return folder{object{bucket, prefix}, scopeOf(account, region), o}
}

func (f folder) holdsLogs() bool { return f.scope.Region != "" }

// children returns the organizations, accounts or regions directly below.
func (f folder) children(ctx context.Context) ([]folder, error) {
	names, err := f.objects.folders(ctx, f.object)
	var children []folder
	for _, name := range names {
		belongs := regionName.MatchString(name)
		if f.scope.Account == "" {
			belongs = accountID.MatchString(name) || path.Base(f.key) == "AWSLogs" && organizationID.MatchString(name)
		}
		if belongs {
			children = append(children, f.objects.folder(f.bucket, f.key+name+"/"))
		}
	}
	return children, err
}

// files returns the logs delivered from one hour on and, unless that is zero,
// before another. It lists no other part of the folder.
func (f folder) files(ctx context.Context, from, before time.Time) ([]logFile, error) {
	after := f.key + from.Format("2006/01/02/") + f.scope.Account + "_CloudTrail_" + f.scope.Region +
		from.Format("_20060102T15")
	var files []logFile
	err := f.objects.list(ctx, s3.ListObjectsV2Input{Bucket: &f.bucket, Prefix: &f.key, StartAfter: &after},
		func(page *s3.ListObjectsV2Output) bool {
			for _, listed := range page.Contents {
				file, ok := asLogFile(f.bucket, listed)
				if !ok || file.Delivered.Before(from) {
					continue
				}
				if !before.IsZero() && !file.Delivered.Before(before) {
					return false
				}
				files = append(files, file)
			}
			return true
		})
	return files, err
}

// oldest returns when the first file that is still kept was delivered, or zero.
func (f folder) oldest(ctx context.Context) (delivered time.Time, err error) {
	err = f.objects.list(ctx, s3.ListObjectsV2Input{Bucket: &f.bucket, Prefix: &f.key, MaxKeys: aws.Int32(10)},
		func(page *s3.ListObjectsV2Output) bool {
			for _, listed := range page.Contents {
				if file, ok := asLogFile(f.bucket, listed); ok {
					delivered = file.Delivered
					return false
				}
			}
			return true
		})
	return delivered, err
}

// newest returns the last two files of the past day, if they can be listed.
func (f folder) newest(ctx context.Context, now time.Time) []logFile {
	files, _ := f.files(ctx, hourOf(now.Add(-24*time.Hour)), time.Time{})
	return files[max(0, len(files)-2):]
}

func hourOf(t time.Time) time.Time { return t.UTC().Truncate(time.Hour) }
