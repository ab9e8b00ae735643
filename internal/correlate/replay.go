package correlate

import (
	"cmp"
	"iter"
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

	archive *Archive
}

// All returns the Report that an Archive of the evidence would. It packs nothing,
// since the caller holds it all anyway.
func (r Rules) All(evidence []drift.Evidence, at time.Time) Report {
	a := r.Archive(at)
	a.file(append(a.gather(evidence), a.loose...))
	return a.report()
}

// Report correlates every resource.
func (a *Archive) Report() (Report, error) {
	loose := a.loose
	a.loose = nil
	if err := a.shelve(loose); err != nil {
		return Report{}, err
	}
	return a.report(), nil
}

func (a *Archive) report() Report {
	report := Report{Coverage: covered(a.watch, a.at), Now: cmp.Or(a.at, a.latest), Watch: a.watch, archive: a}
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
	withCalls := slices.DeleteFunc(slices.Clone(a.folders), func(f *folder) bool { return !f.hasCalls })
	report.Unmatched = ordered(a.pick(withCalls, func(e drift.Evidence) bool { return e.Call != nil && !matched[e.ID] }))
	return report
}

// correlate returns the result of each resource, in the order of their IDs. What
// one resource shows about its provider can change the others, which then go again.
func (a *Archive) correlate(cov *coverage.Map) []Result {
	r := a.rules
	r.Deployed, r.Inferred = NewDeployments(a.ancestors).Answer, &Inferred{}
	all := ByKin(a.reads)
	sorted := slices.Sorted(slices.Values(all))
	results := make([]Result, len(all))
	resultOf := func(id drift.ResourceID) *Result {
		place, _ := slices.BinarySearch(sorted, id)
		return &results[place]
	}
	due := all
	for range MaxRounds {
		// In chunks, so that most resources already find what the first have shown.
		for ids := range slices.Chunk(due, resourcesAtOnce) {
			r.passes(len(ids), resourcesAPass, func(r Rules, from, until int) {
				for id, evidence := range a.evidenceOf(ids[from:until]) {
					// Even a later sight of an Event shows that a list has dated it too early.
					evidence = slices.DeleteFunc(withoutRelisted(evidence), a.late)
					*resultOf(id), _ = r.Resource(id, nil, evidence, cov)
				}
			})
			for _, id := range ids {
				r.Inferred.Add(resultOf(id).Inferences...)
			}
		}
		r.Inferred = &Inferred{} // without what a resource has ceased to show
		for _, result := range results {
			r.Inferred.Add(result.Inferences...)
		}
		upToDate := func(id drift.ResourceID) bool { return !r.Inferred.AnyOutdated(resultOf(id).Lookups) }
		if due = slices.DeleteFunc(slices.Clone(all), upToDate); len(due) == 0 {
			break
		}
	}
	return results
}

// evidenceOf yields what each resource reads. A folder stays open from its first reader to its last.
func (a *Archive) evidenceOf(ids []drift.ResourceID) iter.Seq2[drift.ResourceID, []drift.Evidence] {
	return func(yield func(drift.ResourceID, []drift.Evidence) bool) {
		folders, readers := make([][]int, len(ids)), map[int]int{}
		for i, id := range ids {
			folders[i] = a.foldersOf(id)
			for _, n := range folders[i] {
				readers[n]++
			}
		}
		opened := map[int][]drift.Evidence{}
		for i, id := range ids {
			parts := make([][]drift.Evidence, len(folders[i]))
			for j, n := range folders[i] {
				if opened[n] == nil {
					opened[n] = a.open(a.folders[n])
				}
				parts[j] = opened[n]
				if readers[n]--; readers[n] == 0 {
					delete(opened, n)
				}
			}
			if !yield(id, slices.Concat(parts...)) {
				return
			}
		}
	}
}

// Cited returns the evidence that the Incidents cite.
func (r Report) Cited() []drift.Evidence {
	cited := map[string]bool{}
	for _, in := range r.Incidents {
		for _, c := range in.Evidence {
			cited[c.ID] = true
		}
	}
	return r.archive.pick(r.archive.folders, func(e drift.Evidence) bool { return cited[e.ID] })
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
