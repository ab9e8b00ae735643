package bus_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func submission(first uint64, incidents int) bus.Submission {
	return bus.Submission{
		First: first, Time: time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC), Verdict: drift.Authorized, Note: "n",
		Ticket: "t", Reviewer: "r", Authenticated: true,
		Revisions: slices.Repeat([]bus.ReviewedRevision{{Incident: "i", ControlPlane: "prod", Revision: 2, Digest: "s"}},
			incidents),
	}
}

func reviewHead(t *testing.T, log *bus.ReviewLog) bus.ReviewHead {
	t.Helper()
	head, err := log.Head(t.Context())
	expect.OK(t, err)
	return head
}

func TestReviewLog(t *testing.T) {
	t.Parallel()
	b, js := prepared(t, quiet())
	log, err := b.ReviewLog(t.Context())
	expect.OK(t, err)
	firsts := []uint64{1, 2, 4, 7, 11}
	for i, first := range firsts {
		head := reviewHead(t, log)
		expect.OK(t, log.Append(t.Context(), head, submission(first, i+1)))
		if err := log.Append(t.Context(), head, submission(first, 1)); !errors.Is(err, bus.ErrReviewOvertaken) {
			t.Errorf("a second submission after message %d gave %v", i, err)
		}
	}
	for after, skipped := range map[uint64]int{0: 0, 1: 1, 2: 1, 3: 2, 6: 3, 9: 3, 10: 4, 14: 4, 15: 5, 99: 5} {
		got := []uint64{}
		expect.OK(t, log.Since(t.Context(), after, reviewHead(t, log), func(s bus.Submission) error {
			got = append(got, s.First)
			return nil
		}))
		if diff := cmp.Diff(firsts[skipped:], got); diff != "" {
			t.Errorf("after review %d (-want +got):\n%s", after, diff)
		}
	}

	const format1 = `{"first":1,"time":"2026-03-31T12:00:00Z","verdict":"authorized","note":"n","ticket":"t","reviewer":"r","authenticated":true,` +
		`"judged":[{"incident":"i","controlPlane":"prod","revision":2,"substance":"s"}]}`
	stream, err := js.Stream(t.Context(), "DRIFTWINDOW_REVIEWS")
	expect.OK(t, err)
	msg, err := stream.GetMsg(t.Context(), 1)
	expect.OK(t, err)
	if string(msg.Data) != format1 {
		t.Errorf("the stored format has changed to %s", msg.Data)
	}
	_, err = js.Publish(t.Context(), "driftwindow-reviews", msg.Data)
	expect.OK(t, err)
	_, err = log.Head(t.Context())
	wantError(t, err, "message 6")
}

// A cutter breaks a connection in place of passing on the first acknowledgement.
type cutter struct {
	net.Conn
	cut *atomic.Bool
}

func (c cutter) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(`"seq":`)) && c.cut.CompareAndSwap(false, true) {
		return 0, io.ErrClosedPipe
	}
	return c.Conn.Write(p)
}

func TestAReviewWhoseAcknowledgementIsLostIsRecordedOnce(t *testing.T) {
	t.Parallel()
	nats := outside(t, &server.Options{JetStream: true})
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	expect.OK(t, err)
	defer proxy.Close()
	var cut atomic.Bool
	go func() {
		for {
			client, err := proxy.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				if upstream, err := net.Dial("tcp", nats.Addr().String()); err == nil {
					defer upstream.Close()
					go func() { _, _ = io.Copy(upstream, client) }()
					_, _ = io.Copy(cutter{client, &cut}, struct{ io.Reader }{upstream})
				}
			}()
		}
	}()
	log, err := connect(t, bus.Flags{NATSURL: fmt.Sprint("nats://", proxy.Addr())}, quiet()).ReviewLog(t.Context())
	expect.OK(t, err)
	expect.OK(t, log.Append(t.Context(), reviewHead(t, log), submission(1, 1)))
	recorded := 0
	expect.OK(t, log.Since(t.Context(), 0, reviewHead(t, log), func(bus.Submission) error {
		recorded++
		return nil
	}))
	if !cut.Load() || recorded != 1 {
		t.Errorf("cut: %t; recorded %d times", cut.Load(), recorded)
	}
}
