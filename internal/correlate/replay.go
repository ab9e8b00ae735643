package correlate

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Report is all that follows from a body of evidence.
type Report struct {
	Incidents []drift.Incident
	Loops     []drift.Loop
	Resources []Result
	// Unmatched holds the calls that are about no managed resource.
	Unmatched []drift.Evidence
	// Watch holds the evidence that bears on a survey of coverage.
	Watch    []drift.Evidence
	Coverage *coverage.Map
	Now      time.Time
}

// All returns the Report of an Archive of the evidence.
func (r Rules) All(evidence []drift.Evidence, at time.Time) Report {
	a := r.Archive(at)
	a.add(evidence)
	return a.Report()
}

// Report correlates every resource.
func (a *Archive) Report() Report {
	a.shelve(a.loose)
	a.loose = nil
	report := Report{Coverage: covered(a.watch, a.at), Now: cmp.Or(a.at, a.latest), Watch: a.watch}
	report.Resources = a.correlate(report.Coverage)

	matched := map[string]bool{}
	for _, result := range report.Resources {
		report.Incidents = append(report.Incidents, result.Incidents...)
		if result.Loop != nil {
			report.Loops = append(report.Loops, *result.Loop)
		}
		for _, id := range result.Matched {
			matched[id] = true
		}
	}
	slices.SortFunc(report.Incidents, byStart)
	report.Unmatched = ordered(a.pick(a.calls, func(e drift.Evidence) bool { return e.Call != nil && !matched[e.ID] }))
	return report
}

// correlate returns the result of each resource, in the order of their IDs.
func (a *Archive) correlate(cov *coverage.Map) []Result {
	r := a.rules
	r.Deployed = NewDeployments(a.ancestors).Answer
	ids := ByKin(a.reads)
	sorted := slices.Sorted(slices.Values(ids))
	results := make([]Result, len(ids))
	r.passes(len(ids), resourcesAPass, func(r Rules, from, until int) {
		opened := map[int][]drift.Evidence{}
		for _, id := range ids[from:until] {
			place, _ := slices.BinarySearch(sorted, id)
			results[place], _ = r.Resource(id, nil, a.readBy(id, opened), cov)
		}
	})
	return results
}

// readBy returns the evidence of a resource, and opens no pack twice.
func (a *Archive) readBy(id drift.ResourceID, opened map[int][]drift.Evidence) (evidence []drift.Evidence) {
	var packs []int
	for _, subject := range a.reads[id] {
		packs = append(packs, a.filed[subject]...)
	}
	slices.Sort(packs)
	for _, i := range slices.Compact(packs) {
		if opened[i] == nil {
			opened[i] = a.open(i)
		}
		evidence = append(evidence, opened[i]...)
	}
	return slices.DeleteFunc(withoutRelisted(evidence), a.late)
}

// covered returns the coverage as of a time, if one is given.
func covered(evidence []drift.Evidence, at time.Time) *coverage.Map {
	cov := &coverage.Map{}
	planes := map[drift.Scope]bool{}
	for _, e := range evidence {
		if e.Coverage == nil || !at.IsZero() && e.Coverage.From.After(at) {
			continue
		}
		report := *e.Coverage
		if !at.IsZero() {
			report.Until = drift.Earlier(report.Until, at)
		}
		cov.Add(drift.Evidence{Coverage: &report, Origin: e.Origin})
		if report.Scope.Source == drift.SourceKubernetes && report.Problem == "" {
			planes[report.Scope] = true
		}
	}
	for scope := range planes {
		cov.Add(drift.Evidence{Coverage: &drift.Coverage{Scope: scope, Span: drift.Span{From: cov.Now(scope.ControlPlane), Until: at}}})
	}
	return cov
}
