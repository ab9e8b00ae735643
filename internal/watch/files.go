package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/text"
)

// batchSize is how much evidence is handed to a sink at once.
const batchSize = 1000

// Files publishes a recording of a cluster, read from path or, for "-", from
// stdin, and then the periods that it covers. The same recording always gives
// the same evidence. What precedes a fault in the file is published all the same.
func Files(ctx context.Context, path string, stdin io.Reader, controlPlane string, sink drift.Sink) (Doubt, error) {
	rec := newRecording(controlPlane)
	err := rec.read(ctx, path, stdin, sink)
	doubt := rec.dating.Doubt
	doubt.NoEvents = len(rec.last) > 0 && !rec.hasEvents
	return doubt, err
}

func (r *recording) read(ctx context.Context, path string, stdin io.Reader, sink drift.Sink) error {
	name, input := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("read the Kubernetes recording: %w", err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name the file that holds kubectl's output", path)
		}
		name, input = path, file
	}
	input, err := text.Open(input)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}

	var (
		ready   []prepared
		entries int
		stopped error
	)
	fault := readChunks(input, func(chunk []entry) error {
		ready = slices.Grow(ready[:0], len(chunk))[:len(chunk)]
		parallel.Each(len(chunk), func(i int) { ready[i] = r.prepare(chunk[i]) })
		for _, p := range ready {
			if err := r.add(p); err != nil {
				return err
			}
			entries++
		}
		if stopped = ctx.Err(); stopped == nil && len(r.facts) >= batchSize {
			stopped = r.publish(ctx, sink)
		}
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	r.settle()
	for _, fact := range r.providers.evidence(r.controlPlane) {
		r.note(fact)
	}
	r.endSpan()
	if err := r.publish(ctx, sink); err != nil {
		return err
	}
	var syntax *jsontext.SyntacticError
	switch {
	case fault == nil && entries > 0 && !r.relevant && !r.hasAbove:
		return fmt.Errorf("%s holds no managed resource and no Event; try kubectl get managed -A -o json", name)
	case fault == nil:
		return nil
	case errors.Is(fault, errEmpty):
		return fmt.Errorf("%s is empty; check the kubectl command that should have filled it", name)
	case errors.Is(fault, errTooLarge):
		fault = errTooLarge // without the decoder's words around it
	case errors.Is(fault, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: entry %d is cut off; the file is truncated", name, entries+1)
	case errors.As(fault, &syntax):
		fault = fmt.Errorf("not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return fmt.Errorf("%s: entry %d: %w", name, entries+1, fault)
}

// publish finishes the facts that have gathered, and hands them on.
func (r *recording) publish(ctx context.Context, sink drift.Sink) error {
	for facts := range slices.Chunk(r.facts, batchSize) {
		batch := make([]drift.Evidence, len(facts))
		parallel.Each(len(facts), func(i int) { batch[i] = facts[i]() })
		if err := sink(ctx, batch); err != nil {
			return err
		}
	}
	r.facts = nil
	return nil
}
