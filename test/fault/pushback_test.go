package fault

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const (
	// The flood is more than heapLimit as JSON, and twice that as evidence.
	floodFiles, floodWrites = 100, 4000
	heapLimit               = 96 << 20
	smallStream             = 24 << 10
	// filesInHand is more than a collector reads at once and the small stream holds.
	filesInHand = 20
)

// With ClickHouse away, a trail goes on growing and its oldest files expire.
func TestAFullStreamPushesBackToTheSource(t *testing.T) {
	t.Parallel()
	r := newRig(t, &tally{}, usual())
	ro := r.newRound(t, 1)
	expect.OK(t, r.until("the stream is made small", func() error { return r.limitStream(smallStream) }))
	expect.OK(t, ro.collect())
	programs := map[string]string{
		"the collector": ro.collector.said().Ops, r.replicas[0].name: r.replicas[0].said().URL,
		r.replicas[1].name: r.replicas[1].said().URL,
	}
	before := map[string]float64{}
	for name, address := range programs {
		before[name] = r.liveHeap(t, address)
	}
	revive := r.clickHouse.kill()

	// Every file repeats one call, which is as costly to hold as distinct ones and quick to store.
	call := awstest.Event{
		ID: "flood", Time: time.Now().Add(-time.Minute), Account: ro.account, Region: ro.region,
	}.JSON()
	flood := awstest.Gzip(`{"Records":[` + strings.Repeat(call+",", floodWrites-1) + call + `]}`)
	var keys []string
	for i := range floodFiles {
		keys = append(keys, ro.input.log(100+i).Key())
		r.aws.Put(keys[i], flood)
	}

	// The stream refuses and the batch fails again and again, and nothing gathers.
	for _, failures := range []int{1, 6} {
		expect.OK(t, r.until("the stream is full and the reporter keeps trying", func() error {
			return errors.Join(r.logged("the stream takes no more", 1), r.logged(`"error":"ClickHouse`, failures))
		}))
		fetched := 0
		for _, request := range r.aws.Requests("GetObject") {
			if slices.Contains(keys, request.Subject) {
				fetched++
			}
		}
		if fetched > filesInHand {
			t.Errorf("the collector has fetched %d files that it cannot publish", fetched)
		}
		for name, address := range programs {
			grown := r.liveHeap(t, address) - before[name]
			t.Logf("the heap of %s has grown by %.0f MiB", name, grown/(1<<20))
			if grown > heapLimit {
				t.Errorf("that is more than %d MiB", heapLimit>>20)
			}
		}
	}

	r.aws.Intercept(func(request awstest.Request) *awstest.Fault {
		if request.Action == "GetObject" && slices.Contains(keys, request.Subject) {
			return &awstest.Fault{Status: http.StatusNotFound, Code: "NoSuchKey"}
		}
		return nil
	})
	revive()
	expect.OK(t, r.until("the stream is made large", func() error { return r.limitStream(1 << 30) }))
	expect.OK(t, ro.deliver(throughS3, importTrail, importKube))
	expect.OK(t, ro.settle())
	expect.OK(t, ro.check())

	c, err := client.New(r.replicas[0].said().URL)
	expect.OK(t, err)
	report, err := read(r, "the coverage", func() (coverage.Report, error) { return c.Coverage(r.ctx, drift.Filter{}) })
	expect.OK(t, err)
	if !slices.ContainsFunc(report.BlindSpots, func(spot coverage.BlindSpot) bool {
		return spot.Cause == coverage.EvidenceLost && spot.Scope.Account == ro.account
	}) {
		t.Errorf("the files that expired unread are not among the blind spots: %+v", report.BlindSpots)
	}
}

// liveHeap leaves out garbage: Go aims its next collection at twice what the last has left.
func (r *rig) liveHeap(t *testing.T, address string) float64 {
	t.Helper()
	next, err := read(r, "the heap of "+address, func() (float64, error) {
		return r.metric(address, "go_memstats_next_gc_bytes")
	})
	expect.OK(t, err)
	return next / 2
}

func (r *rig) limitStream(bytes int64) error {
	stream, err := r.js.Stream(r.ctx, evidenceStream)
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
	config.MaxBytes = bytes
	_, err = r.js.UpdateStream(r.ctx, config)
	return err
}

// logged fails unless a text is in the log so many times.
func (r *rig) logged(text string, times int) error {
	log, err := os.ReadFile(r.log.Name())
	if n := strings.Count(string(log), text); err == nil && n < times {
		err = fmt.Errorf("the log has %q %d times", text, n)
	}
	return err
}
