package coverage

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Summary is what must be said beside any count or list of a period's incidents.
type Summary struct {
	// Period begins with the record or its first blind spot, if no start was asked for.
	Period drift.Span `json:"period"`
	// Complete means that every source was read for the whole period.
	Complete bool `json:"complete"`
	// RecordBegins is set if the time asked for reaches back before it.
	RecordBegins time.Time `json:"recordBegins,omitzero"`
	// NothingWatched means that the period has no length, or precedes the first watch.
	NothingWatched bool `json:"nothingWatched,omitzero"`

	BlindSpots int `json:"blindSpots"`
	// UnwatchedSeconds is the time that lies in at least one blind spot.
	UnwatchedSeconds float64 `json:"unwatchedSeconds"`
	// UnreadSeconds is the end of the period that current sources have yet to read.
	UnreadSeconds float64 `json:"unreadSeconds"`

	UnknownAccounts bool `json:"unknownAccounts,omitzero"`
	OutsideAWS      bool `json:"outsideAws,omitzero"`
}

// Summary sums the report up.
func (r Report) Summary() Summary {
	s := Summary{
		Period: r.Period, BlindSpots: len(r.BlindSpots), UnknownAccounts: r.UnknownAccounts, OutsideAWS: r.OutsideAWS,
	}
	if r.RecordBegins.After(r.Period.From) {
		s.RecordBegins = r.RecordBegins
	}

	var blind drift.Spans
	for _, spot := range r.BlindSpots {
		blind = append(blind, spot.Span)
	}
	blind = union(blind)
	if r.Period.From.IsZero() {
		s.Period.From = drift.Earlier(r.RecordBegins, r.Period.Until)
		if len(blind) > 0 {
			s.Period.From = drift.Earlier(s.Period.From, blind[0].From)
		}
	}
	for _, span := range blind {
		s.UnwatchedSeconds += seconds(span)
	}
	if !r.ReadUntil.IsZero() {
		s.UnreadSeconds = seconds(drift.Span{From: drift.Later(r.ReadUntil, s.Period.From), Until: r.Period.Until})
	}
	noLength := !s.Period.From.Before(s.Period.Until)
	s.NothingWatched = noLength || r.RecordBegins.IsZero() || r.RecordBegins.After(r.Period.Until)
	s.Complete = !s.NothingWatched && s.BlindSpots == 0 && s.UnreadSeconds == 0 && !s.UnknownAccounts
	return s
}

// seconds returns a span's length, which can be more than a time.Duration holds.
func seconds(s drift.Span) float64 { return float64(s.Until.UnixMilli()-s.From.UnixMilli()) / 1000 }
