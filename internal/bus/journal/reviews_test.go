package journal_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func connect(t *testing.T, flags bus.Flags) *bus.Bus {
	t.Helper()
	b, err := bus.Connect(t.Context(), flags, slog.New(slog.DiscardHandler))
	expect.OK(t, err)
	t.Cleanup(b.Close)
	return b
}

func submission(first uint64, incidents int) journal.Submission {
	return journal.Submission{
		First: first, Time: time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC), Verdict: drift.Authorized, Note: "n",
		Ticket: "t", Reviewer: "r", Authenticated: true,
		Revisions: slices.Repeat(
			[]journal.ReviewedRevision{{Incident: "i", ControlPlane: "prod", Revision: 2, Digest: "s"}},
			incidents),
	}
}

func reviewHead(t *testing.T, log *journal.ReviewLog) journal.ReviewHead {
	t.Helper()
	head, err := log.Head(t.Context())
	expect.OK(t, err)
	return head
}

func TestReviewLog(t *testing.T) {
	t.Parallel()
	b := connect(t, embeddedtest.NATS(t))
	js := b.JetStream()
	log, err := journal.OpenReviewLog(t.Context(), b)
	expect.OK(t, err)
	firsts := []uint64{1, 2, 4, 7, 11}
	for i, first := range firsts {
		head := reviewHead(t, log)
		expect.OK(t, log.Append(t.Context(), head, submission(first, i+1)))
		if err := log.Append(t.Context(), head, submission(first, 1)); !errors.Is(err, journal.ErrReviewOvertaken) {
			t.Errorf("a second submission after message %d gave %v", i, err)
		}
	}
	for after, skipped := range map[uint64]int{0: 0, 1: 1, 2: 1, 3: 2, 6: 3, 9: 3, 10: 4, 14: 4, 15: 5, 99: 5} {
		got := []uint64{}
		expect.OK(t, log.Since(t.Context(), after, reviewHead(t, log), func(s journal.Submission) error {
			got = append(got, s.First)
			return nil
		}))
		if diff := cmp.Diff(firsts[skipped:], got); diff != "" {
			t.Errorf("after review %d (-want +got):\n%s", after, diff)
		}
	}

	const format1 = `{"first":1,"time":"2026-03-31T12:00:00Z","verdict":"authorized","note":"n","ticket":"t",` +
		`"reviewer":"r","authenticated":true,` +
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
	if err == nil || !strings.Contains(err.Error(), "message 6") {
		t.Errorf("a message with no format gave %v", err)
	}
}
