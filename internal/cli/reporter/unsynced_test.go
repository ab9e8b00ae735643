package reporter_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/bustest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// succeeds repeats a command that may meet a NATS which has just started.
func (p *process) succeeds(args ...string) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		command := launch(p.t, append(args, "--url", p.url)...)
		<-command.exited
		if command.code == 0 {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s keeps failing:\n%s%s\n%s", args[0], &command.out, &command.log, &p.log)
		}
	}
}

func TestLedgerEntriesAndReviewsOutlastAPowerCutOfNATS(t *testing.T) {
	t.Parallel()
	for _, keepIndex := range []bool{false, true} {
		t.Run(fmt.Sprint("the index is kept: ", keepIndex), func(t *testing.T) {
			t.Parallel()
			server := bustest.StartUnsynced(t)
			nats := bus.Flags{NATSURL: server.URL}
			flags := []string{"--data-dir", t.TempDir(), "--nats-url", server.URL, "--lease", "3s"}
			p := serving(t, flags...)
			review := func(id, note string) {
				p.succeeds("review", "--replace", "--reviewer=risk", "--verdict", "unauthorized", "--note", note, id)
			}
			evidence := publish(t, nats, stillOpen("first"))
			id := p.lists(1, evidence)[0].ID
			review(id, "synced")

			server.Sync()
			evidence = append(evidence, publish(t, nats, stillOpen("second"))...)
			p.lists(2, evidence)
			review(id, "acknowledged")
			server.PowerCut("*", keepIndex)
			evidence = append(evidence, publish(t, nats, stillOpen("third"))...)
			p.lists(3, evidence)
			review(id, "afterwards")
			p.succeeds("audit")
			explained := launch(t, "review", "--url", p.url, id).exits(0, "afterwards").out.String()
			if !strings.Contains(explained, "acknowledged") {
				t.Errorf("a review is gone:\n%s", explained)
			}

			// Entries that hold only coverage leave the ledger's size as it was.
			server.Sync()
			heartbeat := publish(t, nats, pipelinetest.Watched("staging", 0, time.Hour))
			p.until("it stored the heartbeat", func() bool {
				return strings.Contains(launch(t, "coverage", "--url", p.url).exits(0, "").out.String(), "staging")
			})
			p.stop()
			p.exits(0, "stopped")
			server.PowerCut("*", keepIndex)
			p = serving(t, flags...)
			p.succeeds("audit")
			p.lists(3, slices.Concat(evidence, heartbeat))
		})
	}
}

func TestAnImportThatNATSLostAPartOfIsABlindSpot(t *testing.T) {
	t.Parallel()
	server, quiet := bustest.StartUnsynced(t), slog.New(slog.DiscardHandler)
	collector := expect.Must(bus.Connect(t.Context(), bus.Flags{NATSURL: server.URL}, quiet))
	defer collector.Close()
	expect.OK(t, collector.Prepare(t.Context()))
	b := pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	parts := [][]drift.Evidence{
		b.Seen(0, true),
		b.Opened(5 * time.Minute),
		slices.Concat(pipelinetest.Watched("prod", 0, time.Hour), pipelinetest.Read(0, time.Hour)),
	}
	importAll := func(afterPart map[int]func()) {
		sink := collector.ImportSink("prod")
		for i, part := range parts {
			for j := range part {
				part[j].Origin.Channel = drift.ChannelFile
			}
			expect.OK(t, sink(t.Context(), part))
			if event := afterPart[i]; event != nil {
				event()
			}
		}
	}
	importAll(map[int]func(){0: server.Sync, 1: func() { server.PowerCut("*", false) }})

	p := serving(t, "--data-dir", t.TempDir(), "--nats-url", server.URL)
	blindSpots := func() string {
		from, to := pipelinetest.At(time.Minute).Format(time.RFC3339), pipelinetest.At(time.Hour).Format(time.RFC3339)
		return launch(t, "coverage", "--url", p.url, "--from", from, "--to", to).exits(0, "").out.String()
	}
	const remedy = "run the same collector import again"
	p.until("both sources were blind spots", func() bool { return strings.Count(blindSpots(), remedy) >= 2 })
	p.lists(0, nil)

	importAll(nil)
	p.lists(1, slices.Concat(parts...))
	p.until("the blind spots were gone", func() bool { return !strings.Contains(blindSpots(), remedy) })
	p.succeeds("audit")
}
