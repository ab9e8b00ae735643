package correlate

import (
	"slices"
	"sync"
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
	Coverage  *coverage.Map
	Now       time.Time
}

// All correlates every resource, as of a time up to which the last watch is
// taken to have lasted. The zero time is that of the last evidence.
func (r Rules) All(evidence []drift.Evidence, at time.Time) Report {
	report := Report{Coverage: covered(evidence, at), Now: at}
	if at.IsZero() {
		for _, e := range evidence {
			report.Now = drift.Later(report.Now, e.Time)
		}
	}
	evidence = slices.DeleteFunc(ordered(evidence), func(e drift.Evidence) bool { return e.Time.After(report.Now) })
	r.Deployed = NewDeployments(evidence).Answer

	filed, reads := r.index(evidence)
	ids := ByKin(reads)
	sorted := slices.Sorted(slices.Values(ids))
	report.Resources = make([]Result, len(ids))
	r.InPasses(len(ids), func(r Rules, i int) {
		var indexes []int
		for _, subject := range reads[ids[i]] {
			indexes = append(indexes, filed[subject]...)
		}
		slices.Sort(indexes)
		indexes = slices.Compact(indexes)
		own := make([]drift.Evidence, len(indexes))
		for j, index := range indexes {
			own[j] = evidence[index]
		}
		place, _ := slices.BinarySearch(sorted, ids[i])
		report.Resources[place], _ = r.Resource(ids[i], nil, own, report.Coverage)
	})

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
	report.Unmatched = slices.DeleteFunc(evidence, func(e drift.Evidence) bool { return e.Call == nil || matched[e.ID] })
	return report
}

// index returns where the evidence under each subject is, and what each resource reads.
func (r Rules) index(evidence []drift.Evidence) (filed map[Subject][]int, reads map[drift.ResourceID][]Subject) {
	subjects, read := r.Filings(evidence)
	filed, reads = map[Subject][]int{}, map[drift.ResourceID][]Subject{}
	var both sync.WaitGroup
	both.Go(func() {
		for i := range evidence {
			for _, subject := range subjects[i] {
				filed[subject] = append(filed[subject], i)
			}
		}
	})
	for i, e := range evidence {
		if len(read[i]) > 0 {
			id := e.Observation.Resource.ID()
			reads[id] = union(reads[id], read[i])
		}
	}
	both.Wait()
	return filed, reads
}

// union adds subjects to a sorted list, unless it has them.
func union(sorted, more []Subject) []Subject {
	for _, subject := range more {
		if i, known := slices.BinarySearch(sorted, subject); !known {
			sorted = slices.Insert(sorted, i, subject)
		}
	}
	return sorted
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
