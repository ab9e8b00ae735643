package notify

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// private is in every URL and secret that must not be told.
const private = "T0PR1VATE"

func secretOf(seed string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(seed, 32)))
}

// load reads webhooks from a folder that also has some files.
func load(t *testing.T, content string, files map[string]string) ([]Webhook, error) {
	t.Helper()
	dir := t.TempDir()
	files["webhooks.yaml"] = content
	for name, text := range files {
		write(t, filepath.Join(dir, name), text)
	}
	return Load(filepath.Join(dir, "webhooks.yaml"))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	expect.OK(t, os.WriteFile(path, []byte(text), 0o600))
}

func hookAt(t *testing.T, name string, format Format, url, when string) Webhook {
	t.Helper()
	content := fmt.Sprintf("webhooks:\n- name: %s\n  format: %s\n  urlFile: url\n  when: %q\n", name, format, when)
	if format == CloudEvents {
		content += "  secretFile: secret\n"
	}
	hooks, err := load(t, content, map[string]string{"url": url + "/" + private + "\n", "secret": secretOf("a") + "\n"})
	expect.OK(t, err)
	return hooks[0]
}

func TestLoadAsTyped(t *testing.T) {
	t.Setenv("TEAM_URL", " https://hooks.example.com/"+private)
	hooks, err := load(t,
		"\ufeffWebhooks:\r\n\r\n- Name: Team\r\n  FORMAT: Slack\r\n  url_env: TEAM_URL\r\n---\r\nwebhooks:\r\n"+
			"  name: siem\r\n  format: CloudEvents\r\n  URL: http://siem.example.com/in\r\n  secret-file: secret\r\n",
		map[string]string{"secret": "\ufeff" + secretOf("a") + "\r\n"})
	expect.OK(t, err)
	if got := fmt.Sprint(hooks[0].Name, " ", hooks[0].Format, " ", hooks[1].Name, " ",
		hooks[1].Format); got != "team slack siem cloudevents" {
		t.Errorf("read %s", got)
	}
	if held := fmt.Sprintf("%#v", hooks); strings.Contains(held, private) || strings.Contains(held, "whsec_") {
		t.Errorf("a webhook holds its secret: %s", held)
	}
}

func TestLoadNamesTheLine(t *testing.T) {
	const slack, events = "- name: a\n  format: slack\n", "- name: a\n  format: cloudevents\n"
	const url = "https://hooks.example.com/" + private
	for name, c := range map[string]struct{ text, want string }{
		"no format":            {"- name: a\n  urlFile: url", "line 2: format is missing"},
		"another format":       {"- name: a\n  format: teams", "line 3: format is neither"},
		"no URL":               {slack, "line 2: a needs urlFile"},
		"two URLs":             {slack + "  urlFile: url\n  urlEnv: X", "line 5: both urlFile and urlEnv"},
		"a Slack URL in place": {slack + "  url: " + url, "line 4: a Slack URL is a secret"},
		"a URL for a file":     {slack + "  urlFile: " + url, "line 4: urlFile: no such file"},
		"a URL for a variable": {slack + "  urlEnv: " + url, "line 4: urlEnv names no variable"},
		"a URL for a name":     {"- name: " + url + "\n  format: slack", "line 2: name must be"},
		"a file with no URL":   {slack + "  urlFile: other", "line 4: urlFile: it holds no URL"},
		"Slack in the clear": {
			slack + "  urlFile: clear", "line 4: urlFile: a Slack URL must begin with https",
		},
		"a secret for Slack": {
			slack + "  urlFile: url\n  secretFile: secret", "line 5: Slack checks no signature",
		},
		"a password in place": {
			events + "  url: https://a:" + private + "@siem.example.com\n  secretFile: secret",
			"line 4: a URL with a password",
		},
		"no secret":         {events + "  urlFile: url", "line 2: a needs secretFile"},
		"a secret in place": {events + "  secret: " + private, `line 4: "secret" is none of`},
		"a weak secret": {
			events + "  urlFile: url\n  secretFile: other", "line 5: secretFile must hold whsec_",
		},
		"an empty secret": {
			events + "  urlFile: url\n  secretFile: empty", "line 5: secretFile must hold whsec_",
		},
		"one name twice": {
			slack + "  urlFile: url\n- name: A\n  format: slack\n  urlFile: url", `line 5: two webhooks are named "a"`,
		},
		"a misspelt variable": {
			slack + "  urlFile: url\n  when: |\n    true &&\n    ownr.name == 'x'",
			"line 7: when: undeclared reference to 'ownr'",
		},
		"a severity in quotes": {
			slack + "  urlFile: url\n  when: severity >= 'high'", "line 5: when: a severity has no quotes",
		},
		"a negation taken for a tag": {slack + "  urlFile: url\n  when: ! excepted", "line 5: when begins with !"},
	} {
		_, err := load(t, "webhooks:\n"+c.text, map[string]string{
			"url": url, "clear": "http://hooks.example.com/" + private, "other": "whsec_" + private,
			"secret": secretOf("a"), "empty": "\n",
		})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), private) {
			t.Errorf("%s: got %v, want %q and no secret", name, err, c.want)
		}
	}
}

func TestOnlyAnEmptyListMeansNone(t *testing.T) {
	for content, refused := range map[string]bool{"": true, "# to do\n": true, "webhooks: []": false} {
		if _, err := load(t, content, map[string]string{}); (err != nil) != refused {
			t.Errorf("%q gives %v", content, err)
		}
	}
}

func TestSecretsRotateWithoutARestart(t *testing.T) {
	var trusted atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if verifier, _ := standardwebhooks.NewWebhook(trusted.Load().(string)); verifier.Verify(body, r.Header) != nil {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	hook := hookAt(t, "siem", CloudEvents, server.URL, "true")
	trusted.Store(secretOf("b"))
	if err := hook.Try(t.Context(), ""); err == nil {
		t.Fatal("a signature by another secret was taken")
	}
	write(t, hook.secret.Text, secretOf("b")+"\n"+secretOf("a"))
	for _, seed := range []string{"a", "b"} {
		trusted.Store(secretOf(seed))
		expect.OK(t, hook.Try(t.Context(), ""))
	}
}

func TestErrorsKeepTheURLPrivate(t *testing.T) {
	serve := func(handle http.HandlerFunc) string {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return server.URL
	}
	elsewhere := serve(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for want, url := range map[string]string{
		"307 Temporary Redirect: no redirect": serve(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere+r.URL.Path, http.StatusTemporaryRedirect)
		}),
		"404 Not Found: channel_not_found": serve(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, "channel_not_found")
		}),
		"500 Internal Server Error": serve(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.URL.Path, http.StatusInternalServerError)
		}),
		"its answer is not valid": serve(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintln(conn, r.URL.Path)
			conn.Close()
		}),
		"by an unknown CA": untrusted.URL,
	} {
		err := hookAt(t, "team", Slack, url, "true").Try(t.Context(), "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), private) ||
			strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("got %v, want %q and no part of the URL", err, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "30": 30 * time.Second, "86400": time.Hour, "99999999999999999999999": time.Hour,
		"Mon, 02 Mar 2026 09:02:00 GMT": 2 * time.Minute, "Mon, 02 Mar 2026 08:00:00 GMT": 0,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("Retry-After %q is %s, want %s", header, got, want)
		}
	}
}
