package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/expect"
	"github.com/driftwindow/driftwindow/internal/pipeline/pipelinetest"
	"github.com/driftwindow/driftwindow/internal/redact"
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
	if _, d, _, found := drift.CutDigest(got); !found || d.HashKey() == drift.Unkeyed || strings.Contains(got, "hunter2") {
		t.Errorf("stored %s", got)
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
