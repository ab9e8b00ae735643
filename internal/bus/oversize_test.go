package bus_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestOversizedEvidenceBecomesABlindSpot(t *testing.T) {
	t.Parallel()
	b := connect(t, bus.Flags{NATSURL: outside(t, &server.Options{JetStream: true}).ClientURL()}, quiet())
	expect.OK(t, b.Prepare(t.Context()))
	sink := b.SkipOversized(b.Sink("prod"))
	wantError(t, sink(t.Context(), calls("")), "no ID")

	huge := bulky("huge", 2<<20)
	expect.OK(t, sink(t.Context(), []drift.Evidence{huge, calls("small")[0]}))
	var got []drift.Evidence
	for batches := consume(t, b); len(got) < 2; {
		got = append(got, <-batches...)
	}
	spot := got[1].Coverage
	if got[0].ID != "small" || spot == nil || !spot.Lost || spot.Scope.Account != huge.Call.Account ||
		!spot.From.Equal(huge.Time) || !strings.Contains(spot.Problem, `"huge" is too large`) {
		t.Errorf("got %q and %+v", got[0].ID, spot)
	}
}
