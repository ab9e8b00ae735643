package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const historyTeams = 3

// WriteHistory makes the recording of a small control plane over months, with drift now and then.
// What is never put right happens in its last 30 days, as does an afternoon without a trail.
func WriteHistory(dir string, period drift.Span) (Recording, error) {
	r := Recording{
		Kube: filepath.Join(dir, "kube.jsonl"), Trail: filepath.Join(dir, "trail"),
		Start: period.From, End: period.Until, Outcomes: map[drift.Outcome]int{},
	}
	if err := os.MkdirAll(r.Trail, 0o750); err != nil {
		return Recording{}, err
	}
	var watched []update
	kinds := newKinds()
	for number := range historyTeams {
		// Every thirtieth number is in one account, and in the region where IAM's calls are logged too.
		t := newTeam(7, 30*number, period.From)
		t.length = period.Duration()
		t.playHistory(kinds, number == 0)
		r.count(t)
		watched = append(watched, t.updates...)
		path := filepath.Join(r.Trail, fmt.Sprintf("%s_CloudTrail_%s_%d.json.gz", t.account, t.region, number))
		r.TrailFiles = append(r.TrailFiles, path)
		if err := create(path, t.writeTrail); err != nil {
			return Recording{}, err
		}
	}
	return r, writeWatch(r.Kube, watched)
}

func (t *team) playHistory(k kinds, troubled bool) {
	const day = 24 * time.Hour
	end := t.start.Add(t.length)
	lastMonth := func() time.Time { return end.Add(-2*day - time.Duration(t.dice.Int64N(int64(28*day)))) }
	for _, role := range []struct {
		kind *kind
		// often happens a few times over the months, and last once at the end.
		often, last story
	}{
		{k.bucket, reverted, quiet}, {k.bucket, quiet, quiet}, {k.bucket, quiet, edited},
		{k.publicAccessBlock, reverted, quiet}, {k.versioning, quiet, undone},
		{k.queue, pausedForHours, quiet}, {k.queue, quiet, adopted}, {k.queue, quiet, removed},
		{k.namespacedQueue, quiet, quiet}, {k.database, reverted, quiet}, {k.role, undone, quiet},
		{k.role, quiet, quiet}, {k.function, quiet, reverted}, {k.securityGroup, quiet, unenforced},
	} {
		r := t.newResource(role.kind)
		if role.kind.ofBucket {
			r.name, r.born = t.resources[0].name, t.resources[0].born.Add(3*time.Second)
		}
		t.resources = append(t.resources, r)
		l := &life{team: t, state: state{resource: r}, now: r.born}
		l.create()
		for {
			l.now = l.now.Add(5*day + time.Duration(t.dice.Int64N(int64(90*day))))
			if l.now.After(end.Add(-32 * day)) {
				break
			}
			role.often(l)
		}
		l.now = lastMonth()
		if troubled || role.kind != k.securityGroup {
			role.last(l)
		}
		if l.deleted.IsZero() {
			l.now = end // so that the recording lasts as long as it should
			l.observe(l.observedChanged)
		}
	}

	others := unmanagedWrites()
	for _, at := range []time.Time{t.start, t.moment(t.length), t.moment(t.length), lastMonth(), end} {
		t.calls = append(t.calls, call{
			operation: others[t.dice.IntN(len(others))], on: t.newResource(k.bucket), by: t.pipeline, at: at,
		})
	}
	if troubled {
		stopped := end.Add(-36 * time.Hour)
		for name, at := range map[string]time.Time{"StopLogging": stopped, "StartLogging": stopped.Add(4 * time.Hour)} {
			t.calls = append(t.calls, call{
				operation: operation{"cloudtrail", name, `{"name":"audit"}`, "null"}, on: t.resources[0], by: t.person,
				at: at,
			})
		}
	}
	slices.SortStableFunc(t.calls, func(a, b call) int { return a.at.Compare(b.at) })
}

// pausedForHours is a change under a pause, which the provider reverts when that is lifted.
func pausedForHours(l *life) {
	l.betweenPolls()
	l.pause(true)
	l.tamper(drift.Reverted)
	l.wait(int(time.Hour.Milliseconds()) * (2 + l.dice.IntN(70)))
	l.pause(false)
	l.observedChanged = true
	l.enforce()
}

func (l *life) pause(paused bool) {
	l.paused, l.edited = paused, l.now
	l.publish("MODIFIED")
}
