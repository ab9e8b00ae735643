package signoff

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Spot is a blind spot, without what can change while the period does not.
type Spot struct {
	Scope   drift.Scope `json:"scope"`
	Service string      `json:"service,omitempty"`
	drift.Span
	Cause  coverage.Cause `json:"cause"`
	Detail string         `json:"detail"`
}

// SpotsOf returns the blind spots of a survey, in its order.
func SpotsOf(survey coverage.Report) []Spot {
	spots := make([]Spot, len(survey.BlindSpots))
	for i, s := range survey.BlindSpots {
		spots[i] = Spot{Scope: s.Scope, Service: s.Service, Span: s.Span, Cause: s.Cause, Detail: s.Detail}
	}
	return spots
}

// SetCoverage sums up a survey of the period, lists its earliest blind spots, and keeps a digest of the rest.
func (s *PeriodStatement) SetCoverage(survey coverage.Report) {
	spots := SpotsOf(survey)
	s.Coverage, s.BlindSpots = survey.Summary(), spots[:min(len(spots), MaxListed)]
	if len(spots) > MaxListed {
		s.UnlistedSpots = s.unlistedDigest(spots)
	}
}

// listedUntil is the end of the time for which the statement lists every blind spot.
func (s PeriodStatement) listedUntil() time.Time {
	if len(s.BlindSpots) == 0 || s.Coverage.BlindSpots <= len(s.BlindSpots) {
		return s.Period.Until
	}
	return s.BlindSpots[len(s.BlindSpots)-1].From
}

// unlistedDigest changes with the time that any source was blind after listedUntil.
func (s PeriodStatement) unlistedDigest(spots []Spot) string {
	var lines []string
	for key, spans := range blindTimes(spots) {
		for _, span := range spans {
			from := drift.Later(span.From, s.listedUntil())
			if from.Before(span.Until) {
				name, _ := json.Marshal(key) // which has only strings
				lines = append(lines, fmt.Sprintf("%s %d %d", name, from.UnixMilli(), span.Until.UnixMilli()))
			}
		}
	}
	slices.Sort(lines)
	return drift.ShortHash(lines...)
}

// A SpotChange is a time that has become a blind spot, or has ceased to be one.
type SpotChange struct {
	Spot
	Closed bool `json:"closed"`
}

// SpotChanges compares the signed blind spots with those of now. Of those that were
// too many to list it can say only whether any has changed.
func (s SignOff) SpotChanges(now []Spot) (listed []SpotChange, unlisted bool) {
	then, until := s.BlindSpots, s.listedUntil()
	listed = append(spotsOutside(now, then, until, false), spotsOutside(then, now, until, true)...)
	return listed, s.UnlistedSpots != "" && s.UnlistedSpots != s.unlistedDigest(now)
}

// spotsOutside returns the parts of some blind spots, up to a time, that no other of the same source covers.
func spotsOutside(spots, others []Spot, until time.Time, closed bool) (changes []SpotChange) {
	covered := blindTimes(others)
	for _, spot := range spots {
		spot.Until = drift.Earlier(spot.Until, until)
		for _, gap := range covered[source{spot.Scope, spot.Service}].Gaps(spot.Span) {
			spot.Span = gap
			changes = append(changes, SpotChange{spot, closed})
		}
	}
	return changes
}

type source struct {
	Scope   drift.Scope
	Service string
}

func blindTimes(spots []Spot) map[source]drift.Spans {
	blind := map[source]drift.Spans{}
	for _, spot := range spots {
		key := source{spot.Scope, spot.Service}
		blind[key] = blind[key].With(spot.Span)
	}
	return blind
}
