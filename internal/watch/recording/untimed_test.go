package recording

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
)

// bare is a state as kubectl prints it by default, with no managedFields.
func bare(version int, ready string, size int) string {
	return fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a","uid":"u-a",`+
		`"resourceVersion":"%d"},"spec":{"forProvider":{"size":1}},`+
		`"status":{"atProvider":{"size":%d},"conditions":[{"type":"Ready","status":"True",`+
		`"lastTransitionTime":"2026-03-01T%sZ"}]}}`, version, size, ready)
}

// scheduled is an Event that says nothing but the time.
func scheduled(version int, at string) string {
	return untimed("ADDED",
		fmt.Sprintf(`{"kind":"Event","metadata":{"name":"p.1","resourceVersion":"%d"},"reason":"Scheduled",`+
			`"lastTimestamp":"2026-03-01T%sZ","involvedObject":{"kind":"Pod","uid":"u-p"}}`, version, at))
}

func TestStatesWithoutTimes(t *testing.T) {
	first, drifted := untimed("ADDED", bare(10, "08:00:00", 1)), untimed("MODIFIED", bare(20, "08:00:00", 2))
	for _, tc := range []struct {
		name, file  string
		want        []string
		uncertainty Uncertainty
	}{
		{
			"lie between the Events around them, wherever those are in the file",
			first + drifted + scheduled(11, "08:00:00") + scheduled(19, "09:00:00") + scheduled(21, "09:00:04"),
			[]string{"00:00:00 to 08:00:00", "09:00:00 to 09:00:04"},
			Uncertainty{Placed: 2, Widest: 5*time.Second - time.Millisecond},
		},
		{
			"are dated by a condition that moved",
			first + drifted + untimed("MODIFIED", bare(30, "08:10:00", 1)),
			[]string{"00:00:00 to 08:10:00", "08:00:00 to 08:10:00", "08:10:00 to 08:10:00"},
			Uncertainty{Placed: 2, Widest: 601*time.Second - time.Millisecond, NoEvents: true},
		},
		{
			"are said to be undated if nothing follows",
			first + drifted,
			[]string{"00:00:00 to 08:00:00 or later", "08:00:00 to 08:00:00 or later"},
			Uncertainty{Unbounded: 2, NoEvents: true},
		},
		{
			"are not dated by Events that are numbered apart",
			scheduled(1, "09:00:00") + first + untimed("MODIFIED", bare(30, "08:10:00", 2)),
			[]string{"00:00:00 to 08:10:00", "08:10:00 to 08:10:00"},
			Uncertainty{Placed: 1, Widest: 601*time.Second - time.Millisecond},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			uncertainty, err := Read(t.Context(), "-", strings.NewReader(tc.file), "prod", ruleset.Controllers(),
				func(_ context.Context, batch []drift.Evidence) error {
					for _, e := range batch {
						if o := e.Observation; o != nil {
							got = append(got, o.After.Format(time.TimeOnly)+" to "+e.Time.Format(time.TimeOnly)+
								map[bool]string{true: " or later"}[o.Undated])
						}
					}
					return nil
				})
			if err != nil {
				t.Fatal(err)
			}
			check(t, tc.want, got)
			check(t, tc.uncertainty, uncertainty)
			warnings := strings.Join(uncertainty.Warnings(), "\n")
			check(t, true, strings.Contains(warnings, "--show-managed-fields"))
			check(t, uncertainty.NoEvents, strings.Contains(warnings, "no Events"))
		})
	}
}
