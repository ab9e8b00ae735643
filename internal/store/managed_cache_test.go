package store

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func testManagedCache(t *testing.T, s *Store) {
	ctx, since := t.Context(), drift.Span{From: minute(0)}
	list := func() (unread []string, taken time.Time) {
		report, err := s.VisibleBlindSpots(ctx, "", nil, drift.Span{})
		expect.OK(t, err)
		for _, spot := range report.BlindSpots {
			if spot.Cause == coverage.NotRead {
				unread = append(unread, spot.Scope.Account)
			}
		}
		return unread, s.managed.last.taken
	}
	expect.OK(t, s.SetStates(ctx, []State{state("prod", "a", "1", since)}, minute(1)))
	list()

	expect.OK(t, s.SetStates(ctx, []State{state("prod", "b", "1", since)}, minute(2)))
	// However long this test takes, the cache is not too old.
	young := time.Now().Add(time.Hour)
	if _, fresh := s.managed.get(time.Time{}); fresh {
		s.managed.last.taken = young
	}
	unread, taken := list()
	expect.Alike(t, "unread accounts", []string{"1"}, unread)
	if !taken.Equal(young) {
		t.Error("a list read every resource again, though the new one is where others are")
	}

	s.managed.last.taken = time.Now()
	expect.OK(t, s.SetStates(ctx, []State{state("prod", "c", "2", since)}, minute(3)))
	unread, _ = list()
	expect.Alike(t, "unread accounts, right after a resource in a new one", []string{"1", "2"}, unread)
}

func testHorizon(t *testing.T, s *Store) {
	ctx, position := t.Context(), 0
	expiredUntil := func(before time.Time) time.Time {
		leaf := ledger.Leaf{Kind: ledger.Evidence, Time: drift.Span{From: minute(50), Until: minute(50)}, Name: "a/b"}
		if !before.IsZero() {
			leaf = ledger.Expire(leaf, before).Leaf
		}
		expect.OK(t,
			s.conn.Exec(ctx, "INSERT INTO ledger_leaves (position, leaf) VALUES (?, ?)", position, leaf.String()))
		position++
		report, err := s.Survey(ctx, "", drift.Span{From: minute(0)})
		expect.OK(t, err)
		for _, spot := range report.BlindSpots {
			if spot.Cause == coverage.Expired {
				return spot.Until
			}
		}
		return time.Time{}
	}
	expect.Alike(t, "before anything has expired", time.Time{}, expiredUntil(time.Time{}))
	expect.Alike(t, "after an expiry", minute(30), expiredUntil(minute(30)))
	expect.Alike(t, "after one under a longer retention", minute(30), expiredUntil(minute(10)))
}
