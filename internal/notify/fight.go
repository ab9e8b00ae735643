package notify

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

const (
	// fightPrefix begins the subject of a fight's notices.
	fightPrefix = "fight-"
	// auditLogDelay is how late a round may be known that only the audit log shows.
	auditLogDelay = 15 * time.Minute
)

// takeRound opens a fight with the first of its rounds that is wanted, and keeps it open with the others.
func (c sender) takeRound(
	ctx context.Context, sub *bus.Subscription, event cloudEvent, published time.Time, wanted func() bool,
) error {
	in := event.Data
	subject := fightPrefix + in.RepeatKey()
	last, nextBy := sub.Notified[subject], in.NextRoundBy(in.Revised)
	switch {
	case !nextBy.After(last.NextRoundBy):
		return nil // a later round has been seen
	case !last.Open:
		// A round that had its own notice, before it was known to be one, needs no second.
		if wasNotified(in, sub.Notified) || !wanted() {
			return nil
		}
		if err := c.deliver(ctx, notice{fightBegan, subject}.event(event), published); err != nil {
			return err
		}
	}
	return remember(ctx, sub, subject,
		bus.Notified{Open: true, Revised: in.Revised, Round: in.ID, NextRoundBy: nextBy})
}

func wasNotified(in drift.Incident, sent map[string]bus.Notified) bool {
	for _, id := range append([]string{in.ID}, in.FormerIDs...) {
		if _, known := sent[id]; known {
			return true
		}
	}
	return false
}

// endFights closes the fights whose next round has not come. No revision says so.
func (c sender) endFights(ctx context.Context, sub *bus.Subscription, now time.Time) error {
	for subject, last := range sub.Notified {
		over := last.Open && strings.HasPrefix(subject, fightPrefix) && now.After(last.NextRoundBy.Add(auditLogDelay))
		if !over {
			continue
		}
		in, err := c.store.Incident(ctx, last.Round)
		if errors.Is(err, store.ErrNotFound) {
			in, err = drift.Incident{ID: last.Round}, nil // it has expired, and the closing is still owed
		}
		if err != nil {
			return err
		}
		in.Review = drift.ReviewStatus{}
		event := revisionEvent(in, c.pages)
		event.ID, event.Time = strconv.FormatInt(last.NextRoundBy.Unix(), 10), last.NextRoundBy
		if err := c.deliver(ctx, notice{fightEnded, subject}.event(event), now); err != nil {
			return err
		}
		last.Open = false
		if err := remember(ctx, sub, subject, last); err != nil {
			return err
		}
	}
	return nil
}
