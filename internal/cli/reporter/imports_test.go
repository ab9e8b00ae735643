package reporter_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestFromAWrongImportToTheAuditor(t *testing.T) {
	t.Parallel()
	local, dir := bus.Flags{DataDir: t.TempDir()}, t.TempDir()
	p := serving(t, "--data-dir", local.DataDir, "--retention", "forever")
	command := func(args ...string) *process { return launch(t, append(args, "--url", p.url)...) }
	b := pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	live := publish(t, local, b.Seen(0, true), pipelinetest.Watched("prod", 0, time.Hour))
	wrong := slices.Concat(b.Opened(time.Minute), pipelinetest.Read(0, time.Hour))
	for i := range wrong {
		wrong[i].Origin = drift.Origin{Channel: drift.ChannelFile, Import: "bad"}
	}
	invented := p.lists(1, slices.Concat(live, publish(t, local, wrong)))[0]
	before, after := filepath.Join(dir, "before"), filepath.Join(dir, "after")
	command("bundle", before).exits(0, "Wrote 1 incident")
	const firstHour = "/api/v1/coverage?from=2026-03-02T09:10:00Z&to=2026-03-02T09:50:00Z"
	unread := func() bool { return !strings.Contains(p.call("", reading(firstHour)).body, `"blindSpots":[]`) }
	expect.Alike(t, "a blind spot while the import stands", false, unread())

	const reason = "Of <another> account"
	command("imports").exits(0, "prod/bad").exits(0, "stands")
	command("retract", "prod/bad", "--reason", " ").exits(1, "give the reason")
	command("retract", "prod/typo", "--reason", reason).exits(1, "reporter imports lists them")
	command("retract", "prod/bad", "--reason", reason, "--reviewer", pipelinetest.Person).
		exits(1, "nobody can clear their own change")
	command("retract", "prod/bad", "--reason", reason, "--reviewer", "ada").
		exits(0, "1 fact, and 1 span of coverage. Incidents withdrawn or revised: 1.")
	command("retract", "prod/bad", "--reason", reason).exits(1, "retracted already")
	command("imports").exits(0, "retracted by ada")
	p.lists(0, live)
	expect.Alike(t, "a blind spot after the retraction", true, unread())

	command("audit").exits(0, "as the ledger says")
	command("bundle", after).exits(0, "Wrote 0 incidents")
	launch(t, "verify", "--since", before, after).exits(0, "Derived").exits(0,
		"ada retracted the import prod/bad: "+reason)
	launch(t, "verify", before).exits(0, "Verified: 1 incident")
	for name, page := range map[string]string{
		"the incident's page": p.call("", reading("/incidents/"+invented.ID)).body,
		"the coverage page":   p.call("", reading("/coverage?from=2026-03-01")).body,
		"the bundle's report": string(expect.Must(os.ReadFile(filepath.Join(after, "report.html")))),
	} {
		if !strings.Contains(page, "Of &lt;another&gt; account") {
			t.Errorf("%s does not give the reason as text:\n%s", name, page)
		}
	}
	expect.OK(t, os.WriteFile(filepath.Join(after, "retractions.jsonl"), nil, 0o600))
	launch(t, "verify", after).exits(1, "retraction prod%2Fbad")
}

func TestOnlyTheLastImportOfOnesOwnChangeNeedsAnotherReviewer(t *testing.T) {
	t.Parallel()
	local := bus.Flags{DataDir: t.TempDir()}
	p := serving(t, "--data-dir", local.DataDir, "--retention", "forever")
	b := pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	var imported []drift.Evidence
	for _, name := range []string{"1", "2"} {
		call := b.Opened(time.Minute)
		call[0].Origin = drift.Origin{Channel: drift.ChannelFile, Import: name}
		imported = publish(t, local, call)
	}
	p.lists(1, slices.Concat(imported, publish(t, local, b.Seen(0, true), pipelinetest.Watched("prod", 0, time.Hour))))
	retract := func(name string) *process {
		return launch(t, "retract", name, "--reason", "Wrong", "--reviewer", pipelinetest.Person, "--url", p.url)
	}
	retract("prod/1").exits(0, "Incidents withdrawn or revised: 0.")
	retract("prod/2").exits(1, "nobody can clear their own change")
}
