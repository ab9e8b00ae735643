package owner

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate/episode"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// propagation is how long an edit of a claim may take to reach a managed resource.
	propagation = time.Minute
	// lag is how far apart two watches, or a watch and a deployer, may date one moment.
	lag = time.Second
	// delivery is how long after its entry in managedFields an edit may be seen.
	delivery = 10 * time.Second
)

// causesOf returns the period in which the states that led to an adoption were seen.
// A collector that starts lists the kinds one after another.
func causesOf(e *episode.Ending) drift.Span {
	return drift.Span{From: e.Earliest.Add(-propagation), Until: e.Citation.Time.Add(propagation)}
}

// A write is an edit by a field manager. It was made at a time or, if it was not
// seen to come about, is the last of any number within a span.
type write struct {
	manager string
	at      time.Time
	within  drift.Span
}

// adoptedBy returns the revision that declared a group's drifted values. It must
// be the only one that can have: a wrong name would blame the wrong commit.
func (t *Tracker) adoptedBy(g episode.Group) []drift.Revision {
	end := g.End()
	i := slices.IndexFunc(t.Links, func(l link) bool { return l.Evidence == end.Evidence })
	if i < 0 {
		return nil
	}
	adopter := t.Links[i]
	c := t.chainAbove(adopter, adopter.From)
	d, deployed := t.deployerOf(c, adopter.From)
	if !deployed || !c.whole {
		return nil
	}

	var writes []write
	for _, ep := range g {
		if len(ep.Edits) == 0 || len(ep.Edits) == episode.MaxListed {
			return nil
		}
		switch edit := ep.Edits[len(ep.Edits)-1]; {
		case len(c.links) == 1 && adopter.Listed:
			writes = append(writes, write{edit.Manager, edit.Time, end.Span()})
		case len(c.links) == 1:
			writes = append(writes, seen(edit.Manager, adopter.From))
		case !t.sources.Controller.PassesDown(edit.Manager):
			return nil // not passed down from the top, or only a resolved reference
		}
	}
	if len(c.links) > 1 {
		causes := causesOf(end)
		within := drift.Span{From: drift.Later(causes.From, g.Start().Latest), Until: end.Latest.Add(lag)}
		writes = t.writesAtTop(c, within, causes.Until)
	}

	var revision []drift.Revision
	for _, w := range writes {
		if deploysFor(w.manager) != d.role {
			return nil
		}
		sources := t.syncing(d, w)
		if sources == nil || revision != nil && !slices.Equal(sources, revision) {
			return nil
		}
		revision = sources
	}
	return revision
}

func seen(manager string, at time.Time) write {
	return write{manager, at, drift.Span{From: at, Until: at}}
}

// writesAtTop returns the edits within a span of the object at the top of a chain,
// counting those that a list has found by a later time. It returns none if the
// chain also changed in another way, which may as well have been the cause.
func (t *Tracker) writesAtTop(c chain, within drift.Span, listedBy time.Time) []write {
	var writes []write
	for _, l := range t.Links {
		depth := slices.IndexFunc(c.links, func(of link) bool {
			return l.Role != "" && l.Resource.UID == of.Resource.UID
		})
		tooLate := l.From.After(listedBy) || !l.Listed && l.From.After(within.Until)
		if depth < 0 || l.From.Before(within.From) || tooLate {
			continue
		}
		if l.Recomposed {
			return nil
		}
		var found []write
		for _, w := range l.Writers {
			written := drift.Span{From: w.Time, Until: w.Time.Add(time.Second)}
			switch {
			case t.sources.Controller.Editor(nil, w.Manager) == drift.EditorComposition,
				slices.Contains(l.Idle, w.Manager):
			case l.Listed && written.Overlaps(within):
				written.From = drift.Earlier(within.From, w.Time)
				found = append(found, write{w.Manager, w.Time, written})
			case l.Edited && l.From.Sub(w.Time) < delivery:
				found = append(found, seen(w.Manager, l.From))
			}
		}
		// Whoever only removes a field leaves no trace in managedFields.
		if top := depth == len(c.links)-1; top && l.Edited && found == nil || !top && found != nil {
			return nil
		}
		writes = append(writes, found...)
	}
	return writes
}

// syncing returns what a deployer was applying when it wrote, if that is certain.
func (t *Tracker) syncing(d deployer, w write) []drift.Revision {
	around := drift.Span{From: w.within.From.Add(-lag), Until: w.within.Until.Add(lag)}
	l := t.ask(t.deployerKey(d.role, d.reference()), around)
	last, _ := l.last()
	denied := t.deniedSince(d, last.Time, w.at)
	sources, source := during(runs(l.states, !denied), w)
	// Argo CD says which revision it applied only after it has.
	if sources == nil || running(last.Ancestor) || !t.upToDate(l) {
		next, ok := t.following(l)
		if ok {
			sources, source = during(runs(append(slices.Clip(l.states), next), true), w)
		}
	}
	return t.located(sources, source, w.at)
}

func running(a *drift.Ancestor) bool { return a.Attempt != nil && a.Attempt.Finished.IsZero() }

// A run is a period in which a deployer may have been applying something.
type run struct {
	drift.Span
	sources []drift.Revision
	source  drift.Reference
}

// runs returns the syncs that a deployer's states tell of. If watched, one that
// the last state shows as running still is.
func runs(states []drift.Evidence, watched bool) []run {
	var all []run
	for i, e := range states {
		a := e.Ancestor
		syncs := a.Applied
		if a.Attempt != nil {
			syncs = append(slices.Clip(syncs), *a.Attempt)
		}
		for j, s := range syncs {
			r := run{drift.Span{From: s.Started, Until: s.Finished.Add(time.Second)}, s.Sources, a.Source}
			if s.Started.IsZero() && j < len(a.Applied) {
				continue // Flux does not say when, but its attempt was seen
			}
			if s.Started.IsZero() {
				r.From = e.Time
			}
			if s.Finished.IsZero() {
				switch last := i == len(states)-1; {
				case !last && len(s.Sources) == 0:
					continue // the next state knows more
				case !last && !states[i+1].Ancestor.Listed:
					r.Until = states[i+1].Time
				case last && watched:
					r.Until = e.Time.AddDate(1000, 0, 0)
				default:
					r.Until = e.Time
				}
			}
			r.From, r.Until = r.From.Add(-lag), r.Until.Add(lag)
			all = append(all, r)
		}
	}
	return all
}

// during returns the sources of the run that made a write, unless another could have.
func during(all []run, w write) ([]drift.Revision, drift.Reference) {
	i := slices.IndexFunc(all, func(r run) bool { return r.Overlaps(drift.Span{From: w.at, Until: w.at}) })
	other := func(r run) bool { return r.Overlaps(w.within) && !slices.Equal(r.sources, all[i].sources) }
	if i < 0 || len(all[i].sources) == 0 || slices.ContainsFunc(all, other) {
		return nil, drift.Reference{}
	}
	return all[i].sources, all[i].source
}
