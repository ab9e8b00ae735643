package reporter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/reporter"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

const approval = `exceptions:
- name: website
  when: resource.name == "website" && change.role.endsWith(":role/admin")
  reason: It is public by design
  expires: 2200-01-01
  approvedBy: security@example.com
`

func TestEmptyingTheQueue(t *testing.T) {
	t.Parallel()
	local, policy := bus.Flags{DataDir: t.TempDir()}, filepath.Join(t.TempDir(), "policy.yaml")
	expect.OK(t, os.WriteFile(policy, []byte(approval), 0o600))
	p := serving(t, "--data-dir", local.DataDir, "--policy", policy)
	const many = review.MaxIncidents + 1
	evidence := slices.Concat(stillOpen("website"), stillOpen("gone"), stillOpen("legacy"))
	for i := range many {
		b := pipelinetest.Bucket{Plane: "prod", Name: fmt.Sprint("scratch-", i)}
		opened := b.Opened(time.Minute)
		opened[0].Call.Actor = drift.Actor{
			Name: "job", ARN: "arn:aws:iam::111122223333:user/job", Channel: drift.ToolCLI,
		}
		if i == 0 {
			opened[0].Call.Actor.Name = "compliance"
		}
		evidence = slices.Concat(evidence, b.Seen(0, true), opened)
	}
	publish(t, local, evidence)

	run := func(stdin string, code int, args ...string) string {
		t.Helper()
		var out, errs expect.Transcript
		got := cli.Run(t.Context(), "reporter", reporter.Description, &reporter.CLI{}, append(args, "--url", p.url),
			cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &errs})
		if got != code {
			t.Fatalf("%q: exit code %d, want %d:\n%s", args, got, code, &errs)
		}
		if code != 0 {
			return errs.String()
		}
		return out.String()
	}
	says := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
				t.Errorf("%q is not in:\n%.3000s", part, text)
			}
		}
	}
	list := func(filters ...string) string {
		t.Helper()
		return run("", 0, append([]string{"incidents", "-o", "json"}, filters...)...)
	}
	count := func(filters ...string) int { return strings.Count(list(filters...), "\n") }
	p.until("all were recorded", func() bool { return count() == many+3 })
	awaiting := []string{"--review", "unreviewed,reopened"}

	says(run("", 0, "incidents", "--group-by", "Actor"), "500 500 500 500 0", "3 3 2 2 1", "504 504 503 503 1")
	says(run("", 0, "incidents", "--group-by", "exception", "-o", "csv"), "website,website,1,1,1,0,1,0,0,1,0,")
	says(run("", 1, "incidents", "--not", "role"), "role is negated and has no value")
	expect.Equal(t, "not excepted, and not by the command line",
		2, count("--channel", "cli", "--not", "channel,excepted"))

	// The reviewer's own change is the last of a list that takes two requests.
	byJob := list("--actor", "job")
	bulk := []string{"review", "-", "--verdict", "authorized", "--ticket", "CHG-7", "--reviewer", "compliance"}
	says(run(byJob+list("--actor", "compliance"), 1, bulk...), "nothing was recorded", "own change")
	expect.Equal(t, "awaiting review after a refusal", many+2, count(awaiting...))
	bulk[len(bulk)-1] = "auditor"
	run(list("--channel", "cli"), 0, bulk...)
	expect.Equal(t, "with the ticket", many, count("--ticket", "chg-7"))

	website, gone, legacy := p.incidentsOf("", "website")[0], p.incidentsOf("", "gone")[0],
		p.incidentsOf("", "legacy")[0]
	says(run("", 1, "review", website.ID, "--verdict", "unauthorized"), `approved by "security@example.com"`,
		"--replace")
	says(run("", 0, "review", gone.ID, "--verdict", "unauthorized", "--ended", "2026-03-02 10:00",
		"--note", "The account was closed", "--reviewer", "auditor"), "unauthorized", "ended at 2026-03-02 10:00:00")
	run("", 0, "review", legacy.ID, "--accept-until", "2200-01-01", "--note", "Being replaced", "--reviewer", "auditor")
	says(run("", 1, "review", legacy.ID, "--ended", "now", "--note", "Replaced"), "accepted until 2200", "--replace")

	expect.Equal(t, "awaiting review at the end", 0, count(awaiting...))
	expect.Equal(t, "still open", many+3, count("--open"))
	expect.Equal(t, "the attested window", gone.Window, p.incidentsOf("", "gone")[0].Window)
	says(run("", 0, "incidents", "--search", "account closed"), "by the word of auditor (unauthenticated)")
	says(run("", 0, "incidents", "--name", "gone", "-o", "csv"), ",attested,true,2026-03-02T10:00:00.000Z,,auditor,")
	says(run("", 0, "explain", gone.ID), "by the word of auditor", "The account was closed")
	says(run("", 0, "explain", website.ID), "approved by security@example.com")
	says(p.call("", reading("/metrics")).body,
		`driftwindow_incidents_overdue{class="attested",control_plane="prod",severity="high"} 1`,
		`driftwindow_incidents_overdue{class="live",control_plane="prod",severity="high"} 0`)

	bundle := filepath.Join(t.TempDir(), "bundle")
	run("", 0, "audit")
	run("", 0, "bundle", bundle)
	says(launch(t, "verify", bundle).exits(0, "").out.String(), "Verified: 504 incidents",
		"Approved 1 incident under website, which security@example.com approved until 2200-01-01",
		"Attested 2 incidents still open")
	says(string(expect.Must(os.ReadFile(filepath.Join(bundle, "report.html")))),
		"standing approval website, by security@example.com", "accepted until 2200-01-01 00:00:00, by the word of")
}
