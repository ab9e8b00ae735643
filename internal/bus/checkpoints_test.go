package bus_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/testutil/bustest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestACheckpointIsNotTakenFromANodeThatIsBehind(t *testing.T) {
	t.Parallel()
	const (
		stream = "KV_DRIFTWINDOW_CHECKPOINTS"
		get    = "$JS.API.DIRECT.GET." + stream + ".$KV.DRIFTWINDOW_CHECKPOINTS.prod.v1.key"
	)
	cluster := bustest.Start(t)
	b, js := connect(t, bus.Flags{NATSURL: cluster.URL}, quiet()), operator(t, cluster.URL)
	expect.OK(t, b.Prepare(t.Context()))
	prod, err := b.Checkpoints(t.Context(), "prod")
	expect.OK(t, err)
	if found, err := prod.Load(t.Context(), "other", new(int)); found || err != nil {
		t.Fatalf("a key that was never saved: %t, %v", found, err)
	}

	// The test takes the nodes' place, and gives the answers that they had one after the other.
	bucket, err := js.Stream(t.Context(), stream)
	expect.OK(t, err)
	config := bucket.CachedInfo().Config
	config.AllowDirect = false
	bucket, err = js.UpdateStream(t.Context(), config)
	expect.OK(t, err)
	absent := &nats.Msg{Header: nats.Header{"Status": {"404"}}}
	answers := []*nats.Msg{absent, absent}
	for value := range 2 {
		expect.OK(t, prod.Save(t.Context(), "key", value))
		stored, err := bucket.GetLastMsgForSubject(t.Context(), "$KV.DRIFTWINDOW_CHECKPOINTS.prod.v1.key")
		expect.OK(t, err)
		answers = append(answers, &nats.Msg{Data: stored.Data, Header: nats.Header{
			nats.JSStream: {stream}, nats.JSSubject: {stored.Subject},
			nats.JSSequence: {fmt.Sprint(stored.Sequence)}, nats.JSTimeStamp: {stored.Time.Format(time.RFC3339Nano)},
		}})
	}
	_, err = js.Conn().Subscribe(get, func(request *nats.Msg) {
		_ = request.RespondMsg(answers[0]) // If it is lost, Load asks again.
		answers = answers[min(1, len(answers)-1):]
	})
	expect.OK(t, err)

	got := -1
	if found, err := prod.Load(t.Context(), "key", &got); !found || err != nil || got != 1 {
		t.Errorf("got %d (%t, %v), want the last that was saved", got, found, err)
	}
}

// A snapshot notes the stream's last sequence, and then copies what is still there up to it.
func TestACheckpointKeepsItsFormerValueForASnapshot(t *testing.T) {
	t.Parallel()
	b, js := prepared(t, quiet())
	prod, err := b.Checkpoints(t.Context(), "prod")
	expect.OK(t, err)
	bucket, err := js.Stream(t.Context(), "KV_DRIFTWINDOW_CHECKPOINTS")
	expect.OK(t, err)

	expect.OK(t, prod.Save(t.Context(), "key", "before"))
	expect.OK(t, prod.Save(t.Context(), "key", "during"))
	info, err := bucket.Info(t.Context())
	expect.OK(t, err)
	if state := info.State; state.FirstSeq == state.LastSeq {
		t.Errorf("only the newest value is kept, which the snapshot leaves out: %+v", state)
	}
}
