package watch

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
)

// A redated transport makes the server's clock seem ahead, as it does to a collector whose own is behind.
type redated struct {
	next  http.RoundTripper
	ahead *atomic.Int64
}

func (t redated) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err == nil {
		response.Header.Set("Date", time.Now().Add(time.Duration(t.ahead.Load())).UTC().Format(http.TimeFormat))
	}
	return response, err
}

func TestTheWatchIsDatedByTheServersClock(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	kind := install(t, c, "redated")
	c.Create(t, kind, "a", size(0))
	var ahead atomic.Int64
	cfg := rest.CopyConfig(reader(t, c, kind).Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return redated{next, &ahead} })
	ahead.Store(int64(-10 * time.Minute))
	w := startWitness(t, cfg, Options{})
	w.about(kind, 1)

	for i, offset := range []time.Duration{-10 * time.Minute, 0, 10 * time.Minute} {
		ahead.Store(int64(offset))
		server := func() time.Time { return time.Now().Add(offset) }
		began := server()
		eventually(t, "coverage by the server's clock", func() bool {
			return slices.ContainsFunc(w.all(), func(e drift.Evidence) bool {
				return e.Coverage != nil && e.Coverage.Problem == "" && e.Time.After(began)
			})
		})
		began = drift.Instant(server())
		c.Patch(t, kind, "a", size(i+1))
		e := w.about(kind, i+2)[i+1]
		if e.Time.Add(e.ClockError()).Before(began) || e.Time.Add(-e.ClockError()).After(server()) ||
			(offset == 0) != (e.ClockError() == 0) {
			t.Errorf("offset %s: a change after %s is dated %s, give or take %s", offset, began, e.Time, e.ClockError())
		}
		for _, e := range w.all() {
			if e.Time.After(server().Add(time.Minute)) {
				t.Errorf("offset %s: %s is dated %s", offset, e.Type(), e.Time)
			}
		}
	}
}

func TestAProvidersClockIsCorrectedInTheWatch(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	for name, skew := range map[string]time.Duration{"fast": 10 * time.Minute, "slow": -10 * time.Minute} {
		kind := install(t, c, name+"clock")
		began := time.Now().Truncate(time.Second)
		c.Create(t, kubetest.Events(), name+"clock", fmt.Sprintf(
			"{reason: UpdatedExternalResource, count: 1, lastTimestamp: %q, involvedObject: {apiVersion: %s, kind: "+
				"Widget, name: a, uid: u}}",
			began.Add(skew).UTC().Format(time.RFC3339), kind.APIVersion()))
		w := watching(t, reader(t, c, kind).Config, Options{})
		e := w.about(kind, 1)[0]
		if !e.Event.Listed || e.Event.Last.Before(began) || e.Event.Last.After(time.Now()) || e.ClockError() == 0 {
			t.Errorf("%s: an Event of %s is %+v", name, began, e.Event)
		}
		w.stop()
	}
}

// A tape is a recording of a widget that is written every few seconds, with an Event each time.
type tape struct {
	// recorder and provider say how far each clock is ahead at a write.
	recorder, provider func(write int) time.Duration
	writes             int
	scale              time.Duration // of all times, if not 1
	bare               bool          // without managedFields
}

func constant(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }

func stepAt(write int, before, after time.Duration) func(int) time.Duration {
	return func(i int) time.Duration {
		if i < write {
			return before
		}
		return after
	}
}

func (p tape) String() string {
	start := clock("09:00:00")
	scaled := func(t time.Time) string { return start.Add(t.Sub(start) * max(p.scale, 1)).Format(time.RFC3339Nano) }
	var text strings.Builder
	for i := range p.writes {
		at := start.Add(time.Duration(i) * 7137 * time.Millisecond)
		stamp, line, own := scaled(at.Truncate(time.Second)), at.Add(5*time.Millisecond), at
		if p.recorder != nil {
			line = line.Add(p.recorder(i))
		}
		if p.provider != nil {
			own = own.Add(p.provider(i))
		}
		fields := fmt.Sprintf(`,"managedFields":[{"manager":"provider","time":%q}]`, stamp)
		if p.bare {
			fields = ""
		}
		fmt.Fprintf(
			&text,
			`{"time":%q,"type":"ADDED","object":{"apiVersion":"v1","kind":"Event","metadata":{"name":"a.%d","uid":"e%[2]d",`+
				`"creationTimestamp":%q},"reason":"UpdatedExternalResource","lastTimestamp":%q,"involvedObject":{"apiVersion":"example.com/v1","uid":"a"}}}`+"\n",
			scaled(line), i, stamp, scaled(own.Truncate(time.Second)))
		fmt.Fprintf(
			&text,
			`{"time":%q,"type":"MODIFIED","object":{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a","uid":"a",`+
				`"resourceVersion":"%d"%s},"spec":{"forProvider":{"size":%[2]d}},"status":{"conditions":[{"type":"Synced","lastTransitionTime":%[4]q}]}}}`+"\n",
			scaled(line), i+1, fields, scaled(own.Truncate(time.Second)))
	}
	return text.String()
}

func readWithWarnings(t *testing.T, text string) (all []drift.Evidence, warnings string) {
	t.Helper()
	doubt, err := Files(t.Context(), "-", strings.NewReader(text), "prod",
		func(_ context.Context, batch []drift.Evidence) error {
			all = append(all, batch...)
			return nil
		})
	if err != nil {
		t.Fatal(err)
	}
	return all, strings.Join(doubt.Warnings(), "\n")
}

