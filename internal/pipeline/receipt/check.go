package receipt

import (
	"maps"
	"slices"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

const problemLost = "the store lacks evidence that the collector sent, as after a restore from a backup; " +
	"the collector lists every resource again by itself"

// A runKey includes the collector, so that none can speak for another's run.
type runKey struct{ collector, id string }

// An ending is why a run cannot go on.
type ending struct {
	source drift.Source
	// refused is the run's cluster, if the name belongs to another. Otherwise a message is missing.
	refused *drift.Cluster
}

// A batch is what follows from some messages.
type batch struct {
	evidence []drift.Evidence
	ended    map[runKey]ending

	runs     map[runKey]store.Run
	advanced map[runKey]store.Run
	stored   map[string]store.Binding
	bound    map[string]store.Binding
}

// runsNamed returns the IDs of the runs that messages belong to or follow.
func runsNamed(messages []bus.Message) []string {
	ids := map[string]bool{}
	for _, m := range messages {
		ids[m.Run] = true
		for id := range m.Follows {
			ids[id] = true
		}
	}
	delete(ids, "")
	return slices.Collect(maps.Keys(ids))
}

// check goes through messages in order. It changes none of its arguments, so a
// batch that fails can be checked again.
func check(messages []bus.Message, known []store.Run, bindings map[string]store.Binding) *batch {
	b := &batch{
		ended: map[runKey]ending{}, runs: map[runKey]store.Run{}, advanced: map[runKey]store.Run{},
		stored: bindings, bound: map[string]store.Binding{},
	}
	for _, run := range known {
		b.runs[runKey{run.Collector, run.ID}] = run
	}
	for _, m := range messages {
		b.add(m)
	}
	return b
}

func (b *batch) add(m bus.Message) {
	if m.Run == "" {
		b.evidence = append(b.evidence, m.Evidence...)
		return
	}
	// The bus has checked that all of a message's evidence is from the collector in its subject.
	key := runKey{m.Evidence[0].Origin.Collector, m.Run}
	run, known := b.runs[key]
	if !b.admits(key.collector, m.Binding, known) {
		b.ended[key] = ending{source: m.Source, refused: &m.Binding.Cluster}
		return
	}
	if !known {
		run = store.Run{Collector: key.collector, ID: m.Run, Source: string(m.Source)}
		b.runs[key], b.advanced[key] = run, run
		b.bind(key.collector, m.Binding)
	}
	if !b.holds(key.collector, m.Follows) {
		// The run does not advance, so its later messages come here too.
		b.ended[key] = ending{source: m.Source}
		if m.Source == bus.SourceImport {
			b.evidence = append(b.evidence, afterImportLoss(m.Evidence)...)
		} else {
			b.evidence = append(b.evidence, afterLoss(m.Evidence, run)...)
		}
		return
	}
	run.Sequence = max(run.Sequence, m.Sequence)
	for _, e := range m.Evidence {
		run.Newest = drift.Later(run.Newest, e.Time)
	}
	b.runs[key], b.advanced[key] = run, run
	b.evidence = append(b.evidence, m.Evidence...)
}

func (b *batch) binding(name string) store.Binding {
	if binding, changed := b.bound[name]; changed {
		return binding
	}
	return b.stored[name]
}

// admits reports whether a cluster may report under a name. Only a new run can take
// a name over, or two clusters that each once took it would do so by turns.
func (b *batch) admits(name string, claimed drift.Binding, runKnown bool) bool {
	if runKnown {
		claimed.TakenFrom = ""
	}
	return claimed.Cluster.ID() == "" || claimed.MayReplace(b.binding(name).Binding)
}

func (b *batch) bind(name string, claimed drift.Binding) {
	if claimed.Cluster.ID() != "" {
		b.bound[name] = store.Binding{Binding: claimed, ControlPlane: name, Revision: b.binding(name).Revision + 1}
	}
}

func (b *batch) holds(collector string, positions bus.Positions) bool {
	for id, sequence := range positions {
		if b.runs[runKey{collector, id}].Sequence < sequence {
			return false
		}
	}
	return true
}

func (b *batch) newBindings() []store.Binding { return slices.Collect(maps.Values(b.bound)) }

func (b *batch) advancedRuns() []store.Run { return slices.Collect(maps.Values(b.advanced)) }

// afterLoss returns what is still true of evidence that follows a missing message.
// Facts and problems are, but nothing counts as watched or read.
func afterLoss(evidence []drift.Evidence, run store.Run) []drift.Evidence {
	var kept []drift.Evidence
	for _, e := range evidence {
		origin, report := e.Origin, e.Coverage
		claimsCoverage := report != nil && (report.Problem == "" || report.Idle)
		switch {
		case claimsCoverage && report.Scope.Source.IsAuditLog():
			continue // the period is about to be read again
		case claimsCoverage:
			span := drift.Span{
				From: drift.Later(report.From, drift.Earlier(run.Newest, report.Until)), Until: report.Until,
			}
			e = drift.Coverage{Scope: report.Scope, Span: span, Problem: problemLost}.Evidence(origin.Channel)
		case e.Observation != nil:
			// States before this one may be missing, which is what Listed says.
			listed := *e.Observation
			if !listed.Listed {
				listed.Listed, listed.AgeMillis = true, max(0, e.Time.Sub(run.Newest).Milliseconds())
			}
			e = listed.Evidence(e.Time, origin.Channel)
		}
		e.Origin = origin
		kept = append(kept, e)
	}
	return kept
}
