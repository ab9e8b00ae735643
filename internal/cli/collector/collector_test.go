package collector_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/collector"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
	"github.com/driftwindow/driftwindow/internal/testutil/promtest"
)

type outcome struct {
	code     int
	out, err string
}

func execute(ctx context.Context, args ...string) outcome {
	var out, err strings.Builder
	code := cli.Run(ctx, "collector", collector.Description, &collector.CLI{}, args,
		cli.Streams{In: strings.NewReader(""), Out: &out, Err: &err})
	return outcome{code, out.String(), err.String()}
}

// A listener is a NATS server, with a stand-in for the reporter that keeps what it gets.
type listener struct {
	t    *testing.T
	flag string

	mu       sync.Mutex
	evidence []drift.Evidence
}

func listen(t *testing.T) *listener {
	t.Helper()
	flags := embeddedtest.NATS(t)
	nats, err := bus.Connect(t.Context(), flags, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	if err := nats.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	l := &listener{t: t, flag: "--data-dir=" + flags.DataDir}
	var consuming sync.WaitGroup
	consuming.Go(func() {
		_ = nats.Receive(t.Context(), bus.Receiver{Take: func(_ context.Context, messages []bus.Message) error {
			l.mu.Lock()
			defer l.mu.Unlock()
			for _, m := range messages {
				l.evidence = append(l.evidence, m.Evidence...)
			}
			return nil
		}})
	})
	t.Cleanup(func() { consuming.Wait(); nats.Close() })
	return l
}

func (l *listener) has(wanted func(drift.Evidence) bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.evidence, wanted)
}

func (l *listener) await(what string, wanted func(drift.Evidence) bool) {
	l.t.Helper()
	for deadline := time.Now().Add(time.Minute); !l.has(wanted); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatalf("still waiting for %s", what)
		}
	}
}

func (l *listener) awaitCall(id string) {
	l.t.Helper()
	l.await("the call "+id, func(e drift.Evidence) bool { return e.ID == id && e.Origin.Collector == "prod" })
}

func (l *listener) awaitResource(name string) {
	l.t.Helper()
	l.await("the resource "+name, func(e drift.Evidence) bool {
		return e.Observation != nil && e.Observation.Resource.Name == name &&
			e.Observation.Resource.ControlPlane == "prod"
	})
}

func trailRead(e drift.Evidence) bool {
	return e.Coverage != nil && e.Coverage.Problem == "" && e.Coverage.Scope.Source == drift.SourceCloudTrail
}

// start runs the collector for the rest of the test, which fails unless it then ends well.
func (l *listener) start(args ...string) {
	ended := make(chan outcome, 1)
	go func() {
		ended <- execute(l.t.Context(), append([]string{"run", "--control-plane=prod", l.flag}, args...)...)
	}()
	l.t.Cleanup(func() {
		if got := <-ended; got.code != 0 {
			l.t.Errorf("run ended with %+v", got)
		}
	})
}

func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantLine checks that a command failed with one line that holds the text.
func wantLine(t *testing.T, got outcome, text string) {
	t.Helper()
	if got.code == 0 || strings.Count(got.err, "\n") != 1 || !strings.Contains(got.err, text) {
		t.Errorf("got %+v, want a failure of one line with %q", got, text)
	}
}

const recording = `{"time":"2026-03-02T12:00:00Z","type":"ADDED","object":{"apiVersion":"s3.aws.upbound.io/v1beta1",` +
	`"kind":"Bucket",` +
	`"metadata":{"name":"invoices","uid":"u1","resourceVersion":"1"},"spec":{"forProvider":{"region":"eu-west-1"}}}}` +
	"\n"

func records(ids ...string) string {
	var lines strings.Builder
	for i, id := range ids {
		fmt.Fprintln(&lines, awstest.Event{ID: id, Time: time.Date(2026, 3, 2, 12, i, 0, 0, time.UTC)}.JSON())
	}
	return lines.String()
}