func TestARecordersClockIsCorrected(t *testing.T) {
	const minutes = 10 * time.Minute
	for name, tc := range map[string]struct {
		tape
		most time.Duration // that may stay uncertain
	}{
		"a little ahead":    {tape{writes: 40, recorder: constant(3 * time.Second)}, 200 * time.Millisecond},
		"far behind":        {tape{writes: 40, recorder: constant(-minutes)}, 200 * time.Millisecond},
		"a short recording": {tape{writes: 2, recorder: constant(minutes)}, 1100 * time.Millisecond},
		"without managedFields": {
			tape{writes: 40, recorder: constant(time.Minute), bare: true}, 200 * time.Millisecond,
		},
		"set forward":           {tape{writes: 40, recorder: stepAt(20, -minutes, 0)}, 200 * time.Millisecond},
		"set back":              {tape{writes: 40, recorder: stepAt(20, 0, -3*time.Second)}, 200 * time.Millisecond},
		"set at the last write": {tape{writes: 40, recorder: stepAt(39, 0, time.Minute)}, 1100 * time.Millisecond},
		"set as lines wait": {
			tape{writes: 800, recorder: stepAt(enoughSamples/2, time.Minute, minutes)}, 200 * time.Millisecond,
		},
		"drifting": {
			tape{writes: 800, recorder: func(i int) time.Duration {
				return minutes + time.Duration(i)*10*time.Millisecond
			}}, 2 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := mustRead(t, tape{writes: tc.writes, bare: tc.bare}.String())
			got, warnings := readWithWarnings(t, tc.String())
			check(t, summaries(want[:len(want)-1]), summaries(got[:len(got)-1])) // the coverage comes last
			for i, e := range got {
				allowed := e.ClockError()
				if e.Coverage != nil {
					allowed = tc.most
				}
				if off := e.Time.Sub(want[i].Time).Abs(); off > allowed || allowed > tc.most {
					t.Fatalf("%s %d is off by %s, and said to be by %s", e.Type(), i, off, allowed)
				}
			}
			check(t, true, strings.Contains(warnings, "the recorder's clock was"))
		})
	}
}

func TestClocksThatAgreeAreLeftAlone(t *testing.T) {
	for name, p := range map[string]tape{
		"exact": {writes: 40},
		"nearly": {
			writes: 40, recorder: constant(-200 * time.Millisecond), provider: constant(400 * time.Millisecond),
		},
		"in slow motion": {writes: 40, scale: 60, provider: constant(-300 * time.Millisecond)},
		"a stalled watch": {writes: 40, recorder: func(i int) time.Duration {
			return time.Duration(max(0, 25-i)*min(i/20, 1)) * 7137 * time.Millisecond
		}},
		"a late Event": {writes: 40, provider: func(i int) time.Duration {
			return stepAt(21, stepAt(20, 0, -40*time.Second)(i), 0)(i)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got, warnings := readWithWarnings(t, p.String())
			check(t, "", warnings)
			check(t, false, slices.ContainsFunc(got, func(e drift.Evidence) bool { return e.ClockError() != 0 }))
		})
	}
}

func TestAProvidersClockIsCorrectedInARecording(t *testing.T) {
	for _, skew := range []time.Duration{3 * time.Second, 10 * time.Minute, -10 * time.Second, -10 * time.Minute} {
		want := mustRead(t, tape{writes: 10}.String())
		got, warnings := readWithWarnings(t, tape{writes: 10, provider: constant(skew)}.String())
		check(t, summaries(want), summaries(got))
		check(t, true, strings.Contains(warnings, "a provider's clock"))
		for i, e := range got {
			check(t, want[i].Time, e.Time)
			switch {
			case e.Event != nil:
				check(t, want[i].Event.Last, e.Event.Last)
			case e.Observation != nil && i > 1: // one late write may be a delay
				check(t, want[i].Observation.Synced.Since, e.Observation.Synced.Since)
				check(t, skew.Milliseconds(), e.Observation.ProviderAheadMillis)
			}
		}
	}
}

func TestAnEntryOfTheFutureIsRefusedAndTheRestTaken(t *testing.T) {
	future := func(entry string) string { return strings.ReplaceAll(entry, "2026-03-01T09", "2135-03-01T09") }
	want := mustRead(t, revert())
	for name, entry := range map[string]string{
		"a line": strings.Replace(timed("09:05:00", "MODIFIED", widget("a", 9, "09:05:00", 3)), "2026", "2135",
			1),
		"with its stamps": future(timed("09:05:00", "MODIFIED", widget("a", 9, "09:05:00", 3))),
		"without a time":  future(untimed("MODIFIED", widget("a", 9, "09:05:00", 3))),
		"an Event":        future(untimed("ADDED", updated(9, "09:05:00"))),
		"a bookmark":      future(timed("09:05:00", "BOOKMARK", `{"kind":"Widget"}`)),
		"past all reason": strings.Replace(timed("09:05:00", "MODIFIED", widget("a", 9, "09:05:00", 3)), "2026", "9999",
			1),
	} {
		for number, text := range map[int]string{1: entry + revert(), 9: revert() + entry} {
			t.Run(fmt.Sprint(name, " at ", number), func(t *testing.T) {
				got, err := read(strings.NewReader(text))
				checkError(t, err, fmt.Sprintf("standard input: entry %d: ", number))
				checkError(t, err, "-03-01T09:05:00Z, in the future")
				check(t, want, got)
			})
		}
	}
}
