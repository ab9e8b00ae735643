package client_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/cli/client"
)

func TestATokenGoesOnlyToItsReporter(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id":"given:%s"}`, r.Header.Get("Authorization"))
	})
	reporter := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer token" {
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		}
	})
	c, err := client.New(reporter.URL)
	if err == nil {
		err = c.UseToken("token")
	}
	if err != nil {
		t.Fatal(err)
	}
	if in, err := c.Incident(t.Context(), "id"); err != nil || in.ID != "given:" {
		t.Errorf("after a redirect: %q, %v", in.ID, err)
	}

	c, err = client.New("drift.example.com:8470")
	if err == nil {
		err = c.UseToken("token")
	}
	if !strings.Contains(fmt.Sprint(err), "https://") {
		t.Errorf("a token for plain HTTP gave %v", err)
	}
}
