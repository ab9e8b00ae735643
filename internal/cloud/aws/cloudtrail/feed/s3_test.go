package feed_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail/feed"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
)

func trailSince(since time.Time) feed.Options {
	return feed.Options{Trails: []string{trailURL}, Since: since}
}

func (w *world) deliver(age time.Duration, id string) string {
	return w.Deliver(awstest.Log{Delivered: ago(age), Suffix: id}, id)
}

func TestTrailLayouts(t *testing.T) {
	for name, tc := range map[string]struct{ prefix, root string }{
		"one account":                    {"", "AWSLogs/"},
		"under a prefix":                 {"/audit/prod", "audit/prod/AWSLogs/"},
		"an organization":                {"/audit/", "audit/AWSLogs/o-a1b2c3d4e5/"},
		"named down to the organization": {"/AWSLogs/o-a1b2c3d4e5", "AWSLogs/o-a1b2c3d4e5/"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			first := awstest.Log{Root: tc.root, Delivered: ago(time.Minute), Suffix: "a"}
			w.Deliver(first, "first")
			w.Put(strings.Replace(first.Key(), "/CloudTrail/", "/CloudTrail-Digest/", 1), []byte("a digest"))
			w.Put(path.Dir(first.Key())+"/notes.txt", []byte("a note"))
			feeds, _ := w.start(feed.Options{Trails: []string{trailURL + tc.prefix}})
			w.awaitCalls("first")

			w.Deliver(awstest.Log{Root: tc.root, Region: "ap-south-1", Delivered: ago(5 * time.Minute), Suffix: "b"},
				"new region")
			w.Deliver(awstest.Log{Root: tc.root, Account: otherAccount, Delivered: ago(5 * time.Minute), Suffix: "c"},
				"new account")
			w.awaitCalls("new region", "new account")
			w.settle(feeds)
			w.wantOnce("first", "new region", "new account")
			if got := total(feeds); got.Records != 3 || got.Errors+got.SetAside > 0 {
				t.Errorf("status = %+v, want three records and no fault", got)
			}
		})
	}
}

func TestTrailBackfillsThenListsOnlyRecentHours(t *testing.T) {
	w := newWorld(t)
	const day = 24 * time.Hour
	var ids []string
	for hours := 0; hours < 10*24; hours += 3 {
		ids = append(ids, fmt.Sprint("h", hours))
		w.deliver(time.Duration(hours)*time.Hour+2*time.Minute, ids[len(ids)-1])
	}
	w.deliver(11*day, "older")
	since := ago(10*day - 2*time.Hour)
	feeds, stop := w.start(trailSince(since))
	w.await("the backfill", func() bool { return w.isRead(since) })
	w.settle(feeds)
	stop()
	w.wantOnce(ids...)
	if diff := cmp.Diff(w.ids(all), w.ids(func(e drift.Evidence) bool { return e.Origin.Backfill })); diff != "" {
		t.Errorf("backfilled calls (-want +got):\n%s", diff)
	}
	if spans := w.read(awstest.Account); len(spans) != 1 || time.Since(spans[0].Until) < overlap {
		t.Errorf("coverage = %v, want one span that ends before the overlap", spans)
	}
	var checkpoint jsontext.Value
	folder := "AWSLogs/" + awstest.Account + "/CloudTrail/" + awstest.Region + "/"
	if found, err := w.checkpoints.Load(t.Context(), "s3/"+trailURL+"/"+folder, &checkpoint); !found ||
		len(checkpoint) > 2000 {
		t.Errorf("checkpoint has %d bytes (error %v), want one of two days at most", len(checkpoint), err)
	}

	listed, fetched := len(w.Requests("ListObjectsV2")), len(w.Requests("GetObject"))
	w.Deliver(awstest.Log{Delivered: time.Now(), Suffix: "down"}, "while down")
	recent := folder + ago(3*day).Format("2006/01/02")
	feeds, _ = w.start(trailSince(since))
	w.awaitCalls("while down")
	w.settle(feeds)
	w.wantOnce(append(ids, "while down")...)
	if more := len(w.Requests("GetObject")) - fetched; more != 1 {
		t.Errorf("fetched %d files after a restart, want only the new one", more)
	}
	for _, r := range w.Requests("ListObjectsV2")[listed:] {
		if r.After != "" && r.After < recent {
			t.Errorf("listed from %s after the backfill had ended", r.After)
		}
	}
}

