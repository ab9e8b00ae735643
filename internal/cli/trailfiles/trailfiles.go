// Package trailfiles finds the CloudTrail files that inspect, import and replay are
// given, on disk and in S3.
package trailfiles

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail/feed"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Flags narrow what is read.
type Flags struct {
	cli.PeriodFlags
	TrailAccount []string `group:"Period" placeholder:"ID" help:"Of a trail in S3, read only these accounts."`
	TrailRegion  []string `group:"Period" placeholder:"REGION" help:"Of a trail in S3, read only these regions, and the one where global services log."`
}

// IsRemote reports whether reading a path takes the network.
func IsRemote(path string) bool { return strings.HasPrefix(strings.ToLower(path), "s3://") }

// Find lists the paths that are in S3 for a period, and tells say how that goes.
// Without such a path it needs neither AWS's settings nor a network.
func (f Flags) Find(
	ctx context.Context, paths []string, stdin io.Reader, period drift.Span, say func(string),
) (cloudtrail.Files, error) {
	files := cloudtrail.Files{Paths: paths, Stdin: stdin, Progress: &cloudtrail.Progress{}}
	if !slices.ContainsFunc(paths, IsRemote) {
		if len(f.TrailAccount)+len(f.TrailRegion) > 0 {
			say("--trail-account and --trail-region have no effect, since no path is in S3")
		}
		return files, nil
	}
	cfg, err := feed.Config(ctx)
	if err != nil {
		return files, err
	}
	archive, err := feed.NewArchive(cfg, period, f.TrailAccount, f.TrailRegion)
	if err != nil {
		return files, err
	}
	files.Listings = map[string]cloudtrail.Listing{}
	show := func() { say(fmt.Sprintf("files listed in S3: %d", archive.Listed())) }
	cli.WithProgress(show, func() {
		for _, path := range paths {
			if IsRemote(path) {
				files.Listings[path] = archive.List(ctx, path)
			}
		}
	})
	if archive.Listed() > 0 {
		show()
	}
	return files, ctx.Err()
}

// Read shows the progress of a reading of files, and then what there is to say of them.
func Read(
	files cloudtrail.Files, say, warn func(string), read func() (cloudtrail.Summary, error),
) (summary cloudtrail.Summary, err error) {
	cli.WithProgress(func() { say(files.Progress.String()) }, func() { summary, err = read() })
	for _, note := range summary.Notes {
		warn(note.String())
	}
	return summary, err
}
