package coverage

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Backfill is how far a source has got with reading its past.
type Backfill struct {
	// It has read back to Reached, on its way to Goal.
	Goal    time.Time `json:"goal"`
	Reached time.Time `json:"reached"`
	Percent int       `json:"percent"`
}

// Remaining returns the time that is still to be read.
func (b Backfill) Remaining() drift.Span { return drift.Span{From: b.Goal, Until: b.Reached} }

// backfill returns the backfill that the feed's last report says is under way, if any.
func (f *feed) backfill() *Backfill {
	if !f.worked() || f.lastGood.Coverage.BackfillGoal.IsZero() {
		return nil
	}
	whole := drift.Span{From: f.lastGood.Coverage.BackfillGoal, Until: f.lastGood.Coverage.Until}
	gaps := union(f.read, f.listed, f.losses.spans(0)).Gaps(whole)
	if len(gaps) == 0 || gaps[0].From.After(whole.From) {
		return nil
	}
	left := gaps[0].Duration().Seconds() / whole.Duration().Seconds()
	return &Backfill{Goal: whole.From, Reached: gaps[0].Until, Percent: min(99, int(100*(1-left)))}
}

// backfilling accounts for the time that running collectors have yet to read back.
func (s survey) backfilling(feeds []*feed) explanation {
	pending := explanation{cause: Backfilling, detail: fixedDetail("the backfill has not reached this time yet")}
	for _, f := range feeds {
		if backfill := f.source(s.now).Backfill; backfill != nil {
			pending.spans = pending.spans.With(backfill.Remaining())
		}
	}
	return pending
}