func TestTrailFindsKeysThatSortBeforeThoseRead(t *testing.T) {
	w := newWorld(t)
	minute := ago(2 * time.Minute)
	w.deliver(40*time.Hour, "oldest")
	w.Deliver(awstest.Log{Delivered: minute, Suffix: "zzz"}, "first")
	feeds, _ := w.start(trailSince(ago(41 * time.Hour)))
	w.awaitCalls("first", "oldest")
	w.settle(feeds)

	w.Deliver(awstest.Log{Delivered: minute, Suffix: "aaa"}, "same minute")
	w.deliver(10*time.Minute, "late")
	w.deliver(30*time.Hour, "verylate")
	w.awaitCalls("same minute", "late", "verylate")
	w.settle(feeds)
	w.wantOnce("oldest", "first", "same minute", "late", "verylate")
}

func TestTrailCatchesUpAfterDaysAway(t *testing.T) {
	w := newWorld(t)
	const day = 24 * time.Hour
	away := ago(6 * day).Truncate(time.Hour).Format(time.RFC3339)
	saved := jsontext.Value(fmt.Sprintf(`{"version":1,"started":%[1]q,"read":{"from":%[1]q,"until":%[1]q}}`, away))
	for _, key := range []string{"/AWSLogs/", "/AWSLogs/" + awstest.Account + "/CloudTrail/" + awstest.Region + "/"} {
		if err := w.checkpoints.Save(t.Context(), "s3/"+trailURL+key, saved); err != nil {
			t.Fatal(err)
		}
	}
	var ids []string
	for hours := 1; hours < 6*24; hours += 5 {
		ids = append(ids, fmt.Sprint("h", hours))
		w.deliver(time.Duration(hours)*time.Hour, ids[len(ids)-1])
	}
	w.Deliver(awstest.Log{Account: otherAccount, Delivered: ago(5 * day), Suffix: "a"}, "joined meanwhile")
	feeds, _ := w.start(trailSince(time.Time{}))
	ids = append(ids, "joined meanwhile")
	w.awaitCalls(ids...)
	w.settle(feeds)
	w.wantOnce(ids...)
	if history := w.ids(func(e drift.Evidence) bool { return e.Origin.Backfill }); len(history) > 0 {
		t.Errorf("calls after the first start are marked as backfill: %q", history)
	}
}

func TestTrailReportsOnlyTheTimeBetweenItsFiles(t *testing.T) {
	w := newWorld(t)
	first, last := ago(9*time.Hour).Truncate(time.Minute), ago(4*time.Hour).Truncate(time.Minute)
	w.Deliver(awstest.Log{Delivered: first, Suffix: "a"})
	w.Deliver(awstest.Log{Delivered: last, Suffix: "b"})
	feeds, _ := w.start(trailSince(ago(1000 * time.Hour)))
	w.await("coverage", func() bool { return w.isRead(first) })
	w.settle(feeds)
	if diff := cmp.Diff(drift.Spans{{From: first, Until: last}}, w.read(awstest.Account)); diff != "" {
		t.Errorf("coverage (-want +got):\n%s", diff)
	}
	report := coverage.ExpectedCollectors(nil).Survey(w.published(all), nil,
		coverage.Query{Period: drift.Span{From: first}, Now: time.Now()})
	report.BlindSpots = slices.DeleteFunc(report.BlindSpots, func(s coverage.BlindSpot) bool {
		return s.Cause == coverage.NotWatched
	})
	if len(report.Sources) != 1 || report.Sources[0].State != coverage.Idle || len(report.BlindSpots) != 1 ||
		report.BlindSpots[0].Cause != coverage.TrailIdle {
		t.Errorf("the report is %+v, want the region idle since its last file", report)
	}
}

func TestTrailSetsAsideWhatItCannotRead(t *testing.T) {
	record := awstest.Event{ID: "inside", Time: ago(3 * time.Hour)}.JSON()
	whole := awstest.Gzip(`{"Records":[` + record + `]}`)
	for name, tc := range map[string]struct {
		body  []byte
		fault *awstest.Fault
	}{
		"truncated":       {body: whole[:len(whole)/2]},
		"empty":           {body: []byte{}},
		"foreign":         {body: awstest.Gzip("<html></html>")},
		"nested too deep": {body: awstest.Gzip(`{"Records":[{"requestParameters":` + strings.Repeat("[", 100_000))},
		"denied":          {body: whole, fault: accessDenied()},
		"archived": {
			body: whole, fault: &awstest.Fault{Status: http.StatusForbidden, Code: "InvalidObjectState"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			bad := awstest.Log{Delivered: ago(3 * time.Hour), Suffix: "bad"}
			w.Put(bad.Key(), tc.body)
			w.deliver(5*time.Hour, "before")
			w.deliver(time.Hour, "after")
			w.Intercept(func(r awstest.Request) *awstest.Fault {
				if r.Subject == bad.Key() {
					return tc.fault
				}
				return nil
			})
			feeds, stop := w.start(trailSince(ago(6 * time.Hour)))
			w.awaitCalls("before", "after")
			w.settle(feeds)
			stop()
			if p := w.awaitProblem(bad.Key()); !p.Lost || p.Scope.Region != awstest.Region ||
				total(feeds).SetAside == 0 {
				t.Errorf("problem = %+v, status = %+v; want a counted loss", p, total(feeds))
			}

			w.Intercept(nil)
			feeds, _ = w.start(trailSince(ago(6 * time.Hour)))
			if tc.fault != nil {
				w.awaitCalls("inside")
			}
			w.settle(feeds)
			if w.isRead(bad.Delivered.Add(-5*time.Minute)) || !w.isRead(ago(4*time.Hour)) ||
				!w.isRead(ago(2*time.Hour)) {
				t.Errorf("coverage = %v, want a hole before %s only", w.read(awstest.Account), bad.Delivered)
			}
		})
	}
}

