package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/reporter"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

const standingApproval = `exceptions:
- name: publisher
  when: change.role == "arn:aws:iam::111122223333:role/publisher"
  reason: The publisher opens the website's bucket
  expires: 2200-01-01
  approvedBy: security@example.com
`

// TestTheWholeJob follows docs/review.md against reporter serve, on the first quarter of 2026.
func TestTheWholeJob(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	origin := serveQuarter(t, folder)
	b := newBrowser(t, httputil.NewSingleHostReverseProxy(origin))
	expect.OK(t, chromedp.Do(b.tab, chromedp.EmulateViewport(1280, 800)))
	openQuarter := func(section, button string) {
		t.Helper()
		b.click(t, http.StatusOK, section)
		b.fill(t, "from", "2026-01-01", "to", "2026-03-31")
		b.click(t, http.StatusOK, button)
	}

	t.Log("see what was watched")
	b.open(t, "/")
	openQuarter("Coverage", "Apply")
	b.says(t, "Blind spots", "The record begins at 2026-03-02")

	t.Log("group the queue, which a standing approval has shortened")
	openQuarter("Incidents", "Apply")
	b.says(t, "7 incidents", "Approved")
	b.unfold(t)
	b.tick(t, "unreviewed")
	b.tick(t, "reopened")
	b.fill(t, "sort", "-severity")
	b.click(t, http.StatusOK, "Apply")
	queue := eval[string](t, b, "location.pathname + location.search")
	b.click(t, http.StatusOK, "Actor")
	b.says(t, "6 incidents in 2 groups", "!publisher")
	b.checkLayout(t)

	t.Log("judge a group")
	b.click(t, http.StatusOK, "deploy")
	b.click(t, http.StatusOK, "Review all on this page")
	b.fill(t, "ticket", "CHG-1042")
	b.judge(t, http.StatusOK, drift.Authorized)
	b.says(t, "Your verdict stands on 3 incidents")

	t.Log("read a grave incident")
	b.open(t, queue)
	b.click(t, http.StatusOK, "invoices")
	b.says(t, "oncall@example.com changed blockPublicAcls")
	b.judge(t, http.StatusOK, drift.Unauthorized)
	b.click(t, http.StatusOK, "Back to the list")

	t.Log("attest one window, and accept another")
	for _, c := range []struct{ name, verdict, when string }{
		{"gone", "attested", "2026-03-10 14:00"}, {"vendor", "accepted", "2200-01-01"},
	} {
		b.click(t, http.StatusOK, c.name)
		b.unfold(t)
		b.tick(t, c.verdict)
		b.fillIn(t, "#attest", "when", c.when, "note", "As the owner says", "reviewer", "auditor")
		b.click(t, http.StatusOK, "Record my word")
		b.says(t, "As the owner says", "Still open")
		b.click(t, http.StatusOK, "Back to the list")
	}
	b.says(t, "No incident matches")

	t.Log("scope, sample and sign")
	openQuarter("Inventory", "Apply")
	b.says(t, "8 managed resources", "7 with an incident")
	b.checkLayout(t)
	b.checkExports(t)
	openQuarter("Incidents", "Apply")
	b.unfold(t)
	b.fill(t, "sample", "3", "seed", "Audit 2026")
	b.click(t, http.StatusOK, "Apply")
	sample := eval[[]string](t, b, `[...document.querySelectorAll(".pick input")].map(box => box.value)`)
	b.checkExports(t)
	openQuarter("Sign-off", "Show")
	b.checkLayout(t)
	b.fill(t, "reviewer", "compliance")
	b.click(t, http.StatusOK, "Sign off")
	b.says(t, "was signed off", "compliance", "Awaiting review 0")
	b.checkLayout(t)

	t.Log("hand it over")
	bundle := filepath.Join(folder, "q1")
	command(t, "audit", "--url", origin.String())
	command(t, "bundle", "--url", origin.String(), "--from", "2026-01-01", "--to", "2026-04-01", bundle)
	verified := answer{body: command(t, "verify", "--key", filepath.Join(folder, "ledger.pub"),
		"--sample", "3", "--seed", "Audit 2026", bundle)}
	verified.text = verified.body
	verified.expect(t, 0, "7 incidents", "8 managed resources", "compliance", "security@example.com")
	drawn := verified.all(`([0-9a-f]{16})  BucketPublicAccessBlock`)
	expect.Equal(t, "the size of the sample", 3, len(drawn))
	expect.Equal(t, "the auditor's sample", slices.Sorted(slices.Values(sample)), slices.Sorted(slices.Values(drawn)))
	expect.Equal(t, "faults", nil, b.takeFaults())
}