func TestImport(t *testing.T) {
	for name, complete := range map[string]bool{"of some files": false, "of all there are": true} {
		t.Run(name, func(t *testing.T) {
			l := listen(t)
			got := execute(t.Context(), "import", "--control-plane=prod", l.flag,
				fmt.Sprint("--cloudtrail-complete=", complete),
				"--kube", saved(t, "watch.jsonl", recording), "--cloudtrail",
				saved(t, "a, b.json", records("first", "last")))
			if got.code != 0 || got.out != "" {
				t.Fatalf("got %+v, want success and no output", got)
			}
			l.awaitCall("first")
			l.awaitResource("invoices") // which comes last
			if l.has(trailRead) != complete {
				t.Errorf("CloudTrail counts as read: %t, want %t", !complete, complete)
			}
		})
	}
}

func TestImportReadsOnAfterABadFile(t *testing.T) {
	l := listen(t)
	bad := saved(t, "cut.json", `{"Records":[{"eventID":`)
	got := execute(t.Context(), "import", "--control-plane=prod", l.flag, "--cloudtrail-complete",
		"--cloudtrail", bad, "--cloudtrail", saved(t, "good.json", records("first", "last")), "--kube",
		saved(t, "watch.jsonl", recording))
	if got.code == 0 || !strings.Contains(got.err, bad) {
		t.Errorf("got %+v, want a failure that names %s", got, bad)
	}
	l.awaitCall("last")
	l.awaitResource("invoices")
	if l.has(trailRead) {
		t.Error("CloudTrail counts as read although a file was not")
	}
}

func TestImportFailsWithoutAnAcknowledgement(t *testing.T) {
	unprepared := embeddedtest.NATS(t)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if got := execute(ctx, "import", "--control-plane=prod", "--data-dir", unprepared.DataDir, "--cloudtrail",
		saved(t, "a.json", records("a"))); got.code == 0 {
		t.Errorf("got %+v, want a failure", got)
	}
}

func TestMistakesGetOneLine(t *testing.T) {
	const run, load = "run --control-plane=prod ", "import --control-plane=prod "
	for name, tc := range map[string]struct {
		args string
		env  map[string]string
		want string
	}{
		"no name":                {args: "run", want: "--control-plane"},
		"an empty name":          {args: "import --kube=- --control-plane=", want: "--control-plane"},
		"nothing to import":      {args: load, want: "nothing to import"},
		"standard input twice":   {args: load + "--kube=- --cloudtrail=-", want: "both read standard input"},
		"a missing recording":    {args: load + "--kube=absent.jsonl", want: "absent.jsonl"},
		"a missing trail file":   {args: load + "--cloudtrail=absent.json", want: "absent.json"},
		"nothing to read":        {args: run + "--no-kubernetes --no-lookup-events", want: "nothing to read"},
		"no time between polls":  {args: run + "--lookup-interval=0s", want: "--lookup-interval"},
		"more than AWS allows":   {args: run + "--lookup-rate=3", want: "limit of 2"},
		"a backfill of tomorrow": {args: run + "--since=2199-01-01", want: "in the future"},
		"a backfill of a queue":  {args: run + "--since=1h --sqs-queue=x", want: "--since needs"},
		"a missing kubeconfig":   {args: run + "--kubeconfig=absent.yaml", want: "absent.yaml"},
		"no region": {
			args: run + "--no-kubernetes", env: map[string]string{"AWS_REGION": ""}, want: "set AWS_REGION",
		},
		"no credentials": {
			args: run + "--no-kubernetes", env: map[string]string{"AWS_ACCESS_KEY_ID": ""},
			want: "no usable AWS credentials",
		},
		"no credentials for a role": {
			args: run + "--no-kubernetes --lookup-role=arn:aws:iam::444455556666:role/r",
			env:  map[string]string{"AWS_ACCESS_KEY_ID": ""}, want: "no usable AWS credentials",
		},
		"an unknown profile": {
			args: run + "--no-kubernetes", env: map[string]string{"AWS_PROFILE": "typo"}, want: "check AWS_PROFILE",
		},
		"an empty bucket": {
			args: run + "--no-kubernetes --trail=s3://" + awstest.Bucket, want: "no CloudTrail logs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			awstest.New(t).Setenv()
			t.Setenv("DRIFTWINDOW_DATA_DIR", t.TempDir())
			t.Setenv("KUBECONFIG", os.DevNull)
			for name, value := range tc.env {
				t.Setenv(name, value)
			}
			wantLine(t, execute(t.Context(), strings.Fields(tc.args)...), tc.want)
		})
	}
}

