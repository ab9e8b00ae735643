package notify

import (
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// staleAfter its end, an incident is news to nobody.
	staleAfter = 7 * 24 * time.Hour
	// forgetAfter is well past the time for which a closed incident can be news.
	forgetAfter = 30 * 24 * time.Hour
)

// A reason is why a notice is sent.
type reason string

const (
	// These three open.
	found       reason = "found"
	foundClosed reason = "found_closed"
	reopened    reason = "reopened"
	// These two close.
	ended     reason = "ended"
	withdrawn reason = "withdrawn"
	// These open and close a fight, whose rounds then have no notices.
	fightBegan reason = "fight"
	fightEnded reason = "fight_ended"
)

// A notice is an opening or a closing.
type notice struct {
	reason reason
	// subject is the ID that the incident had at the opening.
	subject string
}

func (n notice) opens() bool {
	return n.reason != ended && n.reason != withdrawn && n.reason != fightEnded
}

// event returns the notice as caused by a revision's event.
func (n notice) event(e cloudEvent) cloudEvent {
	what := "closed"
	if n.opens() {
		what = "opened"
	}
	e.ID += "-" + what
	if n.subject != e.Subject {
		e.ID += "-" + n.subject
	}
	e.Type, e.Subject, e.Reason = typePrefix+what+typeVersion, n.subject, n.reason
	return e
}

// isNotifiable reports whether a revision may open anything at a webhook. That is so if
// it was learned of after the webhook was added, as store.Revision.Learned says.
func isNotifiable(in drift.Incident, learned, added time.Time) bool {
	if end := in.Window.End; end != nil && (end.Latest.Before(added) || in.Revised.Sub(end.Latest) > staleAfter) {
		return false
	}
	return !learned.Before(added)
}

// noticesOf returns what a revision means to a webhook that has been sent some
// notices. Whatever was opened is closed, wanted or not. Once those notices have been
// sent, neither this revision nor an earlier one gives any more.
func noticesOf(in drift.Incident, sent map[string]bus.Notified, wanted func() bool) []notice {
	// Its successor has been published already, with this ID among its former ones.
	if in.SupersededBy != "" {
		return nil
	}
	var open []string
	received := false
	for _, id := range slices.Concat([]string{in.ID}, in.FormerIDs) {
		last, known := sent[id]
		if last.Revised.After(in.Revised) {
			return nil
		}
		received = received || known
		if last.Open {
			open = append(open, id)
		}
	}
	closings := func(why reason) (all []notice) {
		for _, id := range open {
			all = append(all, notice{why, id})
		}
		return all
	}
	switch lasts := in.Window.End == nil; {
	case in.Withdrawn:
		return closings(withdrawn)
	case !lasts && received:
		return closings(ended)
	case len(open) > 0 || !wanted():
		return nil
	case !lasts:
		return []notice{{foundClosed, in.ID}, {ended, in.ID}}
	case received:
		return []notice{{reopened, in.ID}}
	}
	return []notice{{found, in.ID}}
}
