package reporter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
)

const ordersURL = "https://sqs.eu-west-1.amazonaws.com/111122223333/orders"

// ordersQueue is what kubectl get managed -o yaml prints for a queue that is as declared.
const ordersQueue = `apiVersion: v1
kind: List
items:
- apiVersion: sqs.aws.upbound.io/v1beta1
  kind: Queue
  metadata:
    name: orders
    uid: u1
    generation: 1
    creationTimestamp: "2025-11-01T00:00:00Z"
    annotations:
      crossplane.io/external-name: ` + ordersURL + `
  spec:
    forProvider: {region: eu-west-1, name: orders, visibilityTimeoutSeconds: 60}
  status:
    atProvider: {id: "` + ordersURL + `", visibilityTimeoutSeconds: 60}
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2025-11-01T00:01:00Z"}
    - {type: Synced, status: "True", lastTransitionTime: "2026-05-01T00:00:00Z"}
`

// setTimeout delivers the log of one call that sets the queue's timeout.
func setTimeout(cloud *awstest.AWS, at time.Time, user string, timeout int) {
	cloud.Put(awstest.Log{Delivered: at.Add(5 * time.Minute), Suffix: user}.Key(), fmt.Appendf(nil,
		`{"eventVersion":"1.11","eventID":%[1]q,"eventTime":%[1]q,"eventSource":"sqs.amazonaws.com",
		"eventName":"SetQueueAttributes","awsRegion":"eu-west-1","recipientAccountId":"111122223333",
		"userIdentity":{"type":"IAMUser","userName":%[2]q,"arn":"arn:aws:iam::111122223333:user/%[2]s"},
		"requestParameters":{"queueUrl":%q,"attributes":{"VisibilityTimeout":"%d"}}}`,
		at.Format(time.RFC3339), user, ordersURL, timeout))
}

func TestReplayAuditsAQuarterOfATrail(t *testing.T) {
	cloud := awstest.New(t)
	cloud.Setenv()
	day := func(month time.Month, day int) time.Time { return time.Date(2026, month, day, 9, 0, 0, 0, time.UTC) }
	for at := day(time.January, -5); at.Before(day(time.April, 20)); at = at.AddDate(0, 0, 1) {
		if !at.Equal(day(time.February, 10)) {
			cloud.Deliver(awstest.Log{Delivered: at})
		}
	}
	// The quarter's one window ends days after it, and the next is none of its own.
	setTimeout(cloud, day(time.March, 30), "oncall", 900)
	setTimeout(cloud, day(time.April, 9), "crossplane", 60)
	setTimeout(cloud, day(time.April, 15), "oncall", 800)
	setTimeout(cloud, day(time.April, 15).Add(time.Minute), "crossplane", 60)

	report := filepath.Join(t.TempDir(), "drift.html")
	args := []string{
		"replay", "--kube", saved(t, "managed.yaml", ordersQueue), "--cloudtrail", "s3://" + awstest.Bucket,
		"--provider-principal", "*/crossplane", "--output", "json",
	}
	launch(t, args...).exits(1, "say which period")
	launch(t, append(args, "--report", args[2])...).exits(1, "one of the inputs")
	p := launch(t, append(args, "--quarter", "2026-Q1", "--report", report)...).exits(0, "files listed in S3")
	in := p.only()
	if in.Outcome != drift.Reverted || !in.Window.End.Earliest.Equal(day(time.April, 9)) {
		t.Errorf("got %s", &p.out)
	}
	p.exits(0, "from 2026-02-09 08:45:00 to 2026-02-11 09:00:00")
	page := string(expect.Must(os.ReadFile(report)))
	for _, want := range []string{
		in.ID, "2026-01-01 00:00:00", "2026-02-09 08:45:00", "oncall",
		"<b>1</b>managed resource, 1 with an incident", "Q4 2025",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func TestReplayListsACluster(t *testing.T) {
	cluster := kubetest.New(t)
	queues := kubetest.Kind{Group: "sqs.aws.upbound.io", Version: "v1beta1", Name: "Queue"}
	topics := kubetest.Kind{Group: "sns.aws.upbound.io", Version: "v1beta1", Name: "Topic"}
	cluster.Install(t, queues, "managed")
	cluster.Install(t, topics, "managed")
	cluster.Create(t, queues, "orders", `{"metadata":{"annotations":{"crossplane.io/external-name":"`+ordersURL+`"}},
		"spec":{"forProvider":{"region":"eu-west-1","name":"orders","visibilityTimeoutSeconds":60}},
		"status":{"atProvider":{"id":"`+ordersURL+`","visibilityTimeoutSeconds":60},
			"conditions":[{"type":"Ready","status":"True"},{"type":"Synced","status":"True"}]}}`)
	user := cluster.User(t)
	user.Allow(t, kubetest.CRDs(), kubetest.Events(), queues)
	cloud := awstest.New(t)
	cloud.Setenv()
	// An object's times are whole seconds, so the calls must be dated later than that.
	changed := time.Now().UTC().Add(3 * time.Second)
	setTimeout(cloud, changed, "oncall", 900)
	setTimeout(cloud, changed.Add(2*time.Second), "crossplane", 60)

	args := []string{
		"replay", "--kubeconfig", kubetest.Kubeconfig(t, user.Config), "--cloudtrail", "s3://" + awstest.Bucket,
		"--from", "1d", "--provider-principal", "*/crossplane", "--output", "json",
	}
	p := launch(t, args...).exits(1, "Topic.sns.aws.upbound.io").exits(1, "could not be listed")
	if in := p.only(); in.Outcome != drift.Reverted || in.Resource.Name != "orders" {
		t.Errorf("got %s", &p.out)
	}
	user.Allow(t, topics)
	launch(t, args...).exits(0, "objects listed at")
}
