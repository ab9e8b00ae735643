package feed_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail/feed"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
)

const withoutKMS = `{"eventSelectors":[{"excludeManagementEventSources":["kms.amazonaws.com"]}],"trailName":"audit"}`

func call(id string, at time.Time, service, name, request string) awstest.Event {
	return awstest.Event{ID: id, Time: at, Body: strings.NewReplacer(
		"s3.amazonaws.com", service+".amazonaws.com", "PutBucketTagging", name, `{"bucketName":"invoices"}`, request,
	).Replace(awstest.Event{ID: id, Time: at}.JSON())}
}

func (w *world) deliverCall(e awstest.Event) {
	log := awstest.Log{Delivered: e.Time.Add(time.Minute), Suffix: e.ID}
	w.Put(log.Key(), awstest.Gzip(`{"Records":[`+e.JSON()+`]}`))
}

// knows reports whether every call of a service is known at a time.
func (w *world) knows(service string, at time.Time) bool {
	var m coverage.Map
	for _, e := range w.published(func(e drift.Evidence) bool { return e.Coverage != nil }) {
		m.Add(e)
	}
	second := drift.Span{From: at, Until: at.Add(time.Second)}
	log := drift.Scope{Source: drift.SourceCloudTrail, Account: awstest.Account, Region: awstest.Region}
	return len(m.Calls(log, service).Gaps(second)) == 0
}

// backfill reads a trail whose files span the last three hours.
func (w *world) backfill() (feeds *feed.Feeds, stop func()) {
	w.t.Helper()
	w.Deliver(awstest.Log{Delivered: ago(3 * time.Hour), Suffix: "a"}, "first")
	w.Deliver(awstest.Log{Delivered: ago(time.Minute), Suffix: "z"}, "last")
	feeds, stop = w.start(feed.Options{Trails: []string{trailURL}, Since: ago(4 * time.Hour)})
	w.await("the backfill", func() bool { return w.isRead(ago(170 * time.Minute)) })
	return feeds, stop
}

func TestATrailCoversWhatItsSelectorsTake(t *testing.T) {
	const dataOnly = `{"AdvancedEventSelectors":[{"FieldSelectors":[{"Field":"eventCategory","Equals":["Data"]}]}]}`
	for name, c := range map[string]struct {
		selectors string
		s3, kms   bool
	}{
		"everything":    {"", true, true},
		"reads":         {`{"EventSelectors":[{"ReadWriteType":"ReadOnly"}]}`, false, false},
		"data events":   {dataOnly, false, false},
		"all but a few": {`{"EventSelectors":[{"ExcludeManagementEventSources":["kms.amazonaws.com"]}]}`, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.SetTrails(awstest.Trail{Name: "audit", Selectors: c.selectors},
				awstest.Trail{Name: "elsewhere", Prefix: "data", Selectors: dataOnly})
			feeds, _ := w.backfill()
			if s3, kms := w.knows("s3", ago(time.Hour)), w.knows("kms", ago(time.Hour)); s3 != c.s3 || kms != c.kms {
				t.Errorf("S3 is covered: %t, and KMS: %t", s3, kms)
			}
			if p := feeds.Probe(t.Context())[0]; len(p.Omissions) == 0 != c.kms || len(p.Warnings) > 0 {
				t.Errorf("the probe has %q and %q", p.Omissions, p.Warnings)
			}
		})
	}
}

func TestSelectorsThatCannotBeReadAreJudgedByTheLogs(t *testing.T) {
	w := newWorld(t)
	w.Intercept(func(r awstest.Request) *awstest.Fault {
		if r.Action == "DescribeTrails" {
			return accessDenied()
		}
		return nil
	})
	feeds, _ := w.backfill()
	if !w.knows("s3", ago(time.Hour)) || w.knows("kms", ago(time.Hour)) {
		t.Error("want the writes to be covered, but for those of KMS")
	}
	for _, e := range w.published(func(e drift.Evidence) bool { return e.Coverage != nil }) {
		if !strings.Contains(e.Coverage.Caveat, "allow cloudtrail:DescribeTrails") && !e.Coverage.Idle {
			t.Errorf("got %+v, want a report of coverage that says why", e.Coverage)
		}
	}
	p := feeds.Probe(t.Context())[0]
	if len(p.Omissions) > 0 || !strings.Contains(fmt.Sprint(p.Warnings), "was denied") {
		t.Errorf("the probe has %q and %q", p.Omissions, p.Warnings)
	}
	w.deliverCall(call("key", ago(2*time.Minute), "kms", "DisableKey", `{"keyId":"k"}`))
	w.await("a write of KMS to confirm it", func() bool { return w.knows("kms", ago(time.Hour)) })
}

func TestSelectorsChangedInTheLogOutlastARestart(t *testing.T) {
	w := newWorld(t)
	w.deliverCall(call("key", ago(150*time.Minute), "kms", "DisableKey", `{"keyId":"k"}`))
	w.deliverCall(call("put", ago(2*time.Hour), "cloudtrail", "PutEventSelectors", withoutKMS))
	feeds, stop := w.backfill()
	w.settle(feeds)
	stop()
	check := func() {
		t.Helper()
		if !w.knows("kms", ago(140*time.Minute)) || w.knows("kms", ago(time.Hour)) || !w.knows("s3", ago(time.Hour)) {
			t.Error("want only KMS to be left out, from the call on")
		}
	}
	check()

	w.evidence = nil
	w.start(feed.Options{Trails: []string{trailURL}})
	w.await("the report of coverage", func() bool { return w.isRead(ago(time.Hour)) })
	check()
}

func TestACallWithoutParametersIsNamedByEveryChannel(t *testing.T) {
	const note = `{"omitted":"true","originalSize":"149893","reason":"requestParameters too large"}`
	event := call("large", ago(3*time.Minute), "iam", "PutRolePolicy", note)
	for name, prepare := range map[string]func(*world) feed.Options{
		"lookup": func(w *world) feed.Options {
			w.Record(event)
			return feed.Options{Lookup: &feed.LookupOptions{Rate: 1000, Pace: pace()}}
		},
		"trail": func(w *world) feed.Options {
			w.deliverCall(event)
			return feed.Options{Trails: []string{trailURL}}
		},
		"queue": func(w *world) feed.Options {
			w.Send(`{"source":"aws.iam","detail-type":"AWS API Call via CloudTrail","detail":` + event.JSON() + `}`)
			return feed.Options{Queues: []string{w.QueueURL()}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.start(prepare(w))
			got := w.awaitProblem("iam:PutRolePolicy (event large)")
			if got.Omission != drift.OmittedParameters || got.Service != "iam" || !got.From.Equal(event.Time) {
				t.Errorf("got %+v", got)
			}
			w.awaitCalls("large")
		})
	}
}

func TestATrailWithoutGlobalServicesDoesNotCoverIAM(t *testing.T) {
	w := newWorld(t)
	w.SetTrails(awstest.Trail{Name: "audit", Home: globalRegion, NotGlobal: true})
	w.backfill()
	if s3, iam := w.knows("s3", ago(time.Hour)), w.knows("iam", ago(time.Hour)); !s3 || iam {
		t.Errorf("S3 is covered: %t, and IAM: %t", s3, iam)
	}
}
