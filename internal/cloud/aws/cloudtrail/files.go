package cloudtrail

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Files sends the writes in files, folders and "-" to a sink, each once.
//
// Files do not show whether any are missing, so no coverage follows from them
// unless the caller asserts that they are complete: that for each account and
// region they hold everything from the first record to the last. Even then none
// is reported if a file could not be read, and what a PutEventSelectors call in
// them leaves out is reported as lost. A record that is dated in the future is
// refused, and the others still count.
func Files(ctx context.Context, paths []string, stdin io.Reader, complete bool, sink drift.Sink) (Summary, error) {
	seen := map[string]bool{}
	var selectors History
	spans := map[drift.Scope]drift.Span{}
	sum, err := ReadPaths(ctx, paths, stdin, Options{WritesOnly: !complete, Now: time.Now()},
		func(records []Record) error {
			var batch []drift.Evidence
			for _, r := range records {
				if complete && r.Account != "" && r.Region != "" {
					scope := drift.Scope{Source: drift.SourceCloudTrail, Account: r.Account, Region: r.Region}
					// A record's time stands for its whole second.
					spans[scope] = spans[scope].Hull(drift.Span{From: r.Time, Until: r.Time.Add(time.Second)})
				}
				if r.Write && !seen[r.EventID] {
					seen[r.EventID] = true
					batch = append(batch, r.Facts(drift.ChannelFile)...)
					if complete {
						selectors.Note(r)
					}
				}
			}
			if len(batch) == 0 {
				return nil
			}
			return sink(ctx, batch)
		})
	if err != nil || len(spans) == 0 {
		return sum, errors.Join(err, sum.Refused)
	}

	var coverage []drift.Evidence
	for _, scope := range slices.SortedFunc(maps.Keys(spans), func(a, b drift.Scope) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
	}) {
		for _, loss := range selectors.Losses(Logs{Scope: scope}, spans[scope]) {
			coverage = append(coverage, loss.Evidence(drift.ChannelFile))
		}
		coverage = append(coverage, drift.Coverage{Scope: scope, Span: spans[scope]}.Evidence(drift.ChannelFile))
	}
	return sum, errors.Join(sink(ctx, coverage), sum.Refused)
}
