package reporter_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/reporter"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestReview(t *testing.T) {
	t.Parallel()
	local := bus.Flags{DataDir: t.TempDir()}
	p := serving(t, "--data-dir", local.DataDir)
	publish(t, local, stillOpen("invoices"), stillOpen("logs"))
	invoices, logs := p.incidentsOf("", "invoices")[0], p.incidentsOf("", "logs")[0]
	review := func(stdin string, code int, saying string, args ...string) string {
		t.Helper()
		var said expect.Transcript
		got := cli.Run(t.Context(), "reporter", reporter.Description, &reporter.CLI{},
			append([]string{"review", "--url", p.url, "--reviewer", "compliance"}, args...),
			cli.Streams{In: strings.NewReader(stdin), Out: &said, Err: &said})
		if got != code || !strings.Contains(said.String(), saying) {
			t.Fatalf("review %q: exit code %d, want %d and %q in:\n%s", args, got, code, saying, &said)
		}
		return said.String()
	}
	listed := launch(t, "incidents", "--url", p.url, "--output", "json").exits(0, "").out.String()

	review("", 0, "No reviews yet", invoices.ID)
	review("", 1, "needs --verdict", invoices.ID, "--note", "fine")
	review("", 1, "is none of", invoices.ID, "--verdict", "fine")
	review("", 1, "http or https", invoices.ID, "--verdict", "authorized", "--ticket", "see OPS-12")
	review("", 1, "ID@REVISION", invoices.ID+"@last", "--verdict", "authorized")
	review("", 1, "unknown: no incident", invoices.ID, "unknown", "--verdict", "authorized")
	review("\n", 1, "names no incident", "-", "--verdict", "authorized")

	said := review("\ufeff"+strings.ToUpper(invoices.ID)+"\r\n\r\n", 0, "compliance (unauthenticated)",
		"-", "--verdict", "False-Positive", "--note", "two\nlines \x1b[2J")
	if strings.Count(said, "\n") != 2 || strings.Contains(said, "\x1b") {
		t.Errorf("the note did not stay text: %q", said)
	}
	review("", 1, "--replace", invoices.ID, "--verdict", "unauthorized")
	// The list was made before that review, and nothing of it is recorded.
	review(listed, 1, "judged false_positive", "-", "--verdict", "authorized", "--replace")
	review("", 0, "No reviews yet", logs.ID)
	review("", 0, `"sequence":3`, invoices.ID, logs.ID, "--verdict", "unauthorized", "--replace", "-o", "json")
	if said := review("", 0, "false_positive", invoices.ID); !strings.Contains(said, "unauthorized") {
		t.Errorf("the history lacks the second review:\n%s", said)
	}

	publish(t, local, pipelinetest.Watched("prod", 0, time.Hour))
	p.until("the incident was reopened", func() bool { return p.incidentsOf("", "logs")[0].Review.State == "reopened" })
	review("", 1, "new evidence", logs.ID+"@1", "--verdict", "authorized")
	post := route{
		http.MethodPost, "/api/v1/incidents/" + logs.ID + "/reviews", "application/json",
		`{"verdict":"authorized","revision":2,"after":3}`,
	}
	for _, want := range []int{http.StatusCreated, http.StatusConflict} {
		if got := p.call("", post); got.status != want {
			t.Errorf("%s gave %d, want %d: %s", post, got.status, want, got.body)
		}
		post.body = strings.Replace(post.body, "authorized", "unauthorized", 1)
	}
	launch(t, "audit", "--url", p.url).exits(0, "")
}
