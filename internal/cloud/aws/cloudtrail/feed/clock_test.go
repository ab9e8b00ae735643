package feed_test

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail/feed"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
)

// A redated client makes AWS's clock seem ahead, as it does to a collector whose own is behind.
type redated struct{ ahead time.Duration }

func (c redated) Do(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultClient.Do(r)
	if err == nil {
		response.Header.Set("Date", time.Now().Add(c.ahead).UTC().Format(http.TimeFormat))
	}
	return response, err
}

func (w *world) startRedated(ahead time.Duration) (feeds *feed.Feeds, stop func()) {
	w.t.Helper()
	cfg := w.Config()
	cfg.HTTPClient = redated{ahead}
	feeds, err := feed.Open(w.t.Context(), cfg, feed.Options{Lookup: lookups(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		w.t.Fatal(err)
	}
	return feeds, w.run(feeds)
}

func TestAFastClockReportsOnlyWhatHasSettledByAWSs(t *testing.T) {
	w := newWorld(t)
	w.startRedated(-10 * time.Minute)
	w.await("a report of coverage", func() bool { return len(w.read(awstest.Account)) > 0 })
	if until := w.read(awstest.Account)[0].Until; time.Since(until) < overlap+10*time.Minute-2*time.Second {
		t.Errorf("reported up to %s, which by AWS's clock is within the overlap", until)
	}
}

func TestACheckpointOfTheFutureDoesNotStopTheReading(t *testing.T) {
	w := newWorld(t)
	feeds, stop := w.startRedated(48 * time.Hour)
	w.settle(feeds)
	stop()
	w.Record(awstest.Event{ID: "since", Time: ago(time.Hour)})
	w.start(feed.Options{Lookup: lookups()})
	w.awaitCalls("since")
}
