package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
	"github.com/driftwindow/driftwindow/internal/testutil/storetest"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

func TestNeitherAKeyNorACollectorsDigestIsStored(t *testing.T) {
	r := newRig(t)
	const address = "https://events.example.com/integration/hunter2/enqueue"
	// One comes from a collector of this release, and one from an earlier one.
	var ids []string
	for i, text := range []string{redact.Text(address), address} {
		call := pipelinetest.Bucket{Name: fmt.Sprint("bucket", i)}.Opened(hour)
		call[0].Call.Response = drift.JSON(fmt.Sprintf(`{"endpoint":%q}`, text))
		r.take(call)
		ids = append(ids, call[0].ID)
	}
	stored, err := r.store.Copies(t.Context(), ids)
	expect.OK(t, err)
	if len(stored) != 2 || stored[0].Call.Response != stored[1].Call.Response {
		t.Fatalf("got %+v, want two calls with one response", stored)
	}
	got := string(stored[0].Call.Response)
	_, d, _, found := drift.CutDigest(got)
	if !found || d.HashKey() == drift.Unkeyed || strings.Contains(got, "hunter2") {
		t.Errorf("stored %s", got)
	}
}

func TestKeysThatAnEarlierReleaseStoredAreNotShown(t *testing.T) {
	r := newRig(t)
	const value = `"https://events.example.com/integration/hunter2/enqueue"`
	b := pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	call := b.Opened(hour)
	old := replay.All(pipelinetest.Rules(t), append(b.Seen(0, true), call...), time.Time{}).Incidents[0]
	call[0].Call.Response, old.Fields[0].Observed, old.Revision, old.Revised = value, value, 1, time.Now()
	expect.OK(t, storetest.AddEvidence(t.Context(), r.store, call, time.Now()))
	expect.OK(t, storetest.AddRevisions(t.Context(), r.store, []drift.Incident{old}))

	evidence, err := r.store.Evidence(t.Context(), []string{call[0].ID})
	expect.OK(t, err)
	const want = `"https://events.example.com/integration/[redacted]/enqueue"`
	for where, got := range map[string]drift.JSON{
		"evidence": evidence[0].Call.Response, "incident": r.only(b).Fields[0].Observed,
		"revision": r.revisions(old.ID)[0].Fields[0].Observed,
	} {
		if got != want {
			t.Errorf("the %s has %s", where, got)
		}
	}
}

func TestALossThatComesLateTakesBackNoCall(t *testing.T) {
	r := newRig(t)
	const day = 24 * hour
	b := pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	r.take(b.Seen(0, true), b.Reverted(hour, 1), watched(day), pipelinetest.Read(0, day))
	r.take(b.Seen(day, true), watched(2*day), pipelinetest.Read(0, 2*day))
	for _, c := range []struct {
		service string
		want    drift.Attribution
	}{{"kms", drift.NoCall}, {"s3", drift.Awaited}} {
		loss := *pipelinetest.Read(0, 2*hour)[0].Coverage
		loss.Lost, loss.Omission, loss.Service, loss.Problem = true, drift.OmittedBySelectors, c.service, c.service
		r.take([]drift.Evidence{loss.Evidence(drift.ChannelLookup)})
		if got := r.only(b).Attribution; got != c.want {
			t.Errorf("without the calls of %s: got %s, want %s", c.service, got, c.want)
		}
	}
}
