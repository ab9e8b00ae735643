package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const signingKey = "thirty-two bytes for the webhook"

// receivers are a team's pager and Slack channel, and one that is always down.
type receivers struct {
	file string

	mu     sync.Mutex
	events []event
	slack  strings.Builder
}

type event struct {
	ID      string         `json:"id"`
	Type    string         `json:"type"`
	Subject string         `json:"subject"`
	Page    string         `json:"page"`
	Data    drift.Incident `json:"data"`
}

func receive(t *testing.T, when string) *receivers {
	t.Helper()
	dir := t.TempDir()
	r := &receivers{file: filepath.Join(dir, "webhooks.yaml")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case err != nil, request.URL.Path == "/down/"+planted:
			w.WriteHeader(http.StatusServiceUnavailable)
		case request.URL.Path == "/slack/"+planted:
			r.slack.Write(body)
		default:
			var e event
			if json.Unmarshal(body, &e) != nil || !signed(request.Header, body) {
				t.Errorf("the pager was sent no signed event: %v %s", request.Header, body)
			}
			r.events = append(r.events, e)
		}
	}))
	t.Cleanup(server.Close)
	for name, text := range map[string]string{
		"down.url": server.URL + "/down/" + planted, "slack.url": server.URL + "/slack/" + planted,
		"pager.secret": "whsec_" + base64.StdEncoding.EncodeToString([]byte(signingKey)),
		"webhooks.yaml": fmt.Sprintf(`
webhooks:
  - {name: down, format: slack, urlFile: down.url}
  - {name: slack, format: slack, urlFile: slack.url, when: '%[1]s'}
  - {name: pager, format: cloudevents, url: '%[2]s', secretFile: pager.secret, when: '%[1]s'}
`, when, server.URL),
	} {
		expect.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return r
}

// signed checks a signature as the manual says to, without the reporter's library.
func signed(header http.Header, body []byte) bool {
	mac := hmac.New(sha256.New, []byte(signingKey))
	fmt.Fprintf(mac, "%s.%s.%s", header.Get("Webhook-Id"), header.Get("Webhook-Timestamp"), body)
	return header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// told checks that the receivers heard of some closed incidents and of no others, and
// that NATS had each.
func (w *world) told(t *testing.T, r *receivers, incidents ...drift.Incident) {
	t.Helper()
	var events []event
	var slack string
	expect.OK(t, w.Until(t.Context(), func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		events, slack = slices.CompactFunc(slices.Clone(r.events), func(a, b event) bool { return a.ID == b.ID }),
			r.slack.String()
			// Its header and its summary.
		if len(events) < 2*len(incidents) || strings.Count(slack, `"text":"Closed`) < 2*len(incidents) {
			return fmt.Errorf("the pager has %+v, and Slack %s", events, slack)
		}
		return nil
	}))
	if len(events) != 2*len(incidents) {
		t.Errorf("the pager has %+v, want an opening and a closing of each of %d incidents", events, len(incidents))
	}
	published, err := w.nats.decoded()
	expect.OK(t, err)
	for _, in := range incidents {
		var types []string
		for _, e := range events {
			if e.Data.Resource == in.Resource && e.Data.Owner.Name == in.Owner.Name &&
				e.Page == w.reporter.URL+"/incidents/"+e.Data.ID {
				types = append(types, e.Type)
			}
		}
		if want := []string{"io.driftwindow.incident.opened.v1", "io.driftwindow.incident.closed.v1"}; !slices.Equal(
			types, want) {
			t.Errorf("of %s the pager has %v, want %v among %+v", in.Resource, types, want, events)
		}
		if want := fmt.Sprintf("oncall@example.com changed %s in sandbox with ModifyDBInstance",
			in.Resource); !strings.Contains(slack, want) {
			t.Errorf("%q is missing from %s", want, slack)
		}
		if subject := fmt.Sprintf("driftwindow-incidents.live.sandbox.%s.%s ",
			in.Severity, in.ID); !strings.Contains(published, subject) {
			t.Errorf("nothing was published on %s", subject)
		}
	}
	var log []byte
	expect.OK(t, w.Until(t.Context(), func() error {
		log, err = os.ReadFile(w.Log("reporter"))
		if err == nil && !strings.Contains(string(log), "cannot deliver to a webhook") {
			return fmt.Errorf("the log does not tell of the receiver that is down:\n%s", log)
		}
		return err
	}))
	if kept := string(log) + published; strings.Contains(kept, planted) || strings.Contains(kept, "whsec_") {
		t.Error("a webhook's URL or secret is in the log or on NATS")
	}
}
