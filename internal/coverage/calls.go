package coverage

import (
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A trail is what one channel has reported of an account and region. Its maps
// are keyed by service, and under drift.AllServices hold what goes for each.
type trail struct {
	// read holds the periods that were read, by the service that was unconfirmed in them, if any.
	read, lost map[string]drift.Spans
	// unknown holds the calls without parameters, which no other channel has either.
	unknown map[string]drift.Spans
}

// trails keeps channels apart, since one can make up for what another lost.
type trails map[drift.Channel]*trail

func (ts trails) add(report drift.Coverage, channel drift.Channel) {
	if ts[channel] == nil {
		ts[channel] = &trail{map[string]drift.Spans{}, map[string]drift.Spans{}, map[string]drift.Spans{}}
	}
	t, service := ts[channel], serviceOf(report)
	// A call's time is cut to the second.
	lost := drift.Span{From: report.From, Until: drift.Later(report.Until, report.From.Add(time.Second))}
	switch {
	case report.Omission == drift.OmittedParameters:
		t.unknown[service] = t.unknown[service].With(lost)
	case report.Lost:
		t.lost[service] = t.lost[service].With(lost)
	case report.Problem == "":
		t.read[report.Unconfirmed] = t.read[report.Unconfirmed].With(report.Span)
	}
}

func serviceOf(report drift.Coverage) string {
	if report.Service == "" {
		return drift.AllServices
	}
	return report.Service
}

// whole returns the periods that were read with nothing lost but single services.
func (ts trails) whole() (spans drift.Spans) {
	for _, t := range ts {
		spans = union(spans, union(slices.Collect(maps.Values(t.read))...).Without(t.lost[drift.AllServices]))
	}
	return spans
}

// of returns the periods of which every call of a service is known.
func (ts trails) of(service string) drift.Spans {
	var spans, unknown drift.Spans
	for _, t := range ts {
		lost := union(t.lost[drift.AllServices], t.lost[service])
		for unconfirmed, read := range t.read {
			if unconfirmed != drift.AllServices && (unconfirmed == "" || unconfirmed != service) {
				spans = union(spans, read.Without(lost))
			}
		}
		unknown = union(unknown, t.unknown[service])
	}
	return spans.Without(unknown)
}

// services returns those for which of can differ. AllServices stands for the rest.
func (ts trails) services(also ...string) []string {
	services := append([]string{drift.AllServices}, also...)
	for _, t := range ts {
		services = slices.AppendSeq(slices.AppendSeq(services, maps.Keys(t.read)), maps.Keys(t.lost))
	}
	slices.Sort(services)
	return slices.Compact(services)
}

func (m *Map) addTrail(report drift.Coverage, channel drift.Channel) drift.Spans {
	if m.trails[report.Scope] == nil {
		m.trails[report.Scope] = trails{}
	}
	ts := m.trails[report.Scope]
	services := ts.services(report.Service, report.Unconfirmed)
	views := func() []drift.Spans {
		views := []drift.Spans{ts.whole()}
		for _, service := range services {
			views = append(views, ts.of(service))
		}
		return views
	}
	before := views()
	ts.add(report, channel)
	after := views()
	m.read[report.Scope] = after[0]

	var news drift.Spans
	for i := range after {
		news = union(news, after[i].Without(before[i]), before[i].Without(after[i]))
	}
	return news
}

// Calls returns the periods of which every call of a service is known, so that
// it means something if there is none.
func (m *Map) Calls(log drift.Scope, service string) drift.Spans {
	return m.trails[log].of(service)
}
