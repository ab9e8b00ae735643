package correlate_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestEvidenceThatIsAddedApartIsReadTogether(t *testing.T) {
	t.Parallel()
	const strays = 4000
	w := simulate(4, []*subject{queueSubject(false)})
	rules := newRules(t, w.poll)
	want := replay.All(rules, w.evidence, w.now)
	alone, _ := rules.Resource(w.whole.Resource.ID(), nil, w.evidence, want.Coverage)
	if len(alone.Incidents) == 0 {
		t.Fatal("the history has no incident")
	}

	mixed := slices.Concat(w.evidence, w.evidence)
	for i := range strays {
		call := drift.Call{
			EventID: fmt.Sprint("stray-", i), Source: "sqs.amazonaws.com", Name: "DeleteQueue",
			Request: object{"queueUrl": fmt.Sprint(queueURL, i%100)}.json(),
		}
		mixed = append(mixed, call.Evidence(origin(), drift.ChannelFile))
	}
	w.rand.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	index := replay.NewIndex(rules, w.now)
	var adding sync.WaitGroup
	for batch := range slices.Chunk(mixed, 1000) {
		adding.Go(func() { expect.OK(t, index.Add(t.Context(), batch)) })
	}
	adding.Wait()

	got := index.Report()
	expect.Alike(t, "incidents", alone.Incidents, got.Incidents)
	expect.Equal(t, "unmatched calls", len(want.Unmatched)+strays, len(got.Unmatched))

	cited, found := map[string]bool{}, map[string]bool{}
	got.Incidents = got.Incidents[:1]
	for _, c := range got.Incidents[0].Evidence {
		cited[c.ID] = true
	}
	for _, e := range got.Cited() {
		found[e.ID] = true
	}
	expect.Equal(t, "the cited evidence", cited, found)
}

func TestLaterEvidenceIsIgnored(t *testing.T) {
	tl := newTimeline(t)
	role := tl.role()
	tl.at("20m")
	update := drift.Event{
		Resource: role.Resource, Name: "app.1", Reason: drift.ReasonUpdated, Count: 1, First: tl.now, Last: tl.now,
	}
	listed := update
	listed.Listed = true
	tl.add(listed.Evidence(tl.now, drift.ChannelWatch))
	cut := tl.at("20m1s").now
	if len(tl.report().Incidents) != 1 {
		t.Fatal("the listed Event alone gives no incident")
	}

	tl.at("20m2s").add(update.Evidence(tl.now, drift.ChannelWatch))
	tl.queue()
	tl.setTimeout(drift.Actor{Name: "root"}, "5")
	tl.now = cut
	got := tl.report()
	expect.Equal(t, "resources", 1, len(got.Resources))
	expect.Equal(t, "unmatched calls", 0, len(got.Unmatched))
	expect.Equal(t, "incidents of an update that was seen only later", 0, len(got.Incidents))
	expect.Equal(t, "incidents a minute later",
		2, len(replay.All(tl.rules, append(tl.evidence, watchedFor(origin(), cut)), cut.Add(time.Minute)).Incidents))
}
