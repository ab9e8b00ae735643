package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/correlate/owner"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// maxLookups is how many queries answer one round of questions about deployers.
const maxLookups = 8

// withDeployments runs the rules for each of n resources. What their incidents ask
// about deployers is loaded for all at once, and those that got an answer are run again.
// An answer can raise a question, as a Kustomization does of its source.
func (w *writer) withDeployments(ctx context.Context, n int, run func(rules correlate.Rules, i int)) error {
	var (
		loaded   []drift.Evidence
		known    = owner.NewDeployments(nil)
		answered = map[owner.Question]bool{}
		pending  = make([]int, n)
	)
	for i := range pending {
		pending[i] = i
	}
	for len(pending) > 0 {
		asked := make([][]owner.Question, n)
		w.Rules.ForEach(len(pending), func(rules correlate.Rules, j int) {
			i := pending[j]
			rules.Deployed = func(q owner.Question) []drift.Evidence {
				if !answered[q] {
					asked[i] = append(asked[i], q)
					return nil
				}
				return known.Answer(q)
			}
			run(rules, i)
		})
		for _, questions := range byPeriod(slices.Concat(asked...)) {
			var keys []drift.IndexKey
			var span drift.Span
			for _, q := range questions {
				answered[q], keys, span = true, append(keys, q.Key), span.Hull(q.Span)
			}
			slices.Sort(keys)
			states, err := w.Store.Deployed(ctx, slices.Compact(keys), span)
			if err != nil {
				return err
			}
			loaded = append(loaded, states...)
		}
		known = owner.NewDeployments(loaded)
		pending = slices.DeleteFunc(pending, func(i int) bool {
			return !slices.ContainsFunc(asked[i], func(q owner.Question) bool { return len(known.Answer(q)) > 0 })
		})
	}
	return nil
}

// byPeriod parts questions at the longest pauses between them, so that an old
// incident and a new one do not load all the syncs in between.
func byPeriod(questions []owner.Question) [][]owner.Question {
	slices.SortFunc(questions, func(a, b owner.Question) int { return a.From.Compare(b.From) })
	pause := func(i int) time.Duration { return questions[i].From.Sub(questions[i-1].From) }
	var cuts []int
	for i := 1; i < len(questions); i++ {
		if pause(i) > time.Hour {
			cuts = append(cuts, i)
		}
	}
	slices.SortFunc(cuts, func(a, b int) int { return cmp.Compare(pause(b), pause(a)) })
	cuts = cuts[:min(len(cuts), maxLookups-1)]
	slices.Sort(cuts)

	var periods [][]owner.Question
	from := 0
	for _, cut := range append(cuts, len(questions)) {
		if cut > from {
			periods, from = append(periods, questions[from:cut]), cut
		}
	}
	return periods
}

// markDeployed adds the resources that have an incident that new evidence of a deployer
// affects. No resource reads these index keys, so a sync concerns none but those.
func (a waitIndex) markDeployed(dirty dirtySet, marks map[drift.IndexKey]dirtyMark) {
	for key, t := range marks {
		for id, spans := range a[owner.WaitScope(key)] {
			if i := slices.IndexFunc(spans, func(s drift.Span) bool { return !s.Until.Before(t.since) }); i >= 0 {
				dirty.add(id, dirtyMark{since: spans[i].From, urgent: t.urgent})
			}
		}
	}
}
