package web_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// behindGate returns the pages as reporter serve has them without sign-in.
func (r *rig) behindGate(t *testing.T) http.Handler {
	t.Helper()
	gate, err := access.New(t.Context(), access.Flags{}, slog.New(slog.DiscardHandler))
	expect.OK(t, err)
	return gate.Guard(r.handler)
}

func (r *rig) testErrors(t *testing.T, b *browser) {
	for _, c := range []struct {
		path   string
		status int64
		says   string
	}{
		{"/api/v1/exports/report.html?from=2200-01-01T00:00:00Z", http.StatusUnprocessableEntity, "begun"},
		{"/api/v1/exports/incidents.csv?q=" + strings.Repeat("x", 600), http.StatusUnprocessableEntity, "q expected"},
		{"/api/v1/incidents/none/evidence", http.StatusNotFound, "no incident ever had this ID"},
	} {
		b.load(t, c.status, chromedp.Navigate(b.origin+c.path))
		b.says(t, c.says, "Go to the overview", `!"status"`)
		expect.Equal(t, "the type", "text/html", eval[string](t, b, "document.contentType"))
		r.ask(t, reviewer(), c.path, nil).expect(t, int(c.status), `"status":`)
	}
}