func TestWhatACredentialProcessPrintsIsNotRepeated(t *testing.T) {
	awstest.New(t).Setenv()
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_CONFIG_FILE", saved(t, "config", "[default]\ncredential_process = echo planted-secret\n"))
	got := execute(t.Context(), "run", "--control-plane=prod", "--no-kubernetes", "--data-dir", t.TempDir())
	wantLine(t, got, "credential_process")
	if strings.Contains(got.err, "planted-secret") {
		t.Errorf("the error holds the secret: %s", got.err)
	}
}

func TestRunWithCloudTrailAlone(t *testing.T) {
	aws, l := awstest.New(t), listen(t)
	aws.Setenv()
	aws.Record(awstest.Event{ID: "write", Time: time.Now()})
	ops := promtest.FreeAddress(t)
	l.start("--no-kubernetes", "--lookup-interval=100ms", "--ops-listen", ops)
	l.awaitCall("write")
	l.await("coverage", trailRead)
	awaitAnswer(t, ops, "/readyz", "^ok")
	awaitAnswer(t, ops, "/metrics",
		`published_total{type="call"} 1\n(?s:.*)errors_total{.*} 0\n(?s:.*)source_up{.*} 1\n`)

	aws.Intercept(func(awstest.Request) *awstest.Fault {
		return &awstest.Fault{Status: http.StatusBadRequest, Code: "AccessDeniedException"}
	})
	l.await("a report of the failure", func(e drift.Evidence) bool {
		return e.Coverage != nil && strings.Contains(e.Coverage.Problem, "allow cloudtrail:LookupEvents")
	})
	awaitAnswer(t, ops, "/metrics", `errors_total{.*} [1-9](?s:.*)source_up{.*} 0\n`)
	aws.Intercept(nil)
	aws.Record(awstest.Event{ID: "afterwards", Time: time.Now()})
	l.awaitCall("afterwards")
}

func TestAnotherChannelTurnsLookupsOff(t *testing.T) {
	aws, l := awstest.New(t), listen(t)
	aws.Setenv()
	aws.Deliver(awstest.Log{Delivered: time.Now(), Suffix: "a"}, "write")
	l.start("--no-kubernetes", "--trail=s3://"+awstest.Bucket)
	l.awaitCall("write")
	if n := len(aws.Requests("LookupEvents")); n > 0 {
		t.Errorf("made %d lookups, want none", n)
	}
}

