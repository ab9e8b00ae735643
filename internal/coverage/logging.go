package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// The calls that switch a trail off and on. The reader of another log reports such a period as Lost.
const (
	stopLogging  = "StopLogging"
	deleteTrail  = "DeleteTrail"
	startLogging = "StartLogging"
)

// Relevant reports whether a piece of evidence matters to Survey.
func Relevant(e drift.Evidence) bool { return e.Coverage != nil || switchesLogging(e) }

func switchesLogging(e drift.Evidence) bool {
	return e.Call != nil && e.Call.Scope().Source == drift.SourceCloudTrail && e.Call.Service() == "cloudtrail" &&
		slices.Contains([]string{stopLogging, deleteTrail, startLogging}, e.Call.Name)
}

// A stop is a period in which a trail did not log.
type stop struct {
	call    drift.Call
	trail   string
	span    drift.Span
	deleted bool
}

func (s stop) String() string {
	return fmt.Sprintf("%s called %s on the trail %s", cmp.Or(s.call.Actor.Name, "someone"), s.call.Name, s.trail)
}

// stopsOf returns the stops that had begun by a time. A stopped trail must be
// started itself; a deleted one is replaced by any that starts in its account.
func stopsOf(evidence []drift.Evidence, until time.Time) []stop {
	var calls []drift.Evidence
	for _, e := range evidence {
		if switchesLogging(e) && !e.Time.After(until) {
			calls = append(calls, e)
		}
	}
	// Calls of one second have no order. Starts go first, so that doubt leaves a spot.
	rank := map[string]int{startLogging: -1}
	slices.SortFunc(calls, func(a, b drift.Evidence) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(rank[a.Call.Name], rank[b.Call.Name]),
			cmp.Compare(a.ID, b.ID))
	})

	var ended, open []stop
	for _, e := range calls {
		next := stop{call: *e.Call, trail: trailName(*e.Call), span: drift.Span{From: e.Time, Until: until}}
		same := func(s stop) bool { return s.call.Scope() == next.call.Scope() && s.trail == next.trail }
		if e.Call.Name == startLogging {
			open = slices.DeleteFunc(open, func(s stop) bool {
				ends := same(s) || s.deleted && s.call.Account == e.Call.Account
				if ends {
					s.span.Until = e.Time.Add(time.Second) // eventTime is cut to the second
					ended = append(ended, s)
				}
				return ends
			})
			continue
		}
		i := slices.IndexFunc(open, same)
		if i < 0 {
			i, open = len(open), append(open, next)
		}
		open[i].deleted = open[i].deleted || e.Call.Name == deleteTrail
	}
	return append(ended, open...)
}

// trailName returns the name of a call's trail, which it may give as an ARN.
func trailName(c drift.Call) string {
	var request struct {
		Name string `json:"name,case:ignore"`
	}
	if err := json.Unmarshal([]byte(c.Request), &request); err != nil || request.Name == "" {
		return "(unnamed)"
	}
	return request.Name[strings.LastIndexByte(request.Name, '/')+1:]
}
