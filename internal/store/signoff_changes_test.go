package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func testChangesWithoutARevision(t *testing.T, s *Store) {
	ctx, tomorrow := t.Context(), drift.Instant(time.Now().Add(24*time.Hour))
	signed := signoff.SignOff{Time: minute(100), PeriodStatement: signoff.PeriodStatement{
		Period: drift.Span{From: minute(0), Until: minute(60)},
	}}
	var incidents []drift.Incident
	var reviews []drift.Review
	add := func(id string, adjust func(*drift.Incident)) {
		in := incident(id, 10)
		in.Window.End, in.Revised = nil, minute(20)
		adjust(&in)
		incidents = append(incidents, in)
	}
	review := func(r drift.Review) {
		r.Sequence, r.Reviewer, r.Revision = uint64(len(reviews)+1), "lead", 1
		reviews = append(reviews, r)
	}
	for when, end := range map[string]time.Time{"before": minute(90), "since": minute(110), "later": tomorrow} {
		add("accepted-"+when, func(in *drift.Incident) {
			review(drift.Review{
				Incident: in.ID, Time: minute(30), Digest: in.ReviewDigest(),
				Verdict: drift.Accepted, AcceptedUntil: end,
			})
		})
		add("approved-"+when, func(in *drift.Incident) {
			in.Exception = &drift.Exception{Name: "backups", ApprovedBy: "security", Expires: end}
		})
	}
	add("ended-in-time", func(in *drift.Incident) {
		in.Window.End = &drift.Edge{Earliest: minute(15), Latest: minute(15)}
		in.Exception = &drift.Exception{Name: "backups", Expires: minute(110)}
	})
	signed.LastReview = uint64(len(reviews))
	add("renamed", func(in *drift.Incident) {
		in.FormerIDs = []string{"former"}
		review(drift.Review{
			Incident: "former", Time: minute(120), Digest: in.ReviewDigest(), Verdict: drift.Unauthorized,
		})
	})
	expect.OK(t, s.addRevisions(ctx, incidents))
	expect.OK(t, s.addReviews(ctx, reviews))

	changes, err := s.ChangesSince(ctx, signed, "", 10)
	expect.OK(t, err)
	var said []string
	for _, c := range changes.Incidents {
		said = append(said, fmt.Sprint(c.Incident, " ", c.Kind, " ", c.What))
	}
	expect.Alike(t, "the changes", []string{
		"accepted-since expired [the acceptance by lead ran out]",
		"approved-since expired [the exception backups ran out]",
		"renamed reviewed [lead marked it unauthorized]",
	}, said)
	expect.Alike(t, "their count", len(said), changes.Count.Incidents)
	expect.Alike(t, "those of a bundle", changes.Incidents, signed.IncidentChanges(incidents, reviews, time.Now()))
}