// The subtests share a cluster, which gains Crossplane after the first.
func TestWithACluster(t *testing.T) {
	cluster := kubetest.New(t)
	admin := "--kubeconfig=" + kubetest.Kubeconfig(t, cluster.Config)

	t.Run("run refuses a cluster without Crossplane", func(t *testing.T) {
		wantLine(t, execute(t.Context(), "run", "--control-plane=prod", "--no-lookup-events", admin, "--data-dir",
			t.TempDir()), "Crossplane")
	})

	buckets := kubetest.Kind{Group: "s3.aws.upbound.io", Version: "v1beta1", Name: "Bucket"}
	queues := kubetest.Kind{Group: "sqs.aws.upbound.io", Version: "v1beta1", Name: "Queue"}
	cluster.Install(t, buckets, "managed")
	cluster.Install(t, queues, "managed")
	cluster.Create(t, buckets, "invoices", "spec: {forProvider: {region: eu-west-1}}")
	cluster.Create(
		t, queues, "orders",
		`{spec: {forProvider: {region: ap-south-1}}, `+
			`status: {atProvider: {arn: "arn:aws:sqs:ap-south-1:111122223333:orders"}}}`)

	t.Run("run reads both sources", func(t *testing.T) {
		aws, l := awstest.New(t), listen(t)
		aws.Setenv()
		aws.Record(awstest.Event{ID: "write", Time: time.Now()})
		l.start(admin)
		l.awaitResource("invoices")
		l.awaitCall("write")
	})

	t.Run("run reads Kubernetes alone", func(t *testing.T) {
		aws, l := awstest.New(t), listen(t)
		aws.Setenv()
		l.start(admin, "--no-lookup-events")
		l.awaitResource("orders")
		if n := len(aws.Requests("GetCallerIdentity")); n > 0 {
			t.Errorf("called AWS %d times, want never", n)
		}
	})

	const provider = "aws-sdk-go-v2/1.30 crossplane-provider-aws/v2.5.0"
	wantFindings := func(t *testing.T, got outcome, texts ...string) {
		t.Helper()
		for _, text := range texts {
			if !strings.Contains(got.out, text) {
				t.Errorf("the findings lack %q:\n%s%s", text, got.out, got.err)
			}
		}
	}

	t.Run("doctor passes a sound set-up, and names the provider", func(t *testing.T) {
		aws, l := awstest.New(t), listen(t)
		aws.Setenv()
		aws.Record(
			awstest.Event{ID: "poll", Time: time.Now(), ReadOnly: true, Role: "crossplane", UserAgent: provider},
			awstest.Event{ID: "wildcard", Time: time.Now(), Role: "*", UserAgent: provider},
			awstest.Event{ID: "by hand", Time: time.Now()},
		)
		got := execute(t.Context(), "doctor", admin, l.flag, "--lookup-region=eu-west-1,ap-south-1")
		wantFindings(t, got, "2 managed resources of 2 kinds", "arn:aws:iam::111122223333:role/crossplane made 1 call",
			"poll interval unknown (no ProviderRevision owns")
		if got.code != 0 || strings.Count(got.out, "user agent") != 1 ||
			l.has(func(drift.Evidence) bool { return true }) {
			t.Errorf("got %+v, want success, one principal and nothing published", got)
		}
	})

	t.Run("doctor names every problem at once", func(t *testing.T) {
		aws := awstest.New(t)
		aws.Setenv()
		aws.Intercept(func(r awstest.Request) *awstest.Fault {
			if r.Region == "us-east-1" {
				return &awstest.Fault{Status: http.StatusBadRequest, Code: "AccessDeniedException"}
			}
			return nil
		})
		user := cluster.User(t)
		user.Allow(t, kubetest.CRDs(), kubetest.Events(), queues)
		got := execute(t.Context(), "doctor", "--kubeconfig", kubetest.Kubeconfig(t, user.Config), "--data-dir",
			t.TempDir())
		wantFindings(t, got, "may not read Bucket.s3.aws.upbound.io", "reporter serve", "allow cloudtrail:LookupEvents",
			"ap-south-1 included, or add")
		wantLine(t, got, "found 4 problems")
	})

	t.Run("doctor reads a trail, and leaves a queue's messages", func(t *testing.T) {
		aws, l := awstest.New(t), listen(t)
		aws.Setenv()
		poll := awstest.Event{ID: "poll", Time: time.Now(), ReadOnly: true, Role: "crossplane", UserAgent: provider}
		aws.Put(awstest.Log{Delivered: time.Now(), Suffix: "a"}.Key(), awstest.Gzip(`{"Records":[`+poll.JSON()+`]}`))
		got := execute(t.Context(), "doctor", admin, l.flag, "--trail=s3://"+awstest.Bucket, "--sqs-queue",
			aws.QueueURL())
		wantFindings(t, got, "1 account-region pair", "dead-letter", "only a queue may deliver", "role/crossplane")
		if got.code != 0 || len(aws.Requests("ReceiveMessage")) > 0 {
			t.Errorf("got %+v, want success without a message received", got)
		}
	})
}
