package feed_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail/feed"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
)

func eventBridge(e awstest.Event) string {
	return `{"version":"0","id":"envelope","detail-type":"AWS API Call via CloudTrail","source":"aws.s3","account":"` +
		awstest.Account + `","region":"` + awstest.Region + `","resources":[],"detail":` + e.JSON() + `}`
}

func throughSNS(message string) string {
	return fmt.Sprintf(
		`{"Type":"Notification","MessageId":"1","TopicArn":"arn:aws:sns:eu-west-1:111122223333:t","Message":%q}`,
		message)
}

func s3Notice(event, key string) string {
	return fmt.Sprintf(`{"Records":[{"eventSource":"aws:s3","eventName":%q,"userIdentity":{"principalId":"AWS:X"},`+
		`"s3":{"bucket":{"name":%q},"object":{"key":%q}}}]}`,
		event, awstest.Bucket, strings.ReplaceAll(url.QueryEscape(key), "%2F", "/"))
}

func trailNotice(keys ...string) string {
	return fmt.Sprintf(`{"s3Bucket":%q,"s3ObjectKey":["%s"]}`, awstest.Bucket, strings.Join(keys, `","`))
}

func (w *world) queue() feed.Options { return feed.Options{Queues: []string{w.QueueURL()}} }

func TestQueueReadsEveryKindOfMessage(t *testing.T) {
	for name, wrap := range map[string]func(string) string{
		"bare":        func(message string) string { return message },
		"through SNS": throughSNS,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			file := func(id string) string {
				return w.Deliver(awstest.Log{Root: "audit logs+/AWSLogs/", Delivered: ago(time.Minute), Suffix: id}, id)
			}
			for _, message := range []string{
				eventBridge(awstest.Event{ID: "event", Time: ago(0)}),
				eventBridge(awstest.Event{ID: "read", Time: ago(0), ReadOnly: true}),
				s3Notice("ObjectCreated:Put", file("direct")),
				s3Notice("ObjectRemoved:Delete", file("removed")),
				s3Notice("ObjectCreated:Put", "AWSLogs/111122223333/CloudTrail-Digest/eu-west-1/digest.json.gz"),
				fmt.Sprintf(`{"source":"aws.s3","detail-type":"Object Created","detail":{"bucket":{"name":%q},`+
					`"object":{"key":%q}}}`, awstest.Bucket, file("bridged")),
				fmt.Sprintf(`{"source":"aws.s3","detail-type":"Object Deleted","detail":{"bucket":{"name":%q},`+
					`"object":{"key":%q}}}`, awstest.Bucket, file("deleted")),
				trailNotice(file("one"), file("two")),
				`{"Service":"Amazon S3","Event":"s3:TestEvent","Bucket":"audit-logs"}`,
				"CloudTrail validation message.",
			} {
				w.Send(wrap(message))
			}
			feeds, _ := w.start(w.queue())
			w.await("an empty queue", func() bool { return len(w.Queued()) == 0 })
			w.wantOnce("event", "direct", "bridged", "one", "two")
			if reports := w.published(func(e drift.Evidence) bool { return e.Coverage != nil }); len(reports) > 0 ||
				total(feeds).SetAside > 0 {
				t.Errorf("reports = %v, status = %+v; want no report of coverage and no fault", reports, total(feeds))
			}
		})
	}
}

func TestQueueLeavesWhatItCannotRead(t *testing.T) {
	w := newWorld(t)
	key := awstest.Log{Delivered: ago(time.Hour), Suffix: "gone"}.Key()
	bad := []string{
		"hello",
		"{}",
		`{"source":"aws.ec2","detail-type":"EC2 Instance State-change Notification","detail":{"state":"running"}}`,
		`{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{}}]}`,
		throughSNS(`{"s3Bucket":`),
		trailNotice(key, w.deliver(time.Minute, "beside")),
	}
	w.Send(bad...)
	w.Send(eventBridge(awstest.Event{ID: "good", Time: ago(0)}))
	feeds, _ := w.start(w.queue())
	w.awaitCalls("good", "beside")
	w.settle(feeds)
	if diff := cmp.Diff(bad, w.Queued()); diff != "" {
		t.Errorf("left in the queue (-want +got):\n%s", diff)
	}
	if got := total(feeds); got.SetAside < int64(len(bad)) || got.Errors > 0 {
		t.Errorf("status = %+v, want each bad message counted, and the queue not failing", got)
	}
	if p := w.awaitProblem(key); !p.Lost || p.Scope.Account != awstest.Account {
		t.Errorf("problem = %+v, want a loss in the file's account", p)
	}
}

func TestQueueDeletesOnlyAfterTheSink(t *testing.T) {
	w := newWorld(t)
	w.Send(eventBridge(awstest.Event{ID: "event", Time: ago(0)}), trailNotice(w.deliver(time.Minute, "file")))
	w.refuse(true)
	_, stop := w.start(w.queue())
	w.awaitRefusals(3)
	stop()
	if n := len(w.Queued()); n != 2 {
		t.Fatalf("%d messages are left, want both", n)
	}

	w.refuse(false)
	w.start(w.queue())
	w.await("an empty queue", func() bool { return len(w.Queued()) == 0 })
	w.wantOnce("event", "file")
}

func TestQueueReportsAFailureAndGoesOn(t *testing.T) {
	for action, tc := range map[string]struct {
		fault  *awstest.Fault
		advice string
	}{
		"ReceiveMessage":     {&awstest.Fault{Status: http.StatusBadRequest, Code: "ExpiredToken"}, "renew"},
		"DeleteMessageBatch": {accessDenied(), "allow sqs:DeleteMessage"},
		"GetObject":          {&awstest.Fault{Status: http.StatusServiceUnavailable, Code: "SlowDown"}, "SlowDown"},
	} {
		t.Run(action, func(t *testing.T) {
			w := newWorld(t)
			w.Send(trailNotice(w.deliver(time.Minute, "write")))
			w.Intercept(func(r awstest.Request) *awstest.Fault {
				if r.Action == action {
					return tc.fault
				}
				return nil
			})
			w.start(w.queue())
			if p := w.awaitProblem(tc.advice); p.Lost || len(w.Queued()) != 1 {
				t.Errorf("problem = %+v with %d messages left; want nothing lost", p, len(w.Queued()))
			}
			w.Intercept(nil)
			w.await("an empty queue", func() bool { return len(w.Queued()) == 0 })
			w.awaitCalls("write")
		})
	}
}