func TestTrailRetriesWhatIsNotTheFilesFault(t *testing.T) {
	for name, fault := range map[string]awstest.Fault{
		"a broken connection": {CutShort: true},
		"expired credentials": {Status: http.StatusBadRequest, Code: "ExpiredToken"},
		"throttling":          {Status: http.StatusServiceUnavailable, Code: "SlowDown"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.deliver(3*time.Hour, "before")
			key := w.deliver(time.Hour, "write")
			w.Intercept(func(r awstest.Request) *awstest.Fault {
				if r.Subject == key {
					return &fault
				}
				return nil
			})
			feeds, _ := w.start(trailSince(ago(4 * time.Hour)))
			if p := w.awaitProblem(trailURL); p.Lost || w.isRead(ago(62*time.Minute)) {
				t.Errorf("problem = %+v, coverage = %v; want neither a loss nor a report of "+
					"coverage", p, w.read(awstest.Account))
			}
			w.Intercept(nil)
			w.await("coverage", func() bool { return w.isRead(ago(3 * time.Hour)) })
			w.wantOnce("before", "write")
			if n := total(feeds).SetAside; n > 0 {
				t.Errorf("set aside %d files, want none", n)
			}
		})
	}
}

func TestTrailMovesOnOnlyAfterTheSink(t *testing.T) {
	w := newWorld(t)
	w.deliver(time.Minute, "write")
	w.refuse(true)
	_, stop := w.start(trailSince(time.Time{}))
	w.awaitRefusals(2)
	stop()
	w.refuse(false)
	w.start(trailSince(time.Time{}))
	w.awaitCalls("write")
}

func TestTrailAccountsFailAlone(t *testing.T) {
	w := newWorld(t)
	w.deliver(time.Minute, "ours")
	w.Deliver(awstest.Log{Account: otherAccount, Delivered: ago(time.Minute), Suffix: "a"}, "theirs")
	w.Intercept(func(r awstest.Request) *awstest.Fault {
		if strings.Contains(r.Subject, otherAccount) {
			return accessDenied()
		}
		return nil
	})
	w.start(trailSince(time.Time{}))
	w.awaitCalls("ours")
	if p := w.awaitProblem("s3:ListBucket"); p.Scope.Account != otherAccount {
		t.Errorf("problem = %+v, want it to be the other account's", p)
	}
	w.Intercept(nil)
	w.awaitCalls("theirs")
}

func TestTrailInAnotherRegion(t *testing.T) {
	w := newWorld(t)
	w.deliver(time.Minute, "write")
	w.Intercept(func(r awstest.Request) *awstest.Fault {
		if r.Region != "eu-north-1" {
			return &awstest.Fault{
				Status: http.StatusMovedPermanently, Code: "PermanentRedirect", BucketRegion: "eu-north-1",
			}
		}
		return nil
	})
	w.start(trailSince(time.Time{}))
	w.awaitCalls("write")
	if astray := slices.DeleteFunc(w.Requests("ListObjectsV2"),
		func(r awstest.Request) bool { return r.Region == "eu-north-1" }); len(astray) != 1 {
		t.Errorf("%d requests went to the wrong region, want only the first", len(astray))
	}
}

func TestTrailWithMoreKeysThanAPageAndMoreWritesThanABatch(t *testing.T) {
	w := newWorld(t)
	big := awstest.Log{Delivered: ago(0), Suffix: "big"}
	var ids []string
	for i := range 1100 {
		ids = append(ids, fmt.Sprint("write-", i))
		w.Put(fmt.Sprint(path.Dir(big.Key()), "/0-sorts-first-", i), nil)
	}
	w.Deliver(big, ids...)
	w.start(trailSince(time.Time{}))
	w.awaitCalls(ids...)
	w.wantOnce(ids...)
}
