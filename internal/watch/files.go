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
		entries int
		stopped error
	)
	fault := readEntries(input, func(e entry) error {
		if err := r.add(e); err != nil {
			return err
		}
		entries++
		if stopped = ctx.Err(); stopped == nil && len(r.evidence) >= batchSize {
			stopped, r.evidence = sink(ctx, r.evidence), nil
		}
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	r.endSpan()
	for batch := range slices.Chunk(r.evidence, batchSize) {
		if err := sink(ctx, batch); err != nil {
			return err
		}
	}
	var syntax *jsontext.SyntacticError
	switch {
	case fault == nil && entries > 0 && !r.relevant:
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
