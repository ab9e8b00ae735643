package access_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestARefusalIsAPageOnlyForABrowser(t *testing.T) {
	h := guard(t, access.Flags{}, io.Discard)
	for accept, want := range map[string]string{
		"text/html,*/*;q=0.8": "text/html; charset=utf-8", "*/*": "application/problem+json",
	} {
		w := ask(h, http.MethodGet, "http://drift.example.com/", http.Header{"Accept": {accept}})
		gives(t, w, http.StatusForbidden, "answers only as localhost")
		expect.Equal(t, "the type for "+accept, want, w.Header().Get("Content-Type"))
	}
}