// checkExports checks that the page's exports can be downloaded.
func (b *browser) checkExports(t *testing.T) {
	t.Helper()
	links := eval[[]string](t, b, `[...document.querySelectorAll(".exports a")].map(a => a.href)`)
	if len(links) == 0 {
		t.Error("the page has no exports")
	}
	for _, link := range links {
		response, err := http.Get(link)
		expect.OK(t, err)
		_, err = io.Copy(io.Discard, response.Body)
		expect.OK(t, errors.Join(err, response.Body.Close()))
		expect.Equal(t, link, http.StatusOK, response.StatusCode)
	}
}

// quarterEvidence has a resource that never drifts, five that are reverted and two that stay open.
func quarterEvidence() []drift.Evidence {
	const m = time.Minute
	evidence := slices.Concat(pipelinetest.Watched("prod", 0, 60*m), pipelinetest.Read(0, 60*m),
		pipelinetest.Bucket{Plane: "prod", Name: "quiet"}.Seen(0, true))
	roles := map[string]string{"website": "publisher", "build-1": "deploy", "build-2": "deploy", "build-3": "deploy"}
	for _, name := range []string{"website", "build-1", "build-2", "build-3", "invoices", "gone", "vendor"} {
		b := pipelinetest.Bucket{Plane: "prod", Name: name}
		opened := b.Opened(5 * m)
		if roles[name] != "" {
			opened[0].Call.Actor = drift.Actor{
				Name: roles[name], Role: "arn:aws:iam::111122223333:role/" + roles[name],
				ARN: fmt.Sprintf("arn:aws:sts::111122223333:assumed-role/%s/%[1]s", roles[name]),
			}
			opened[0] = opened[0].Call.Evidence(opened[0].Time, drift.ChannelLookup)
		}
		evidence = slices.Concat(evidence, b.Seen(0, true), opened)
		if name != "gone" && name != "vendor" {
			evidence = slices.Concat(evidence, b.Closed(10*m+time.Second), b.Reverted(10*m, 1))
		}
	}
	return evidence
}

// serveQuarter runs reporter serve on a data folder, and returns its address once it has the quarter's incidents.
func serveQuarter(t *testing.T, folder string) *url.URL {
	t.Helper()
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	expect.OK(t, os.WriteFile(policy, []byte(standingApproval), 0o600))
	args := []string{
		"serve", "--listen", "127.0.0.1:0", "--data-dir", folder, "--policy", policy, "--poll-interval", "10m",
		"--clickhouse-library", embeddedtest.Library(t), "--provider-principal", pipelinetest.Provider,
	}
	var log sharedText
	running, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		cli.Run(t.Context(), "reporter", reporter.Description, &reporter.CLI{}, args, cli.Streams{Out: &log, Err: &log})
	}()
	t.Cleanup(func() { <-running.Done() })
	await := func(holds func() bool) {
		for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
			if running.Err() != nil || time.Now().After(deadline) {
				t.Fatalf("the reporter did not get ready:\n%s", &log)
			}
		}
	}
	await(func() bool { return strings.Contains(log.String(), `"leading"`) })
	address := regexp.MustCompile(`"url":"([^"]+)`).FindStringSubmatch(log.String())[1]

	nats, err := bus.Connect(t.Context(), bus.Flags{DataDir: folder}, slog.New(slog.DiscardHandler))
	expect.OK(t, err)
	defer nats.Close()
	expect.OK(t, nats.Sink("prod")(t.Context(), quarterEvidence()))
	await(func() bool {
		list := command(t, "incidents", "--url", address, "--output", "json")
		return strings.Count(list, `"outcome":"reverted"`) == 5 && strings.Count(list, `"outcome":"unenforced"`) == 2
	})
	return expect.Must(url.Parse(address))
}

// command returns what a command of the reporter prints, which must succeed.
func command(t *testing.T, args ...string) string {
	t.Helper()
	var out, log sharedText
	code := cli.Run(t.Context(), "reporter", reporter.Description, &reporter.CLI{}, args,
		cli.Streams{Out: &out, Err: &log})
	if code != 0 {
		t.Fatalf("%q: exit code %d:\n%s%s", args, code, &out, &log)
	}
	return out.String()
}

// sharedText can be read while it is written.
type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}
