package bus

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// SkipOversized returns a sink for a source that has to go on: evidence that this NATS
// can never take is reported as a blind spot, and the rest of its batch is sent.
func (b *Bus) SkipOversized(sink drift.Sink) drift.Sink {
	return func(ctx context.Context, batch []drift.Evidence) error {
		err := sink(ctx, batch)
		if err == nil || ctx.Err() != nil {
			return err
		}
		rest, skipped := slices.Clone(batch), false
		for i, e := range batch {
			if b.tooLarge(e) {
				rest[i], skipped = lost(e), true
				b.log.Error("evidence was set aside", "cause", rest[i].Coverage.Problem)
			}
		}
		if !skipped {
			return err
		}
		// The reports of what was read must not arrive before the exceptions to them.
		slices.SortStableFunc(rest, func(a, b drift.Evidence) int { return sendOrder(a) - sendOrder(b) })
		return sink(ctx, rest)
	}
}

func sendOrder(e drift.Evidence) int {
	if e.Coverage != nil && !e.Coverage.Lost {
		return 1
	}
	return 0
}

func (b *Bus) tooLarge(e drift.Evidence) bool {
	if e.Coverage != nil || e.Validate() != nil || b.MaxPayload() <= 0 {
		return false
	}
	messages, err := b.codec.encode([]drift.Evidence{e})
	// Stamping its origin will add a little.
	return err != nil || len(messages[0].Data)+(1<<10) > b.MaxPayload()
}

// lost reports the second in which a piece of evidence lay.
func lost(e drift.Evidence) drift.Evidence {
	report := drift.Coverage{Span: drift.Span{From: e.Time, Until: e.Time.Add(time.Second)}, Lost: true}
	var what string
	if r, ok := e.Resource(); ok {
		report.Scope = drift.Scope{
			Source: drift.SourceKubernetes, ControlPlane: r.ControlPlane, GroupKind: r.GroupKind(),
		}
		what = fmt.Sprintf("a state of %.300q", r.Name)
	} else {
		report.Scope = e.Call.Scope()
		what = fmt.Sprintf("the call %.100q with the event ID %.100q", e.Call.Name, e.ID)
	}
	report.Problem = what + " is too large for NATS: raise its max_payload to 8MB"
	return report.Evidence(e.Origin.Channel)
}
