package store

import (
	"fmt"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func testFights(t *testing.T, s *Store) {
	ctx := t.Context()
	var rounds []drift.Incident
	for i := range 5 {
		in := incident(fmt.Sprint("round-", i+1), 20*i)
		in.Window.End = &drift.Edge{Earliest: minute(20*i + 5), Latest: minute(20*i + 5)}
		in.Resource, in.Actor, in.Changes = incident("round-1", 0).Resource, nil, nil
		if i > 0 {
			in.Repeat = &drift.Repeat{Of: "round-1", Since: minute(0), Round: i + 1, Fight: i > 1, GapSeconds: 3600}
		}
		rounds = append(rounds, in)
	}
	rounds[2].Actor = &drift.Actor{Name: "autoscaler"}
	bystander := incident("bystander", 30)
	bystander.Resource = rounds[0].Resource
	expect.OK(t, s.addRevisions(ctx, append([]drift.Incident{bystander}, rounds...)))
	fights := func(plane string, within drift.Span, now int) (all []string) {
		found, err := s.Fights(ctx, plane, within, minute(now))
		expect.OK(t, err)
		for _, f := range found {
			all = append(all, fmt.Sprint(f.ID, " ", f.Rounds, " ", f.Actor, " ", f.Ongoing))
		}
		return all
	}
	expect.Alike(t, "within the gap", []string{"round-1 5 autoscaler true"}, fights("prod", drift.Span{}, 145))
	expect.Alike(t, "a period of its first round", []string{"round-1 5 autoscaler false"},
		fights("", drift.Span{Until: minute(1)}, 146))
	expect.Alike(t, "after it", nil, fights("", drift.Span{From: minute(86)}, 146))
	expect.Alike(t, "another control plane's", nil, fights("test", drift.Span{}, 146))

	// Late evidence gives the first round another ID, and a link with the old one still leads to the rounds.
	renamed := []drift.Incident{
		revised(rounds[0], func(in *drift.Incident) { in.SupersededBy = "first" }),
		revised(rounds[0], func(in *drift.Incident) { in.ID, in.Revision, in.FormerIDs = "first", 1, []string{in.ID} }),
	}
	for i := range rounds[1:] {
		rounds[i+1] = revised(rounds[i+1], func(in *drift.Incident) { in.Repeat.Of = "first" })
	}
	expect.OK(t, s.addRevisions(ctx, append(renamed, rounds[1:]...)))
	for id, want := range map[string]int{"first": 5, "round-1": 5, "bystander": 1, "nothing": 0} {
		count, err := s.Count(ctx, drift.Filter{Fight: id})
		expect.OK(t, err)
		expect.Alike(t, "rounds of "+id, want, count)
	}

	last := rounds[4]
	last.Revision, last.Revised, last.Withdrawn = 3, minute(500), true
	expect.OK(t, s.addRevisions(ctx, []drift.Incident{last}))
	expect.Alike(t, "without a withdrawn round", []string{"first 4 autoscaler false"}, fights("", drift.Span{}, 146))
	expect.Alike(t, "the view", []string{"('first',4,'autoscaler')"},
		column(t, s, "SELECT (id, rounds, actor) FROM fights"))
}
