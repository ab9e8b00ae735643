package episode

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/catalog"
)

// A State is how far an episode has come. docs/architecture.md has the diagram.
type State int

// The states. All but Ended leave the window open.
const (
	// Open means that a call, a status or an update shows drift.
	Open State = iota
	// Presumed means that a revert is likely, and not yet seen.
	Presumed
	// Deferred means that the cloud has accepted a revert, and applies it later.
	Deferred
	// Absorbed means that late initialization has copied the drift into the spec.
	Absorbed
	// Ended means that the setting was restored, adopted or removed. Until the Set's
	// horizon has passed, better evidence can open it again.
	Ended
)

// progress keeps what led to each state after the episode has left it, since that
// still decides how a later call dates its end, and with what it is grouped.
type progress struct {
	Presumed, Deferred, End *Ending
	Absorbed                bool
}

// State returns the furthest state that the episode has reached and not left.
func (ep *Episode) State() State {
	switch p := ep.progress; {
	case p.End != nil:
		return Ended
	case p.Absorbed:
		return Absorbed
	case p.Deferred != nil:
		return Deferred
	case p.Presumed != nil:
		return Presumed
	}
	return Open
}

// IsOpen reports whether the episode has not ended.
func (ep *Episode) IsOpen() bool { return ep.State() != Ended }

// End returns how the episode ended, or nil.
func (ep *Episode) End() *Ending { return ep.progress.End }

// PresumedEnd returns the end that holds if a poll goes by and nothing speaks against it, or nil.
func (ep *Episode) PresumedEnd() *Ending { return ep.progress.Presumed }

// DeferredRevert returns the call whose revert the cloud applies or applied later, or nil.
func (ep *Episode) DeferredRevert() *Ending { return ep.progress.Deferred }

// WasAbsorbed reports whether the episode is Absorbed, or was until it ended.
func (ep *Episode) WasAbsorbed() bool { return ep.progress.Absorbed }

// LastedUntil reports whether the episode is open, or may have ended at a time or later.
func (ep *Episode) LastedUntil(t time.Time) bool { return ep.IsOpen() || !ep.End().Latest.Before(t) }

// Presume moves from Open to Presumed.
func (ep *Episode) Presume(end Ending) { ep.progress.Presumed = &end }

// ClearPresumedEnd moves from Presumed back to Open.
func (ep *Episode) ClearPresumedEnd() { ep.progress.Presumed = nil }

// Defer moves to Deferred, also from an end that was only inferred.
func (ep *Episode) Defer(revert Ending) {
	ep.progress.End, ep.progress.Presumed, ep.progress.Deferred = nil, nil, &revert
}

// DriftAgain moves from Presumed or Deferred to Open, at a new write of the setting.
func (ep *Episode) DriftAgain(value catalog.Value, at time.Time) {
	ep.SetValue(value)
	ep.LastChanged, ep.progress.Presumed, ep.progress.Deferred = at, nil, nil
}

// Absorb moves to Absorbed, also from the provider's brief revert.
func (ep *Episode) Absorb(at time.Time) {
	ep.progress.End, ep.progress.Presumed, ep.progress.Absorbed = nil, nil, true
	ep.Declared, ep.LastChanged = false, at
}

// Redeclare moves from Absorbed to Open, as the spec gives the setting another value or none.
func (ep *Episode) Redeclare(want catalog.Value, at time.Time) {
	ep.progress.Absorbed, ep.Declared, ep.LastChanged = false, want != catalog.Unknown, at
	if ep.Declared {
		ep.Want = want
	}
}

// Reopen moves from Ended to Open, when the update that seemed to end it was for something else.
func (ep *Episode) Reopen() { ep.progress.End, ep.RevertAttempt = nil, time.Time{} }

// stored is an Episode in a snapshot.
type stored struct {
	Facts
	Progress progress
}

// MarshalJSONTo writes the state too.
func (ep *Episode) MarshalJSONTo(to *jsontext.Encoder) error {
	return json.MarshalEncode(to, stored{ep.Facts, ep.progress})
}

// UnmarshalJSONFrom reads what MarshalJSONTo wrote.
func (ep *Episode) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	var s stored
	err := json.UnmarshalDecode(from, &s)
	ep.Facts, ep.progress = s.Facts, s.Progress
	return err
}
