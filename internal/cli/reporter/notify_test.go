package reporter_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func TestServeTellsWebhooks(t *testing.T) {
	t.Parallel()
	var posts expect.Transcript
	slack := httptest.NewServer(
		http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&posts, r.Body) }))
	defer slack.Close()
	dir := t.TempDir()
	file, local := filepath.Join(dir, "webhooks.yaml"), bus.Flags{DataDir: filepath.Join(dir, "data")}
	for name, text := range map[string]string{
		file: "webhooks:\n- {name: team, format: slack, urlFile: team.url, when: " +
			"severity >= high}",
		filepath.Join(dir, "team.url"): slack.URL + "/T0PR1VATE",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	launch(t, "webhook", "--webhooks", file).exits(0, "team: slack")
	launch(t, "webhook", "--webhooks", file, "other").exits(1, "there are team")
	if posts.String() != "" {
		t.Fatalf("checking the file sent %s", &posts)
	}
	launch(t, "webhook", "--webhooks", file, "Team").exits(0, "took an opening and a closing")

	p := serving(t, "--data-dir", local.DataDir, "--webhooks", file)
	p.logged("webhook")
	in := p.lists(1, publish(t, local, stillOpen("invoices")))[0]
	p.until("Slack was told", func() bool {
		return strings.Contains(posts.String(), "<"+p.url+"/incidents/"+in.ID+"|")
	})
	publish(t, local, pipelinetest.Bucket{Plane: "prod", Name: "invoices"}.Closed(5*time.Minute+30*time.Second))
	p.until("Slack heard of the end", func() bool {
		return strings.Contains(posts.String(), "Closed: high drift on BucketPublicAccessBlock/invoices")
	})
	p.stop()
	p.exits(0, "stopped")
	if strings.Contains(p.log.String(), "T0PR1VATE") {
		t.Errorf("the URL is in the log:\n%s", &p.log)
	}
}
