package recovery

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// Each case has two control planes: one whose collector runs on through the
// restore, and one whose collector is stopped before it and started after.
func TestARestoreLosesNothingSilently(t *testing.T) {
	t.Parallel()
	c, _ := twoClusters(t)
	for name, tc := range map[string]struct {
		part string // of the data folder
		// noBackup means that the part is lost, and keeps that ClickHouse is not.
		noBackup, keeps bool
	}{
		"folder":     {part: "."},
		"clickhouse": {part: "clickhouse"},
		"nats":       {part: "nats", keeps: true},
		"nats-lost":  {part: "nats", keeps: true, noBackup: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, reverted, open, deleted := install(t), name+"-reverted", name+"-open", name+"-deleted"
			for _, queue := range []string{reverted, open, deleted} {
				c.create(t, queue)
			}
			planes := []string{"running", "restarted"}
			// Each reads a region of its own, so that neither makes up for the other.
			collect := func(plane, region string) *process {
				return in.collect(plane, c.flag(t), "--lookup-events", "--lookup-region", region,
					"--lookup-interval=1s", "--lookup-overlap=2s")
			}
			regions := []string{"eu-north-1", "eu-south-1"}
			collect(planes[0], regions[0])
			restarted := collect(planes[1], regions[1])
			caughtUp := func() {
				now := time.Now()
				for i := range planes {
					in.watched(planes[i])
					in.read(regions[i], now)
				}
			}
			caughtUp()

			in.reporter.stop()
			part, backup := filepath.Join(in.data, tc.part), t.TempDir()
			if !tc.noBackup {
				copyFolder(t, part, backup)
			}
			in.serve()
			for _, plane := range planes {
				in.watched(plane)
			}
			drifted := time.Now()
			c.show(t, reverted, 5)
			c.show(t, reverted, declared)
			c.show(t, open, 5)
			c.Delete(t, queues(), deleted)
			for _, region := range regions {
				in.aws.Record(awstest.Event{ID: "call-in-" + region, Time: drifted, Region: region})
			}
			caughtUp()

			restarted.stop()
			in.reporter.stop()
			expect.OK(t, os.RemoveAll(part))
			copyFolder(t, backup, part)
			in.serve()
			collect(planes[1], regions[1])
			caughtUp()

			for _, plane := range planes {
				listed, blind := len(in.incidents(plane, reverted)), in.blind(watchOf(plane), drifted)
				if tc.keeps && (listed != 1 || blind) || !tc.keeps && (listed != 0 || !blind) {
					t.Errorf("%s: the reverted drift is listed %d times, and in a blind spot: %t", plane, listed, blind)
				}
				if window := in.only(plane, open).Window; window.End != nil || window.Start.Earliest.After(drifted) {
					t.Errorf("%s: the drift that stands since %s has the window %+v", plane, drifted, window)
				}
			}
			report := expect.Must(in.client.Coverage(t.Context(), drift.Filter{}))
			for _, region := range regions {
				stored := slices.ContainsFunc(report.Unmatched, func(u coverage.Unmatched) bool {
					return u.Region == region
				})
				if !stored || in.blind(trail(region), drifted) {
					t.Errorf("the call in %s is stored: %t; the blind spots are %+v", region, stored, report.BlindSpots)
				}
			}
			in.reporter.stop()
			for _, plane := range planes {
				if names := in.existing(plane); slices.Contains(names, deleted) || !slices.Contains(names, open) {
					t.Errorf("%s: the store takes %q to exist", plane, names)
				}
			}
		})
	}
}

// copyFolder keeps the permissions, which the reporter checks.
func copyFolder(t *testing.T, from, to string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "cp", "-a", from+"/.", to).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func trail(region string) drift.Scope {
	return drift.Scope{Source: drift.SourceCloudTrail, Account: awstest.Account, Region: region}
}

// read waits until CloudTrail has been read beyond a moment.
func (in *installation) read(region string, until time.Time) {
	in.Helper()
	in.until(region+" is read", func() bool {
		sources := expect.Must(in.client.Coverage(in.Context(), drift.Filter{})).Sources
		return slices.ContainsFunc(sources, func(s coverage.Source) bool {
			return s.Scope == trail(region) && s.ReadUntil.After(until)
		})
	})
}

// existing names the resources that the store of a stopped reporter takes to exist.
func (in *installation) existing(controlPlane string) (names []string) {
	in.Helper()
	folder := expect.Must(embedded.Open(in.data))
	defer folder.Close()
	dsn := expect.Must(folder.ClickHouse(in.Context(), embeddedtest.Library(in), slog.New(slog.DiscardHandler)))
	s := expect.Must(store.Connect(in.Context(), dsn))
	defer s.Close()
	for _, resource := range expect.Must(s.Existing(in.Context(), controlPlane)) {
		names = append(names, resource.Name)
	}
	return names
}
