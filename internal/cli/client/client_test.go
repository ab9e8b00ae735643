package client_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func list(t *testing.T, address string, f drift.Filter) (ids []string, _ error) {
	t.Helper()
	c, err := client.New(address)
	if err != nil {
		return nil, err
	}
	for in, err := range c.Incidents(t.Context(), f, "") {
		if err != nil {
			return ids, err
		}
		ids = append(ids, in.ID)
	}
	return ids, nil
}

func TestIncidentsPagesThroughEverythingWithTheFilter(t *testing.T) {
	filter := drift.Filter{
		From: time.Date(2026, 3, 2, 1, 0, 0, 0, time.FixedZone("", 3600)), ControlPlane: "prod",
		Actor: "a&b=c", Outcomes: []drift.Outcome{drift.Pending, drift.Paused}, Withdrawn: true,
	}
	want := url.Values{
		"from": {"2026-03-02T00:00:00Z"}, "controlPlane": {"prod"}, "actor": {"a&b=c"}, "outcome": {"pending,paused"},
		"withdrawn": {"true"},
	}
	pages := map[string]string{
		"":  `{"incidents":[{"id":"a"},{"id":"b"}],"next":"2"}`,
		"2": `{"incidents":[],"next":"3"}`,
		"3": `{"incidents":[{"id":"c","addedLater":1}]}`,
	}
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		fmt.Fprint(w, pages[query.Get("cursor")])
		query.Del("cursor")
		query.Del("limit")
		if diff := cmp.Diff(want, query); diff != "" || r.URL.Path != "/drift/api/v1/incidents" {
			t.Errorf("request for %s (-want +got):\n%s", r.URL.Path, diff)
		}
	})
	for _, address := range []string{
		server.URL + "/drift", " " + strings.TrimPrefix(server.URL, "http://") + "/drift/",
	} {
		if ids, err := list(t, address, filter); err != nil || !cmp.Equal(ids, []string{"a", "b", "c"}) {
			t.Errorf("%q gave %v, %v", address, ids, err)
		}
	}
}

func TestFailuresAreOneClearLine(t *testing.T) {
	answering := func(status int, body string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}).URL
	}
	hangsUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	cases := map[string]struct{ address, want string }{
		"nobody answers": {
			strings.Replace(hangsUp.URL, "//", "//user:hunter2@", 1), "start reporter serve, or pass --url",
		},
		"not HTTP":             {"nats://user:hunter2@", "not an HTTP address"},
		"a web page":           {answering(http.StatusOK, "<html>\n</html>"), "not a working reporter"},
		"other JSON":           {answering(http.StatusOK, `{"status":"ok"}`), "no list of incidents"},
		"a proxy's error page": {answering(http.StatusBadGateway, "<html>\n</html>"), "502 Bad Gateway"},
		"the API's refusal": {
			answering(http.StatusUnprocessableEntity,
				`{"detail":"validation failed","errors":[{"location":"query.kind","message":"too long"}]}`),
			"validation failed: query.kind too long",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := list(t, c.address, drift.Filter{})
			if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, "\n") ||
				strings.Contains(got, "hunter2") {
				t.Errorf("error is %q, want one line with %q and no password", got, c.want)
			}
		})
	}
}

func TestAnIDStaysOnePathSegment(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, `{"id":%q}`, r.RequestURI) })
	c, err := client.New(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	got, err := c.Incident(t.Context(), "../coverage?x")
	if want := "/api/v1/incidents/..%2Fcoverage%3Fx"; err != nil || got.ID != want {
		t.Errorf("requested %q (%v), want %q", got.ID, err, want)
	}
}
