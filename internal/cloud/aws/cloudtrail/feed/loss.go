package feed

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A checkpoint is what a source saves.
type checkpoint interface {
	common() *header
	// correct corrects it after a loss, so that it stands only for what the store holds.
	correct(s *source, loss *bus.Loss)
}

// correct keeps the latest unbroken period that the store holds. What comes after it
// is then read again by following, and what comes before it by backfilling.
func (p *progress) correct(s *source, loss *bus.Loss) {
	p.reported = nil
	var held drift.Spans
	for _, read := range loss.Read {
		if read.Channel == s.channel && read.Scope == s.scope {
			held = held.With(read.Span)
		}
	}
	if len(held) == 0 {
		p.Read.Until = p.Read.From
		return
	}
	latest := held[len(held)-1]
	// A file that could not be read leaves a hole which reading again would not fill.
	for _, earlier := range slices.Backward(held[:len(held)-1]) {
		if len(p.Lost.Gaps(drift.Span{From: earlier.Until, Until: latest.From})) > 0 {
			break
		}
		latest.From = earlier.From
	}
	p.Read = latest
}

// correct does nothing for a checkpoint that stands for no evidence.
func (*header) correct(*source, *bus.Loss) {}

func (l *lookupState) correct(s *source, loss *bus.Loss) {
	l.progress.correct(s, loss)
	l.Sent = sent{Events: map[string]int64{}}
}

func (f *folderState) correct(s *source, loss *bus.Loss) {
	f.progress.correct(s, loss)
	f.Read.From, f.Hours = hourOf(f.Read.From), map[int64]hourDigest{}
}
