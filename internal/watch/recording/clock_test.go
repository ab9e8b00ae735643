package recording

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
)

// A script makes a recording of a widget that is written every few seconds, with an Event each time.
type script struct {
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

func (p script) String() string {
	start := watchtest.At("09:00:00")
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
			`{"time":%q,"type":"ADDED","object":{"apiVersion":"v1","kind":"Event","metadata":{"name":"a.%d",`+
				`"uid":"e%[2]d",`+
				`"creationTimestamp":%q},"reason":"UpdatedExternalResource","lastTimestamp":%q,`+
				`"involvedObject":{"apiVersion":"example.com/v1","uid":"a"}}}`+"\n",
			scaled(line), i, stamp, scaled(own.Truncate(time.Second)))
		fmt.Fprintf(
			&text,
			`{"time":%q,"type":"MODIFIED","object":{"apiVersion":"example.com/v1","kind":"Widget",`+
				`"metadata":{"name":"a","uid":"a",`+
				`"resourceVersion":"%d"%s},"spec":{"forProvider":{"size":%[2]d}},`+
				`"status":{"conditions":[{"type":"Synced","lastTransitionTime":%[4]q}]}}}`+"\n",
			scaled(line), i+1, fields, scaled(own.Truncate(time.Second)))
	}
	return text.String()
}

func readWithWarnings(t *testing.T, text string) (all []drift.Evidence, warnings string) {
	t.Helper()
	uncertainty, err := Read(t.Context(), "-", strings.NewReader(text), "prod", ruleset.Controllers(),
		func(_ context.Context, batch []drift.Evidence) error {
			all = append(all, batch...)
			return nil
		})
	if err != nil {
		t.Fatal(err)
	}
	return all, strings.Join(uncertainty.Warnings(), "\n")
}

func TestARecordersClockIsCorrected(t *testing.T) {
	const minutes = 10 * time.Minute
	for name, tc := range map[string]struct {
		script
		most time.Duration // that may stay uncertain
	}{
		"a little ahead":    {script{writes: 40, recorder: constant(3 * time.Second)}, 200 * time.Millisecond},
		"far behind":        {script{writes: 40, recorder: constant(-minutes)}, 200 * time.Millisecond},
		"a short recording": {script{writes: 2, recorder: constant(minutes)}, 1100 * time.Millisecond},
		"without managedFields": {
			script{writes: 40, recorder: constant(time.Minute), bare: true}, 200 * time.Millisecond,
		},
		"set forward":           {script{writes: 40, recorder: stepAt(20, -minutes, 0)}, 200 * time.Millisecond},
		"set back":              {script{writes: 40, recorder: stepAt(20, 0, -3*time.Second)}, 200 * time.Millisecond},
		"set at the last write": {script{writes: 40, recorder: stepAt(39, 0, time.Minute)}, 1100 * time.Millisecond},
		"set as lines wait": {
			script{writes: 800, recorder: stepAt(enoughSamples/2, time.Minute, minutes)}, 200 * time.Millisecond,
		},
		"drifting": {
			script{writes: 800, recorder: func(i int) time.Duration {
				return minutes + time.Duration(i)*10*time.Millisecond
			}}, 2 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := mustRead(t, script{writes: tc.writes, bare: tc.bare}.String())
			got, warnings := readWithWarnings(t, tc.String())
			// Less the coverage.
			check(t, watchtest.Summaries(want[:len(want)-1]), watchtest.Summaries(got[:len(got)-1]))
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
	for name, p := range map[string]script{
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
		want := mustRead(t, script{writes: 10}.String())
		got, warnings := readWithWarnings(t, script{writes: 10, provider: constant(skew)}.String())
		check(t, watchtest.Summaries(want), watchtest.Summaries(got))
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
				watchtest.CheckError(t, err, fmt.Sprintf("standard input: entry %d: ", number))
				watchtest.CheckError(t, err, "-03-01T09:05:00Z, in the future")
				check(t, want, got)
			})
		}
	}
}
