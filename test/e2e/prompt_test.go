package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/controller/crossplane"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/prompt"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/aws"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

// TestPromptRevert has a poll that never comes, so every revert is a prompt's doing.
// Two of its databases have an owner, who is told.
func TestPromptRevert(t *testing.T) {
	t.Parallel()
	w := sandboxed(t, sandbox.Options{Poll: 10 * time.Minute})
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	expect.OK(t, os.WriteFile(policy, []byte(`
exceptions:
  - {name: upkeep, when: 'resource.name == "migrating" && field.path == "deletionProtection"',
     reason: A change window, expires: 2199-01-01}
`), 0o600))
	var err error
	receivers := receive(t, `owner.name == "`+team+`" && severity >= high`)
	w.reporter, err = w.Serve(t.Context(), "127.0.0.1:0", "--prompt-severity=high", "--policy", policy, "--webhooks",
		receivers.file)
	expect.OK(t, err)
	w.nats = tapNATS(t, w.DataDir())

	var (
		ledger, shy, migrating = sandbox.Database("ledger"), sandbox.Database("shy"), sandbox.Database("migrating")
		sparse, role, queue    = sandbox.Database("sparse"), sandbox.Role("deployer"), sandbox.Queue("orders")
		bucket, block          = sandbox.Bucket("invoices"), sandbox.PublicAccessBlock("invoices")
	)
	delete(sparse.ForProvider, "deletionProtection")
	expect.OK(t, w.Commit(t.Context(), firstCommit, nil, ledger.Claimed(), shy))
	expect.OK(t, w.Sync(t.Context(), migrating, sparse, role, queue, bucket))
	expect.OK(t, w.Sync(t.Context(), block))
	expect.OK(t, w.Annotate(t.Context(), shy, prompt.OptOut, "false"))
	groups := []string{"rds.aws.upbound.io", "s3.aws.upbound.io", "sqs.aws.upbound.io"}
	w.collector, err = w.CollectAndPrompt(t.Context(), w.reporter, groups, "--prompt-rate=1200", "--lookup-events")
	expect.OK(t, err)

	expose := func(t *testing.T, db sandbox.Resource) {
		expect.OK(t, w.oncall().ModifyDatabase(db.Name, aws.DatabaseChange{PubliclyAccessible: new(true)}))
	}
	// exposeAfter first makes a change that leaves an incident open.
	exposeAfter := func(t *testing.T, db sandbox.Resource, protection bool) {
		expect.OK(t, w.oncall().ModifyDatabase(db.Name, aws.DatabaseChange{DeletionProtection: &protection}))
		w.awaitIncident(t, db, func(drift.Incident) bool { return true })
		expose(t, db)
	}
	var running sync.WaitGroup
	for name, scenario := range map[string]func(*testing.T){
		"a public database is made private": func(t *testing.T) {
			expose(t, ledger)
			w.promptlyReverted(t, ledger)
		},
		"a public bucket is made private": func(t *testing.T) {
			expect.OK(t, w.oncall().PutPublicAccessBlock("invoices", aws.PublicAccessBlock{}))
			w.promptlyReverted(t, block)
			w.untouched(t, bucket)
		},
		"a resource opts out": func(t *testing.T) {
			expose(t, shy)
			w.refused(t, shy, drift.PromptOptedOut)
		},
		"an exception covers other drift": func(t *testing.T) {
			exposeAfter(t, migrating, false)
			w.refused(t, migrating, drift.PromptExcepted)
		},
		"other drift would be absorbed": func(t *testing.T) {
			exposeAfter(t, sparse, true)
			w.refused(t, sparse, drift.PromptWouldAbsorb)
		},
		"the collector does not list the group": func(t *testing.T) {
			expect.OK(t, w.oncall().UpdateAssumeRolePolicy(role.Name, sandbox.Trust("AWS", "*")))
			w.refused(t, role, drift.PromptUnlisted)
		},
		"a small change waits for the poll": func(t *testing.T) {
			expect.OK(t, w.oncall().SetQueueAttributes(aws.QueueURL(queue.Name), aws.Queue{"VisibilityTimeout": "900"}))
			w.awaitIncident(t, queue, func(in drift.Incident) bool { return in.Outcome == drift.Pending })
			w.catchUp(t)
			w.notAnnotated(t, queue)
		},
	} {
		running.Go(func() { t.Run(name, scenario) })
	}
	running.Wait()
	t.Run("owners are named, and told", func(t *testing.T) { w.told(t, receivers, w.owned(t, ledger, shy)...) })
	t.Run("a bundle of it all verifies", w.verifies)
}

func (w *world) awaitIncident(t *testing.T, r sandbox.Resource, done func(drift.Incident) bool) (found drift.Incident) {
	t.Helper()
	expect.OK(t, w.Until(t.Context(), func() error {
		incidents, err := w.reporter.List(t.Context(), r)
		i := slices.IndexFunc(incidents, done)
		if i < 0 {
			return errors.Join(fmt.Errorf("%s has the incidents %+v", r.Name, incidents), err)
		}
		found = incidents[i]
		return nil
	}))
	return found
}

func (w *world) promptlyReverted(t *testing.T, r sandbox.Resource) {
	t.Helper()
	want := w.truthOf(t, r.Name, true)
	expect.OK(t, w.Settled(t.Context(), r))
	in := w.incident(t, r, drift.Reverted, want)
	// On a busy machine a request may go stale, and be made again.
	made := slices.DeleteFunc(in.Prompts, func(p drift.Prompted) bool { return p.Result == drift.PromptDeferred })
	if len(made) != 1 || made[0].Result != drift.PromptMade || made[0].Change != want.change.ID ||
		made[0].Time.Before(drift.Instant(want.change.Time)) || made[0].Time.After(want.end.Time) {
		t.Errorf("the prompts are %+v, want one between %s and %s", made, want.change.Time, want.end.Time)
	}
	live, err := w.Live(t.Context(), r)
	expect.OK(t, err)
	if live.GetGeneration() != 1 || len(in.Edits) > 0 {
		t.Errorf("the annotation passes for an edit: generation %d, edits %+v", live.GetGeneration(), in.Edits)
	}
	if told := w.run(t, "explain", in.ID); !strings.Contains(told, "asked the provider to reconcile at once") {
		t.Errorf("explain does not tell of the prompt:\n%s", told)
	}
}

func (w *world) refused(t *testing.T, r sandbox.Resource, reason drift.PromptReason) {
	t.Helper()
	in := w.awaitIncident(t, r, func(in drift.Incident) bool {
		return slices.ContainsFunc(in.Prompts, func(p drift.Prompted) bool { return p.Result != drift.PromptDeferred })
	})
	if last := in.Prompts[len(in.Prompts)-1]; last.Result != drift.PromptRefused || last.Reason != reason ||
		in.Outcome != drift.Pending {
		t.Errorf("the incident is %s with %+v, want it pending and refused as %s", in.Outcome, in.Prompts, reason)
	}
	w.notAnnotated(t, r)
}

func (w *world) notAnnotated(t *testing.T, r sandbox.Resource) {
	t.Helper()
	live, err := w.Live(t.Context(), r)
	expect.OK(t, err)
	if value, ok := live.GetAnnotations()[crossplane.AnnotationReconcile]; ok {
		t.Errorf("%s was annotated with %q", r.Name, value)
	}
}
