package notify

import (
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func (r *rig) fight(t *testing.T) {
	all := r.receiver("fights", "true")
	r.start(all.Webhook)
	b := named("scaled")
	r.take(b.Seen(0, true), pipelinetest.Watched("prod", 0, r.soon+5*time.Minute))
	for round := range 6 {
		at := r.soon + time.Duration(round)*40*time.Second
		r.take(b.Opened(at), b.Closed(at+20*time.Second))
		if round == 3 { // what was sent outlasts a restart
			r.hears(all, "found_closed scaled", "ended scaled", "found_closed scaled", "ended scaled", "fight scaled")
			r.stop()
			r.start(all.Webhook)
		}
	}
	r.take(r.opened("after-the-fight"))
	heard := []string{
		"found_closed scaled", "ended scaled", "found_closed scaled", "ended scaled", "fight scaled",
		"found after-the-fight",
	}
	r.hears(all, heard...)

	r.stop()
	sub, err := r.Bus.Subscribe(t.Context(), all.Name, time.Now())
	expect.OK(t, err)
	for _, later := range []time.Duration{time.Hour, 3 * time.Hour, 4 * time.Hour} {
		expect.OK(t, r.sender(all.Webhook).endFights(t.Context(), sub, pipelinetest.At(r.soon+later)))
		if later == time.Hour {
			r.hears(all, heard...)
		}
	}
	events := r.hears(all, append(heard, "fight_ended scaled")...)
	opening, closing := events[4], events[6]
	if closing.Subject != opening.Subject || closing.Data.Repeat.Round != 6 || len(all.attempts()) != len(events) {
		t.Errorf("%s was closed by %+v, after the attempts %v", opening.Subject, closing, all.attempts())
	}
	message, err := slackMessage(closing)
	expect.OK(t, err)
	if !strings.Contains(string(message), "Fight ended") || !strings.Contains(string(message), "round 6 of") {
		t.Errorf("Slack would get %s", message)
	}
}
