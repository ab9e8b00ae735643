// Command record has a release's programs watch the sandbox, and leaves their data
// folder and a bundle in a folder. ../README.md says how that becomes a fixture.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/test/aws"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

// trailDelay lets Kubernetes show a drift first, under an ID that its call then supersedes.
const trailDelay = 8 * time.Second

// invented is a call that nobody made, as an edited file might hold it.
const invented = `{"eventVersion":"1.10","eventID":"invented","eventTime":%q,"eventType":"AwsApiCall",
"eventCategory":"Management","readOnly":false,"eventSource":"sqs.amazonaws.com","eventName":"SetQueueAttributes",
"awsRegion":%q,"recipientAccountId":%q,"userIdentity":{"type":"IAMUser","userName":"mallory",
"arn":"arn:aws:iam::%[3]s:user/mallory"},"requestParameters":{"queueUrl":%q,"attributes":{"VisibilityTimeout":"5"}}}`

func main() {
	bin := flag.String("bin", "", "folder with the release's reporter and collector")
	out := flag.String("out", "", "folder to write")
	flag.Parse()
	sandbox.Quiet()
	if err := run(context.Background(), *bin, *out); err != nil {
		log.Fatal(err)
	}
}

// A recording is the sandbox with the release running in it.
type recording struct {
	*sandbox.Sandbox
	out       string
	reporter  *sandbox.Reporter
	collector *sandbox.Process
	oncall    aws.Session
}

func run(ctx context.Context, bin, out string) error {
	if err := os.Mkdir(out, 0o700); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	box, err := sandbox.Start(ctx, sandbox.Options{Bin: bin, Trail: aws.TrailOptions{Delay: trailDelay}})
	if err != nil {
		return err
	}
	defer box.Stop()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	r := recording{Sandbox: box, out: out, oncall: box.Cloud.As(aws.Console("oncall@example.com"))}
	if err := r.start(ctx, receiver.URL); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		r.supersede, r.leaveOpen, r.importWrongly, r.bundle, r.leaveBacklog,
	} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w\n%s", err, box.LogEnds())
		}
	}
	return os.Rename(box.DataDir(), filepath.Join(out, "data"))
}

func (r *recording) start(ctx context.Context, receiver string) (err error) {
	webhooks := filepath.Join(r.Dir, "webhooks.yaml")
	err = errors.Join(
		os.WriteFile(webhooks, []byte("webhooks: [{name: pager, format: slack, urlFile: pager.url}]"), 0o600),
		os.WriteFile(filepath.Join(r.Dir, "pager.url"), []byte(receiver), 0o600),
	)
	if err != nil {
		return err
	}
	// Serve gives --provider-principal and --poll-interval.
	r.reporter, err = r.Serve(ctx, "127.0.0.1:0", "--webhooks", webhooks)
	if err != nil {
		return err
	}
	r.collector, err = r.Collect(ctx, r.reporter)
	if err != nil {
		return err
	}
	return errors.Join(
		r.Sync(ctx, sandbox.Bucket("invoices"), sandbox.SecurityGroup("bastion"), sandbox.Queue("quiet"),
			sandbox.Queue("waiting")),
		r.Sync(ctx, sandbox.PublicAccessBlock("invoices")),
		r.Sleep(ctx, 3*r.Poll),
	)
}

// supersede reviews an incident under the ID that it has before its call is known, and after.
func (r *recording) supersede(ctx context.Context) error {
	if err := r.oncall.PutPublicAccessBlock("invoices", aws.PublicAccessBlock{}); err != nil {
		return err
	}
	block := sandbox.PublicAccessBlock("invoices")
	return errors.Join(
		r.review(ctx, block, "needs_follow_up", func(in drift.Incident) bool {
			return in.Window.End != nil && in.Actor == nil
		}),
		r.Sleep(ctx, trailDelay+2*r.Poll),
		r.review(ctx, block, "unauthorized", func(in drift.Incident) bool { return len(in.FormerIDs) > 0 }),
	)
}

func (r *recording) leaveOpen(ctx context.Context) error {
	group := sandbox.SecurityGroup("bastion")
	id, err := r.ExternalName(ctx, group)
	if err != nil {
		return err
	}
	if err := r.oncall.AuthorizeIngress(id, aws.Rule{Port: 22, CIDR: "0.0.0.0/0"}); err != nil {
		return err
	}
	return r.review(ctx, group, "authorized", func(in drift.Incident) bool { return in.Actor != nil })
}

func (r *recording) importWrongly(ctx context.Context) error {
	file := filepath.Join(r.Dir, "edited.json")
	at := time.Now().UTC().Add(-5 * time.Second).Format(time.RFC3339)
	if err := os.WriteFile(file, fmt.Appendf(nil, invented, at, aws.Region, aws.Account, aws.QueueURL("quiet")),
		0o600); err != nil {
		return err
	}
	err := r.command(ctx, "collector", "import", "--control-plane", sandbox.ControlPlane, "--data-dir", r.DataDir(),
		"--cloudtrail", file)
	if err != nil {
		return err
	}
	_, err = r.await(ctx, sandbox.Queue("quiet"), func(in drift.Incident) bool { return in.Actor != nil })
	return err
}

func (r *recording) bundle(ctx context.Context) error {
	return r.command(ctx, "reporter", "bundle", "--url", r.reporter.URL, filepath.Join(r.out, "bundle"))
}

// leaveBacklog has the collector publish a drift while only the folder's NATS runs.
func (r *recording) leaveBacklog(ctx context.Context) error {
	if err := r.reporter.Stop(); err != nil {
		return err
	}
	folder, err := embedded.Open(r.DataDir())
	if err != nil {
		return err
	}
	defer folder.Close()
	if _, err := folder.NATS(ctx, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	return errors.Join(
		r.oncall.SetQueueAttributes(aws.QueueURL("waiting"), aws.Queue{"VisibilityTimeout": "900"}),
		r.Sleep(ctx, trailDelay+4*r.Poll),
		r.collector.Stop(),
	)
}

func (r *recording) await(
	ctx context.Context, of sandbox.Resource, ready func(drift.Incident) bool,
) (id string, err error) {
	err = r.Until(ctx, func() error {
		incidents, err := r.reporter.List(ctx, of)
		if err != nil {
			return err
		}
		if len(incidents) != 1 || !ready(incidents[0]) {
			return fmt.Errorf("%s has the incidents %+v", of.Name, incidents)
		}
		id = incidents[0].ID
		return nil
	})
	return id, err
}

func (r *recording) review(
	ctx context.Context, of sandbox.Resource, verdict string, ready func(drift.Incident) bool,
) error {
	id, err := r.await(ctx, of, ready)
	if err != nil {
		return err
	}
	return r.command(ctx, "reporter", "review", id, "--url", r.reporter.URL,
		"--verdict", verdict, "--replace", "--reviewer", "auditor@example.com")
}

func (r *recording) command(ctx context.Context, program string, args ...string) error {
	if out, err := r.Command(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w: %s", program, args[0], err, out)
	}
	return nil
}
