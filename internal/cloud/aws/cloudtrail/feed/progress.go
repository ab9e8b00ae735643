package feed

import (
	"context"
	"fmt"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	checkpointVersion = 1
	maxLostSpans      = 64
)

// A header is the part that every checkpoint has.
type header struct {
	Version int `json:"version"`
	// Started is the source's first start. What happened before it is history.
	Started time.Time `json:"started"`
	// Backfills means that it began with the default backfill. A source that an earlier release
	// started did not, and an upgrade must not add months of incidents to a reviewed record.
	Backfills bool `json:"backfills,omitzero"`
}

func (b *header) common() *header { return b }

// load reads the source's checkpoint into state. At the first start it saves
// the state as it is, so that a crash cannot move the beginning.
func (s *source) load(ctx context.Context, state checkpoint) error {
	b := state.common()
	*b = header{Version: checkpointVersion, Started: s.feeds.opened}
	found, err := s.feeds.checkpoints.Load(ctx, s.key(), state)
	if !found {
		b.Backfills = s.feeds.opts.DefaultBackfill > 0
	}
	switch loss := s.feeds.checkpoints.Loss(); {
	case err != nil:
		return err
	case b.Version != checkpointVersion:
		return fmt.Errorf("the checkpoint has version %d, which this collector cannot read; upgrade it", b.Version)
	case loss != nil:
		state.correct(s, loss)
		return s.save(ctx, state)
	case !found:
		return s.save(ctx, state)
	}
	return nil
}

func (s *source) save(ctx context.Context, state any) error {
	return s.feeds.checkpoints.Save(ctx, s.key(), state)
}

func (s *source) key() string { return string(s.channel) + "/" + s.name }

// progress is how much of an account and region's history has been published.
type progress struct {
	header
	// Read grows at both ends, and Lost are the holes in it.
	Read drift.Span  `json:"read"`
	Lost drift.Spans `json:"lost,omitempty"`

	reported drift.Spans
	// caveat and unconfirmed go with each report, as in drift.Coverage.
	caveat, unconfirmed string
	// goal goes with them too, while a backfill has yet to reach it.
	goal time.Time
}

func (p *progress) lose(span drift.Span) {
	p.Lost = p.Lost.With(span)
	if len(p.Lost) > maxLostSpans {
		// Joining two holes bounds the checkpoint, and errs towards reporting less.
		p.Lost = p.Lost.With(p.Lost[0].Hull(p.Lost[1]))
	}
}

// reportRead reports a period as read, but for its holes and for what has been said.
func (s *source) reportRead(ctx context.Context, p *progress, read drift.Span) error {
	for _, span := range p.Lost.Gaps(read) {
		if len(p.reported.Gaps(span)) == 0 {
			continue
		}
		report := drift.Coverage{
			Scope: s.scope, Span: span, Caveat: p.caveat, Unconfirmed: p.unconfirmed, BackfillGoal: p.goal,
		}
		if err := s.report(ctx, report); err != nil {
			return err
		}
		p.reported = p.reported.With(span)
	}
	return nil
}
