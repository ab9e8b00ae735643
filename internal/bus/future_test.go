package bus_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestEvidenceOfTheFutureIsRefusedByNameAndTheRestTaken(t *testing.T) {
	t.Parallel()
	log, await := listen()
	b, _ := prepared(t, log)
	batch := calls("before", "misdated", "by a fast clock")
	batch[1].Time = time.Date(2135, 1, 2, 3, 4, 5, 0, time.UTC)
	batch[2].Time = time.Now().Add(10 * time.Minute)
	scope := drift.Scope{Source: drift.SourceCloudTrail, Account: "111122223333", Region: "eu-west-1"}
	claim := drift.Coverage{Scope: scope, Span: drift.Span{From: time.Now(), Until: batch[1].Time}}.Evidence(
		drift.ChannelLookup)
	expect.OK(t, b.Sink("prod")(t.Context(), slices.Concat(batch, []drift.Evidence{claim})))

	receives(t, consume(t, b), "before", "by a fast clock")
	await(`call \"misdated\": it is dated 2135-01-02T03:04:05Z`)
	settle(t, b, bus.Status{SetAside: 1})
}
